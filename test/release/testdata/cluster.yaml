apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: demo}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: demo-system}
spec:
  clusterName: demo
  replicas: 2
  template:
    spec:
      clusterName: demo
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: demo-system}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {name: demo-system}
spec:
  name: system
  mode: System
  sku: Standard_D4s_v5
