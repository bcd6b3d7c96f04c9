# A running cluster of the classic API, with one System pool and one User pool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedControlPlane, name: demo}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedCluster, name: demo}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: demo
spec: {type: WorkloadIdentity, clientID: 00000000-0000-0000-0000-000000000000, tenantID: 00000000-0000-0000-0000-000000000000}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedCluster
metadata:
  name: demo
  labels: {cluster.x-k8s.io/cluster-name: demo}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata:
  name: demo
  labels: {cluster.x-k8s.io/cluster-name: demo}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
  finalizers: [azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io]
spec:
  version: v1.33.2
  location: westeurope
  subscriptionID: 00000000-0000-0000-0000-000000000000
  resourceGroupName: demo-rg
  identityRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity, name: demo}
status: {ready: true, version: v1.33.2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: demo-sys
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
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: demo-sys}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: demo-sys
  labels: {cluster.x-k8s.io/cluster-name: demo}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: demo-sys, uid: uid-machinepool-demo-sys}]
  finalizers: [azurecluster.infrastructure.cluster.x-k8s.io]
spec: {name: sys, mode: System, sku: Standard_D4s_v5, osType: Linux, osDiskType: Managed, scaleDownMode: Delete}
status: {ready: true, replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: demo-apps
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
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, name: demo-apps}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata:
  name: demo-apps
  labels: {cluster.x-k8s.io/cluster-name: demo}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: demo-apps, uid: uid-machinepool-demo-apps}]
  finalizers: [azurecluster.infrastructure.cluster.x-k8s.io]
spec: {name: apps, mode: User, sku: Standard_D4s_v5, osType: Linux, osDiskType: Managed, scaleDownMode: Delete}
status: {ready: true, replicas: 3}
