# An AKS cluster in the classic API as Git holds it, with one System pool and one User pool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: demo}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedCluster, name: demo}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedCluster
metadata: {name: demo}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {name: demo}
spec:
  version: v1.33.2
  location: westeurope
  subscriptionID: 00000000-0000-0000-0000-000000000000
  resourceGroupName: demo
  identityRef: {kind: AzureClusterIdentity, name: demo}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: sys}
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      clusterName: demo
      version: v1.33.2
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: sys}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {name: sys}
spec: {name: sys, mode: System, sku: Standard_D4s_v5}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: apps}
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      clusterName: demo
      version: v1.33.2
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: apps}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {name: apps}
spec: {name: apps, mode: User, sku: Standard_D4s_v5}
