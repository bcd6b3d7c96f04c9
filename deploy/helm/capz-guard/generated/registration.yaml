# Generated from the rules' declarations by `make generate`. DO NOT EDIT.
kinds:
  /Namespace:
    resource: namespaces
    scope: Cluster
    versions:
    - v1
  /Secret:
    resource: secrets
    scope: Namespaced
    versions:
    - v1
  apiextensions.k8s.io/CustomResourceDefinition:
    resource: customresourcedefinitions
    scope: Cluster
    versions:
    - v1
  cluster.x-k8s.io/Cluster:
    resource: clusters
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  cluster.x-k8s.io/ClusterClass:
    resource: clusterclasses
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  cluster.x-k8s.io/MachinePool:
    resource: machinepools
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  containerservice.azure.com/ManagedCluster:
    resource: managedclusters
    scope: Namespaced
    versions:
    - '*'
  containerservice.azure.com/ManagedClustersAgentPool:
    resource: managedclustersagentpools
    scope: Namespaced
    versions:
    - '*'
  controlplane.cluster.x-k8s.io/AWSManagedControlPlane:
    resource: awsmanagedcontrolplanes
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  infrastructure.cluster.x-k8s.io/AWSCluster:
    resource: awsclusters
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  infrastructure.cluster.x-k8s.io/AWSMachine:
    resource: awsmachines
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  infrastructure.cluster.x-k8s.io/AWSMachinePool:
    resource: awsmachinepools
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  infrastructure.cluster.x-k8s.io/AWSMachineTemplate:
    resource: awsmachinetemplates
    scope: Namespaced
    versions:
    - v1beta2
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureASOManagedCluster:
    resource: azureasomanagedclusters
    scope: Namespaced
    versions:
    - v1beta1
    - v1alpha1
  infrastructure.cluster.x-k8s.io/AzureASOManagedClusterTemplate:
    resource: azureasomanagedclustertemplates
    scope: Namespaced
    versions:
    - v1beta1
    - v1alpha1
  infrastructure.cluster.x-k8s.io/AzureASOManagedControlPlane:
    resource: azureasomanagedcontrolplanes
    scope: Namespaced
    versions:
    - v1beta1
    - v1alpha1
  infrastructure.cluster.x-k8s.io/AzureASOManagedControlPlaneTemplate:
    resource: azureasomanagedcontrolplanetemplates
    scope: Namespaced
    versions:
    - v1beta1
    - v1alpha1
  infrastructure.cluster.x-k8s.io/AzureASOManagedMachinePool:
    resource: azureasomanagedmachinepools
    scope: Namespaced
    versions:
    - v1beta1
    - v1alpha1
  infrastructure.cluster.x-k8s.io/AzureASOManagedMachinePoolTemplate:
    resource: azureasomanagedmachinepooltemplates
    scope: Namespaced
    versions:
    - v1beta1
    - v1alpha1
  infrastructure.cluster.x-k8s.io/AzureCluster:
    resource: azureclusters
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureClusterIdentity:
    resource: azureclusteridentities
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureClusterTemplate:
    resource: azureclustertemplates
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureMachine:
    resource: azuremachines
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureMachinePool:
    resource: azuremachinepools
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureMachinePoolMachine:
    resource: azuremachinepoolmachines
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureMachineTemplate:
    resource: azuremachinetemplates
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureManagedCluster:
    resource: azuremanagedclusters
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureManagedClusterTemplate:
    resource: azuremanagedclustertemplates
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureManagedControlPlane:
    resource: azuremanagedcontrolplanes
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureManagedControlPlaneTemplate:
    resource: azuremanagedcontrolplanetemplates
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureManagedMachinePool:
    resource: azuremanagedmachinepools
    scope: Namespaced
    versions:
    - v1beta1
  infrastructure.cluster.x-k8s.io/AzureManagedMachinePoolTemplate:
    resource: azuremanagedmachinepooltemplates
    scope: Namespaced
    versions:
    - v1beta1
  resources.azure.com/ResourceGroup:
    resource: resourcegroups
    scope: Namespaced
    versions:
    - '*'
reads:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  - machinepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - azureasomanagedcontrolplanes
  - azureasomanagedmachinepools
  - azuremanagedcontrolplanes
  - azuremanagedmachinepools
  verbs:
  - get
  - list
  - watch
rules:
- id: move-release
  mode: "on"
  route: mutate
  targets:
  - condition: object.?spec.?mode.orValue('') == 'System' && (!has(object.metadata.finalizers)
      || size(object.metadata.finalizers) == 0 || 'clusterctl.cluster.x-k8s.io/delete-for-move'
      in object.metadata.?annotations.orValue({}))
    failOpen: true
    fields:
    - metadata.annotations
    - metadata.finalizers
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - UPDATE
- fixed: true
  id: override
  mode: deny
  route: validate
  targets: []
- fixed: true
  id: override-drop
  mode: "on"
  route: mutate
  targets: []
