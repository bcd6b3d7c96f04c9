# A second System pool for the classic cluster.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: demo-spare
  labels: {cluster.x-k8s.io/cluster-name: demo}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
  finalizers: [machinepool.cluster.x-k8s.io]
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      clusterName: demo
      version: v1.33.2
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: demo-spare}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: demo-spare
  labels: {cluster.x-k8s.io/cluster-name: demo}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: demo-spare, uid: uid-machinepool-demo-spare}]
  finalizers: [azurecluster.infrastructure.cluster.x-k8s.io]
spec: {name: spare, mode: System, sku: Standard_D4s_v5, osType: Linux, osDiskType: Managed, scaleDownMode: Delete}
status: {ready: true, replicas: 3}
