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
  - cluster.x-k8s.io
  resources:
  - clusterclasses
  verbs:
  - get
  - list
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - azureasomanagedclusters
  - azureasomanagedcontrolplanes
  - azureasomanagedmachinepools
  - azureclusters
  - azuremachinepools
  - azuremanagedcontrolplanes
  - azuremanagedmachinepools
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - azureasomanagedmachinepooltemplates
  - azuremanagedmachinepooltemplates
  verbs:
  - get
  - list
rules:
- id: system-pool
  mode: deny
  route: validate
  targets:
  - condition: (object.?spec.?topology.hasValue() || oldObject != null) && object.?spec.?controlPlaneRef.?kind.orValue('')
      in ['', 'AzureManagedControlPlane', 'AzureASOManagedControlPlane']
    fields:
    - spec.topology.workers.machinePools
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: oldObject.?spec.?template.?spec.?infrastructureRef.?kind.orValue('')
      in ['AzureManagedMachinePool', 'AzureASOManagedMachinePool']
    fields:
    - spec.clusterName
    - spec.template.spec.infrastructureRef.kind
    - spec.template.spec.infrastructureRef.name
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - UPDATE
    - DELETE
  - condition: object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in
      ['AzureManagedMachinePool', 'AzureASOManagedMachinePool'] && object.?spec.?replicas.orValue(1)
      == 0 && !('cluster.x-k8s.io/replicas-managed-by' in object.metadata.?annotations.orValue({}))
    fields:
    - spec.clusterName
    - spec.replicas
    - spec.template.spec.infrastructureRef.kind
    - spec.template.spec.infrastructureRef.name
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
    - UPDATE
    scale: true
    scaleCondition: object.?spec.?replicas.orValue(0) == 0
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
    - DELETE
  - fields:
    - spec.mode
    - spec.scaling
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
    - UPDATE
    - DELETE
- id: immutable-fields
  mode: deny
  route: validate
  targets:
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - UPDATE
  - fields:
    - spec.azureEnvironment
    - spec.bastionSpec.azureBastion
    - spec.cloudProviderConfigOverrides
    - spec.location
    - spec.networkSpec.apiServerLB.availabilityZones
    - spec.networkSpec.apiServerLB.idleTimeoutInMinutes
    - spec.networkSpec.apiServerLB.name
    - spec.networkSpec.apiServerLB.sku
    - spec.networkSpec.apiServerLB.type
    - spec.networkSpec.nodeOutboundLB.availabilityZones
    - spec.networkSpec.nodeOutboundLB.frontendIPs
    - spec.networkSpec.nodeOutboundLB.id
    - spec.networkSpec.nodeOutboundLB.idleTimeoutInMinutes
    - spec.networkSpec.nodeOutboundLB.name
    - spec.networkSpec.nodeOutboundLB.sku
    - spec.networkSpec.nodeOutboundLB.type
    - spec.networkSpec.privateDNSZone
    - spec.networkSpec.privateDNSZoneName
    - spec.networkSpec.privateDNSZoneResourceGroup
    - spec.resourceGroup
    - spec.subscriptionID
    group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.controlPlaneEndpoint.host
    - spec.controlPlaneEndpoint.port
    - spec.networkSpec.apiServerLB.frontendIPs
    - spec.networkSpec.controlPlaneOutboundLB
    - spec.networkSpec.controlPlaneOutboundLB.backendPool.name
    - spec.networkSpec.subnets
    group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - UPDATE
  - fields:
    - spec.type
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterIdentity
    operations:
    - UPDATE
  - fields:
    - spec.template.spec
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterTemplate
    operations:
    - UPDATE
  - fields:
    - spec.acceleratedNetworking
    - spec.allocatePublicIP
    - spec.capacityReservationGroupID
    - spec.dataDisks
    - spec.diagnostics
    - spec.disableExtensionOperations
    - spec.disableVMBootstrapExtension
    - spec.enableIPForwarding
    - spec.identity
    - spec.image
    - spec.osDisk
    - spec.roleAssignmentName
    - spec.securityProfile
    - spec.spotVMOptions
    - spec.sshPublicKey
    - spec.subnetName
    - spec.systemAssignedIdentityRole
    - spec.userAssignedIdentities
    - spec.virtualMachineScaleSetID
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.networkInterfaces
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    operations:
    - UPDATE
  - fields:
    - spec.systemAssignedIdentityRole.name
    - spec.template.disableVMBootstrapExtension
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePool
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.providerID
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePoolMachine
    operations:
    - UPDATE
  - fields:
    - spec.template.spec
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachineTemplate
    operations:
    - UPDATE
  - fields:
    - spec.aadProfile
    - spec.aadProfile.adminGroupObjectIDs
    - spec.aadProfile.managed
    - spec.addonProfiles
    - spec.apiServerAccessProfile.enablePrivateCluster
    - spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN
    - spec.apiServerAccessProfile.privateDNSZone
    - spec.autoUpgradeProfile.upgradeChannel
    - spec.azureEnvironment
    - spec.disableLocalAccounts
    - spec.dnsPrefix
    - spec.dnsServiceIP
    - spec.extensions
    - spec.httpProxyConfig
    - spec.loadBalancerSKU
    - spec.location
    - spec.networkDataplane
    - spec.networkPlugin
    - spec.networkPluginMode
    - spec.networkPolicy
    - spec.nodeResourceGroupName
    - spec.oidcIssuerProfile.enabled
    - spec.outboundType
    - spec.resourceGroupName
    - spec.securityProfile.azureKeyVaultKms
    - spec.securityProfile.defender
    - spec.securityProfile.imageCleaner
    - spec.securityProfile.workloadIdentity
    - spec.sshPublicKey
    - spec.subscriptionID
    - spec.version
    - spec.virtualNetwork.cidrBlock
    - spec.virtualNetwork.name
    - spec.virtualNetwork.resourceGroup
    - spec.virtualNetwork.subnet.cidrBlock
    - spec.virtualNetwork.subnet.name
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.fleetsMember.name
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - UPDATE
  - fields:
    - spec.template.spec.aadProfile
    - spec.template.spec.aadProfile.adminGroupObjectIDs
    - spec.template.spec.aadProfile.managed
    - spec.template.spec.apiServerAccessProfile.enablePrivateCluster
    - spec.template.spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN
    - spec.template.spec.apiServerAccessProfile.privateDNSZone
    - spec.template.spec.dnsServiceIP
    - spec.template.spec.extensions
    - spec.template.spec.loadBalancerSKU
    - spec.template.spec.location
    - spec.template.spec.networkDataplane
    - spec.template.spec.networkPlugin
    - spec.template.spec.networkPolicy
    - spec.template.spec.outboundType
    - spec.template.spec.securityProfile.azureKeyVaultKms
    - spec.template.spec.securityProfile.defender
    - spec.template.spec.securityProfile.imageCleaner
    - spec.template.spec.securityProfile.workloadIdentity
    - spec.template.spec.subscriptionID
    - spec.template.spec.version
    - spec.template.spec.virtualNetwork.cidrBlock
    - spec.template.spec.virtualNetwork.subnet.cidrBlock
    - spec.template.spec.virtualNetwork.subnet.name
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    operations:
    - UPDATE
  - fields:
    - spec.availabilityZones
    - spec.enableEncryptionAtHost
    - spec.enableFIPS
    - spec.enableNodePublicIP
    - spec.enableUltraSSD
    - spec.kubeletConfig
    - spec.kubeletDiskType
    - spec.linuxOSConfig
    - spec.maxPods
    - spec.name
    - spec.nodeLabels
    - spec.nodePublicIPPrefixID
    - spec.osDiskSizeGB
    - spec.osDiskType
    - spec.osType
    - spec.scaleSetPriority
    - spec.sku
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.subnetName
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - UPDATE
  - fields:
    - spec.template.spec.availabilityZones
    - spec.template.spec.enableFIPS
    - spec.template.spec.enableNodePublicIP
    - spec.template.spec.enableUltraSSD
    - spec.template.spec.kubeletConfig
    - spec.template.spec.kubeletDiskType
    - spec.template.spec.linuxOSConfig
    - spec.template.spec.maxPods
    - spec.template.spec.name
    - spec.template.spec.nodeLabels
    - spec.template.spec.nodePublicIPPrefixID
    - spec.template.spec.osDiskSizeGB
    - spec.template.spec.osDiskType
    - spec.template.spec.osType
    - spec.template.spec.scaleSetPriority
    - spec.template.spec.sku
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePoolTemplate
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.template.spec.subnetName
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePoolTemplate
    operations:
    - UPDATE
- id: deletion-protection
  mode: deny
  route: validate
  targets:
  - failOpen: true
    group: ""
    kind: Namespace
    operations:
    - DELETE
  - condition: oldObject.metadata.name.endsWith('.cluster.x-k8s.io')
    failOpen: true
    group: apiextensions.k8s.io
    kind: CustomResourceDefinition
    operations:
    - DELETE
  - condition: oldObject.metadata.?labels[?'capz-guard/protect'].orValue('') == 'true'
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - DELETE
  - condition: oldObject.?spec.?paused.orValue(false) || 'cluster.x-k8s.io/paused'
      in oldObject.metadata.?annotations.orValue({})
    failOpen: true
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - DELETE
  - condition: object.?spec.?controlPlaneRef.?kind.orValue('') in ['', 'AzureManagedControlPlane',
      'AzureASOManagedControlPlane'] || object.?spec.?infrastructureRef.?kind.orValue('')
      == 'AzureCluster'
    fields:
    - spec.topology.workers.machinePools
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - UPDATE
  - condition: oldObject.?spec.?template.?spec.?infrastructureRef.?kind.orValue('')
      in ['AzureManagedMachinePool', 'AzureASOManagedMachinePool', 'AzureMachinePool']
      || oldObject.metadata.?labels[?'capz-guard/protect'].orValue('') == 'true'
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - DELETE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - UPDATE
    - DELETE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - UPDATE
    - DELETE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - UPDATE
    - DELETE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - DELETE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterIdentity
    operations:
    - DELETE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePool
    operations:
    - DELETE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedCluster
    operations:
    - DELETE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - DELETE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - DELETE
- id: aks-limits
  mode: deny
  route: validate
  targets:
  - condition: object.?spec.?controlPlaneRef.?kind.orValue('') in ['AzureManagedControlPlane',
      'AzureASOManagedControlPlane']
    fields:
    - spec.clusterNetwork
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?topology.hasValue()
    failOpen: true
    fields:
    - spec.clusterNetwork
    - spec.topology.workers.machinePools
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in
      ['AzureManagedMachinePool', 'AzureASOManagedMachinePool']
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
  - failOpen: true
    fields:
    - spec.replicas
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - UPDATE
    scale: true
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.apiServerAccessProfile
    - spec.autoUpgradeProfile
    - spec.autoscalerProfile
    - spec.dnsPrefix
    - spec.dnsServiceIP
    - spec.extensions
    - spec.identity
    - spec.identityRef
    - spec.loadBalancerProfile
    - spec.loadBalancerSKU
    - spec.location
    - spec.networkDataplane
    - spec.networkPlugin
    - spec.networkPluginMode
    - spec.networkPolicy
    - spec.outboundType
    - spec.securityProfile
    - spec.sku
    - spec.sshPublicKey
    - spec.version
    - spec.virtualNetwork
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - spec.fleetsMember
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - UPDATE
  - fields:
    - spec.template.spec
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.enableEncryptionAtHost
    - spec.mode
    - spec.nodeLabels
    - spec.scaleDownMode
    - spec.scaling
    - spec.spotMaxPrice
    - spec.taints
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.template.spec
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePoolTemplate
    operations:
    - CREATE
    - UPDATE
- id: version-skew
  mode: deny
  route: validate
  targets:
  - condition: object.?spec.?controlPlaneRef.?kind.orValue('') in ['AzureManagedControlPlane',
      'AzureASOManagedControlPlane']
    fields:
    - spec.topology.version
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - UPDATE
  - condition: object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in
      ['AzureManagedMachinePool', 'AzureASOManagedMachinePool']
    fields:
    - spec.template.spec.version
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    - spec.version
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.version
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
    - UPDATE
- id: pool-sync
  mode: deny
  route: validate
  targets:
  - condition: (object.?spec.?controlPlaneRef.?kind.orValue('') == 'AzureASOManagedControlPlane')
      != (object.?spec.?infrastructureRef.?kind.orValue('') == 'AzureASOManagedCluster')
    fields:
    - spec.controlPlaneRef.kind
    - spec.infrastructureRef.kind
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?controlPlaneRef.?kind.orValue('') == 'AzureASOManagedControlPlane'
    failOpen: true
    fields:
    - spec.clusterNetwork
    - spec.controlPlaneRef.name
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in
      ['AzureManagedMachinePool', 'AzureASOManagedMachinePool']
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
  - failOpen: true
    fields:
    - metadata.annotations[cluster.x-k8s.io/replicas-managed-by]
    - spec.replicas
    - spec.template.spec.infrastructureRef.kind
    - spec.template.spec.infrastructureRef.name
    - spec.template.spec.version
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - UPDATE
    scale: true
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    - spec.version
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
- id: cloud-environment
  mode: deny
  route: validate
  targets:
  - condition: '!(object.?spec.?azureEnvironment.orValue('''') in ['''', ''AzurePublicCloud'',
      ''AzureUSGovernmentCloud'', ''AzureChinaCloud'', ''AzureGermanCloud''])'
    fields:
    - spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - CREATE
    - UPDATE
  - condition: '!(object.?spec.?template.?spec.?azureEnvironment.orValue('''') in
      ['''', ''AzurePublicCloud'', ''AzureUSGovernmentCloud'', ''AzureChinaCloud'',
      ''AzureGermanCloud''])'
    fields:
    - spec.template.spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterTemplate
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - spec.template.spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterTemplate
    operations:
    - CREATE
    - UPDATE
  - condition: '!(object.?spec.?azureEnvironment.orValue('''') in ['''', ''AzurePublicCloud'',
      ''AzureUSGovernmentCloud'', ''AzureChinaCloud'', ''AzureGermanCloud''])'
    fields:
    - spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - condition: '!(object.?spec.?template.?spec.?azureEnvironment.orValue('''') in
      ['''', ''AzurePublicCloud'', ''AzureUSGovernmentCloud'', ''AzureChinaCloud'',
      ''AzureGermanCloud''])'
    fields:
    - spec.template.spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - spec.template.spec.azureEnvironment
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    operations:
    - CREATE
    - UPDATE
- id: provider-id
  mode: deny
  route: validate
  targets:
  - condition: object.?spec.?providerIDList.hasValue() && object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('')
      in ['AzureManagedMachinePool', 'AzureASOManagedMachinePool', 'AzureMachinePool']
    failOpen: true
    fields:
    - spec.providerIDList
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?providerIDList.hasValue()
    failOpen: true
    fields:
    - spec.providerIDList
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?providerIDList.hasValue()
    failOpen: true
    fields:
    - spec.providerIDList
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?providerIDList.hasValue()
    failOpen: true
    fields:
    - spec.providerIDList
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
    - UPDATE
- id: duplicate-target
  mode: deny
  route: validate
  targets:
  - condition: object.?spec.?controlPlaneRef.?kind.orValue('') in ['AzureManagedControlPlane',
      'AzureASOManagedControlPlane']
    failOpen: true
    fields:
    - spec.paused
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in
      ['AzureManagedMachinePool', 'AzureASOManagedMachinePool']
    failOpen: true
    fields:
    - spec.template.spec.infrastructureRef
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - metadata.annotations[cluster.x-k8s.io/paused]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - metadata.annotations[cluster.x-k8s.io/paused]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - UPDATE
  - fields:
    - spec.resources
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - failOpen: true
    fields:
    - metadata.annotations[cluster.x-k8s.io/paused]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - UPDATE
  - group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
  - failOpen: true
    fields:
    - metadata.annotations[cluster.x-k8s.io/paused]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - UPDATE
  - failOpen: true
    fields:
    - spec.name
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
    - UPDATE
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
- id: move-repair
  mode: "on"
  route: mutate
  targets:
  - condition: object[?"spec"][?"network"][?"vpc"][?"ipv6"][?"cidrBlock"].hasValue()
      || object[?"spec"][?"network"][?"vpc"][?"ipv6"][?"poolId"].hasValue()
    failOpen: true
    group: controlplane.cluster.x-k8s.io
    kind: AWSManagedControlPlane
    operations:
    - CREATE
  - condition: object[?"spec"][?"network"][?"vpc"][?"cidrBlock"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AWSCluster
    operations:
    - CREATE
  - condition: object[?"spec"][?"hostAffinity"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AWSMachine
    operations:
    - CREATE
  - condition: object[?"spec"][?"awsLaunchTemplate"][?"rootVolume"][?"deviceName"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AWSMachinePool
    operations:
    - CREATE
  - condition: object[?"spec"][?"template"][?"spec"][?"hostAffinity"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AWSMachineTemplate
    operations:
    - CREATE
  - condition: object[?"spec"][?"controlPlaneEndpoint"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedCluster
    operations:
    - CREATE
  - condition: object[?"spec"][?"controlPlaneEndpoint"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
  - condition: object[?"spec"][?"subnetName"].hasValue()
    failOpen: true
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
- id: provider-id-case
  mode: "on"
  route: mutate
  targets:
  - condition: string(object.?spec.?providerID.orValue('')).matches('(?i:/resourcegroups/)[^/]*([A-Z]|[^
      -~])')
    failOpen: true
    fields:
    - spec.providerID
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    operations:
    - CREATE
    - UPDATE
  - condition: size(object.?spec.?providerIDList.orValue([])) > 1000 || object.?spec.?providerIDList.orValue([]).exists(id,
      string(id).matches('(?i:/resourcegroups/)[^/]*([A-Z]|[^ -~])'))
    failOpen: true
    fields:
    - spec.providerIDList
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
    - UPDATE
- id: agent-pool-sync
  mode: "on"
  route: mutate
  targets:
  - condition: '''capz-guard/machine-pool'' in object.metadata.?labels.orValue({})'
    failOpen: true
    fields:
    - metadata.annotations
    - metadata.labels
    - metadata.ownerReferences
    - spec
    group: containerservice.azure.com
    kind: ManagedClustersAgentPool
    operations:
    - CREATE
    - UPDATE
- id: aso-cloud
  mode: "off"
  route: mutate
  targets:
  - condition: object.metadata.?name.orValue('').endsWith('-aso-secret') && object.metadata.?ownerReferences.orValue([]).exists(owner,
      owner.?kind.orValue('') in ['AzureManagedControlPlane', 'AzureCluster']) &&
      (oldObject == null || object.?data.orValue({}) != oldObject.?data.orValue({})
      || !('clusterctl.cluster.x-k8s.io/delete-for-move' in object.metadata.?annotations.orValue({})))
    fields:
    - data
    - metadata.annotations
    - metadata.labels
    group: ""
    kind: Secret
    operations:
    - CREATE
    - UPDATE
- fixed: true
  id: override
  mode: deny
  route: validate
  targets:
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterIdentity
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterTemplate
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePoolMachine
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachineTemplate
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedCluster
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
    - UPDATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePoolTemplate
    operations:
    - CREATE
    - UPDATE
- fixed: true
  id: override-drop
  mode: "on"
  route: mutate
  targets:
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: cluster.x-k8s.io
    kind: Cluster
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: cluster.x-k8s.io
    kind: MachinePool
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedCluster
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedControlPlane
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureASOManagedMachinePool
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterIdentity
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureClusterTemplate
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePool
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachinePoolMachine
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureMachineTemplate
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedCluster
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlaneTemplate
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePool
    operations:
    - CREATE
  - condition: has(object.metadata.annotations) && 'capz-guard/override' in object.metadata.annotations
    failOpen: true
    fields:
    - metadata.annotations[capz-guard/override]
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedMachinePoolTemplate
    operations:
    - CREATE
