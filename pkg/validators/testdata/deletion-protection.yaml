# Cases that are the same in both APIs are in deletion_protection_test.go.

- name: a protected Cluster's infrastructure cluster, which has lost its links
  given: [classic]
  with:
    Cluster/demo: &label
      metadata.labels[capz-guard/protect]: "true"
    AzureManagedCluster/demo: {metadata.labels: null, metadata.ownerReferences: null}
  delete: AzureManagedCluster/demo
  want: deny
  messages:
  - '[deletion-protection] metadata.name: this would destroy the cluster, and Cluster "demo" is labelled capz-guard/protect; if this is meant, remove that...'

- name: a protected Cluster's ASO control plane
  given: [aso]
  with: {Cluster/demo: *label}
  delete: AzureASOManagedControlPlane/demo
  want: deny
  messages:
  - '[deletion-protection] metadata.name: this would destroy the cluster, and Cluster "demo" is labelled capz-guard/protect; if this is meant, remove that...'

- name: a control plane that the protected Cluster does not refer to
  given: [classic]
  with:
    Cluster/demo: *label
    AzureManagedControlPlane/spare:
      metadata.labels[cluster.x-k8s.io/cluster-name]: demo
  delete: AzureManagedControlPlane/spare
  want: allow

- name: an unprotected Cluster's control plane
  given: [classic]
  delete: AzureManagedControlPlane/demo
  want: allow

- name: the CRD of a protected Cluster's control plane
  given: [aso]
  with:
    Cluster/demo: *label
    CustomResourceDefinition/azureasomanagedcontrolplanes.infrastructure.cluster.x-k8s.io: {}
  delete: CustomResourceDefinition/azureasomanagedcontrolplanes.infrastructure.cluster.x-k8s.io
  want: deny
  messages: ['[deletion-protection] spec.names.kind: this would delete every "AzureASOManagedControlPlane", also in namespace "fleet", and Cluster "demo" is labelled...']

- name: the CRD of the other API's control plane
  given: [aso]
  with:
    Cluster/demo: *label
    CustomResourceDefinition/crd: {spec: {group: infrastructure.cluster.x-k8s.io, names: {kind: AzureManagedControlPlane}}}
  delete: CustomResourceDefinition/crd
  want: allow

- name: an identity in use
  given: [classic]
  delete: AzureClusterIdentity/demo
  want: deny
  messages:
  - '[deletion-protection] metadata.name: AzureManagedControlPlane "demo" in namespace "fleet" still uses this identity, and without it can be neither changed nor deleted; first point that cluster at another identity, or delete the cluster'

- name: an identity that a self-managed cluster in another namespace uses
  with:
    shared/AzureClusterIdentity/demo: {}
    Cluster/own: {spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: own}}
    AzureCluster/own: {spec.identityRef: {name: demo, namespace: shared}}
  delete: shared/AzureClusterIdentity/demo
  want: deny
  messages:
  - '[deletion-protection] metadata.name: AzureCluster "own" in namespace "fleet" still uses this identity, and without it can be neither changed nor deleted; first point that cluster at another...'

- name: an identity of the same name in another namespace
  given: [classic]
  with: {shared/AzureClusterIdentity/demo: {}}
  delete: shared/AzureClusterIdentity/demo
  want: allow

- name: an identity in use that clusterctl moves
  given: [classic]
  with:
    AzureClusterIdentity/demo:
      metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]: ""
  delete: AzureClusterIdentity/demo
  want: warn
  messages:
  - '[deletion-protection] metadata.name: AzureManagedControlPlane "demo" in namespace "fleet" still uses this identity, and without it can be neither changed nor deleted; create the identity here again once...'

- name: the identity of a teardown
  given: [classic]
  with:
    Cluster/demo: {metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}
  delete: AzureClusterIdentity/demo
  want: allow

- name: the identity of an orphaned control plane
  given: [classic]
  without: [Cluster/demo]
  delete: AzureClusterIdentity/demo
  want: allow

- name: dropping the ResourceGroup
  given: [aso]
  update: AzureASOManagedCluster/demo
  set: {spec.resources: null}
  want: deny
  messages: ['[deletion-protection] spec.resources: dropping or renaming ResourceGroup "demo-rg" would delete it from Azure, with everything in it...']

- name: dropping a ResourceGroup that is to be detached
  given: [aso]
  with:
    AzureASOManagedCluster/demo:
      spec.resources[0].metadata.annotations: {serviceoperator.azure.com/reconcile-policy: detach-on-delete}
  update: AzureASOManagedCluster/demo
  set: {spec.resources: null}
  want: warn
  messages:
  - '[deletion-protection] spec.resources: dropping or renaming ResourceGroup "demo-rg" leaves it in Azure with nothing to manage it, as its reconcile policy is "detach-on-delete"; restore the entry if that is...'

- name: renaming a ManagedCluster that Azure never created
  given: [aso]
  with:
    AzureASOManagedControlPlane/demo: {status: null}
  without: &pools [AzureASOManagedMachinePool/demo-sys, AzureASOManagedMachinePool/demo-apps]
  update: AzureASOManagedControlPlane/demo
  set: &rename
    spec.resources[0].metadata.name: other
  want: warn
  messages:
  - '[deletion-protection] spec.resources: dropping or renaming ManagedCluster "demo" would delete it from Azure, with everything in it; Azure has not reported the cluster...'

- name: renaming a ManagedCluster that has lost its status in a move
  given: [aso]
  with:
    Cluster/demo: {spec.paused: true}
    AzureASOManagedControlPlane/demo: {status: null}
  without: *pools
  update: AzureASOManagedControlPlane/demo
  set: *rename
  want: deny
  messages:
  - '[deletion-protection] spec.resources: dropping or renaming ManagedCluster "demo" would delete it from Azure, with everything in it; restore the entry; to give it...'

- name: renaming a ManagedCluster with no status whose pools have nodes
  given: [aso]
  with:
    AzureASOManagedControlPlane/demo: {status: null}
  update: AzureASOManagedControlPlane/demo
  set: *rename
  want: deny
  messages:
  - '[deletion-protection] spec.resources: dropping or renaming ManagedCluster "demo" would delete it from Azure, with everything in it; restore the entry; to give it...'

- name: the ManagedCluster moves down the list and to a newer API version
  given: [aso]
  update: AzureASOManagedControlPlane/demo
  set:
    spec.resources:
    - 7
    - {apiVersion: containerservice.azure.com/v1api20250801, kind: ManagedCluster, metadata: {name: demo}}
  want: allow

- name: dropping another resource, and entries that never meant anything
  given: [aso]
  with:
    AzureASOManagedCluster/demo:
      spec.resources: [null, {kind: ResourceGroup}, {apiVersion: network.azure.com/v1api20240301, kind: VirtualNetwork, metadata: {name: net}}]
  update: AzureASOManagedCluster/demo
  set: {spec.resources: []}
  want: warn
  messages: ['[deletion-protection] spec.resources: dropping or renaming "VirtualNetwork/net" would delete it from Azure; restore the entry if that is not meant']

- name: dropping the agent pool of a labelled pool
  given: [aso]
  with: {AzureASOManagedMachinePool/demo-apps: *label}
  update: AzureASOManagedMachinePool/demo-apps
  set: {spec.resources: []}
  want: deny
  messages:
  - '[deletion-protection] spec.resources: dropping or renaming ManagedClustersAgentPool "demo-apps" would delete it from Azure, and AzureASOManagedMachinePool "demo-apps" is labelled capz-guard/protect; if this is meant, remove that...'

- name: the MachinePool of a labelled self-managed pool
  with: &self-managed
    Cluster/own:
      spec.controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: own}
      spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: own}
      spec.topology.workers.machinePools: [{name: apps}]
    MachinePool/own:
      metadata.labels[topology.cluster.x-k8s.io/pool-name]: apps
      spec.clusterName: own
      spec.template.spec.infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachinePool, name: own}
    AzureMachinePool/own: *label
  delete: MachinePool/own
  want: deny
  messages:
  - '[deletion-protection] metadata.name: this would delete a node pool, and AzureMachinePool "own" is labelled capz-guard/protect; if this is meant, remove that...'

- name: a labelled self-managed pool leaves the topology
  with: *self-managed
  update: Cluster/own
  set: {spec.topology.workers: null}
  want: deny
  messages: ['[deletion-protection] spec.topology.workers.machinePools: dropping "apps" would delete a node pool, and AzureMachinePool "own" is labelled...']

- name: clusterctl before v1.5 cannot be told from anyone else who deletes an AzureManagedCluster
  given: [classic]
  with:
    Cluster/demo:
      spec.paused: true
      metadata.labels[capz-guard/protect]: "true"
    AzureManagedCluster/demo: {metadata.finalizers: null}
  delete: AzureManagedCluster/demo
  want: deny
  messages:
  - '[deletion-protection] metadata.name: this would destroy the cluster, and Cluster "demo" is labelled capz-guard/protect; if this is meant, remove that...'
