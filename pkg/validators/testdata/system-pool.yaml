# Cases that are the same in both APIs are in system_pool_test.go.

- name: a classic pool autoscales to zero
  given: [classic, classic-spare]
  update: AzureManagedMachinePool/demo-sys
  set: {spec.scaling: {minSize: 0, maxSize: 3}}
  want: deny
  messages:
  - '[system-pool] spec.scaling.minSize: 0 would let System pool "demo-sys" autoscale to no nodes, which AKS refuses; set a minimum of at least 1'

- name: a classic pool could already autoscale to zero
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys: {spec.scaling: {minSize: 0, maxSize: 3}}
  update: AzureManagedMachinePool/demo-sys
  set: {spec.scaling.maxSize: 5}
  want: allow

- name: promoting a classic pool that autoscales to zero
  given: [classic]
  with:
    AzureManagedMachinePool/demo-apps: {spec.scaling: {minSize: 0, maxSize: 3}}
  update: AzureManagedMachinePool/demo-apps
  set: {spec.mode: System}
  want: deny
  messages:
  - '[system-pool] spec.scaling.minSize: 0 would let System pool "demo-apps" autoscale to no nodes, which AKS refuses...'

- name: an ASO pool autoscales to zero
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set:
    spec.resources[0].spec.enableAutoScaling: true
    spec.resources[0].spec.minCount: 0
  want: deny
  messages: ['[system-pool] spec.resources[0].spec.minCount: 0 would let...']

- name: a minimum of zero with autoscaling off
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set:
    spec.resources[0].spec.minCount: 0
  want: allow

- name: an embedded count of zero
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set:
    spec.resources[0].spec.count: 0
  want: deny
  messages:
  - '[system-pool] spec.resources[0].spec.count: 0 would leave System pool "demo-sys" with no nodes, which AKS refuses...'

- name: dropping the agent pool's entry
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set: {spec.resources: []}
  want: deny
  messages: ['[system-pool] spec.resources: dropping or renaming the entry of System pool "demo-sys" would leave...']

- name: renaming the agent pool's entry
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set:
    spec.resources[0].metadata.name: other
  want: deny
  messages:
  - '[system-pool] spec.resources: dropping or renaming the entry of System pool "demo-sys" would leave cluster "demo" without one, which AKS refuses...'

- name: removing the entry's spec
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set:
    spec.resources[0].spec: null
  want: deny
  messages:
  - '[system-pool] spec.resources[0].spec: demoting System pool "demo-sys" would leave cluster "demo" without one, which AKS refuses...'

- name: the entry moves down the list and to a newer API version
  given: [aso]
  update: AzureASOManagedMachinePool/demo-sys
  set:
    spec.resources:
    - {apiVersion: network.azure.com/v1api20240301, kind: PublicIPPrefix, metadata: {name: demo-sys}}
    - {apiVersion: containerservice.azure.com/v1api20250801, kind: ManagedClustersAgentPool, metadata: {name: demo-sys}, spec: {mode: System}}
  want: allow

- name: a v1beta1 reference changes only its version
  given: [classic]
  with:
    MachinePool/demo-sys:
      apiVersion: cluster.x-k8s.io/v1beta1
      spec.template.spec.infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha4, kind: AzureManagedMachinePool, name: demo-sys}
  update: MachinePool/demo-sys
  set: {spec.template.spec.infrastructureRef.apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, spec.replicas: 4}
  want: allow

- name: deleting a v1beta1 MachinePool
  given: [classic]
  with:
    MachinePool/demo-sys:
      apiVersion: cluster.x-k8s.io/v1beta1
      spec.template.spec.infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, name: demo-sys}
  delete: MachinePool/demo-sys
  want: deny
  messages:
  - '[system-pool] spec.template.spec.infrastructureRef: deleting the MachinePool of System pool "demo-sys" would leave cluster "demo" without one, which AKS refuses...'

- name: a MachinePool of another provider
  given: [classic]
  with:
    MachinePool/demo-sys: {spec.template.spec.infrastructureRef.kind: AWSMachinePool}
  delete: MachinePool/demo-sys
  want: allow

- name: the topology drops its only System pool
  given: [classic]
  with: &topology
    Cluster/demo:
      spec.topology:
        classRef: {name: standard}
        workers: {machinePools: [{name: sys, class: system}, {name: apps, class: user}]}
    MachinePool/demo-sys:
      metadata.labels[topology.cluster.x-k8s.io/pool-name]: sys
    MachinePool/demo-apps:
      metadata.labels[topology.cluster.x-k8s.io/pool-name]: apps
    AzureManagedMachinePoolTemplate/system: {spec.template.spec.mode: System}
    AzureManagedMachinePoolTemplate/user: {spec.template.spec.mode: User}
    ClusterClass/standard:
      spec.workers.machinePools:
      - {class: system, infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: system}}}
      - {class: user, infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: user}}}
      - {class: old, template: {infrastructure: {ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: system}}}}
      - {class: patched, infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: user}}}
      spec.patches:
      - definitions:
        - selector: {kind: AzureManagedMachinePoolTemplate, matchResources: {machinePoolClass: {names: [patched]}}}
          jsonPatches: [{op: replace, path: /spec/template/spec, valueFrom: {variable: unset}}]
        - selector: {kind: AzureManagedMachinePoolTemplate, matchResources: {machinePoolClass: {names: [user, system]}}}
          jsonPatches: [{op: add, path: /spec/template/spec/sku, value: large}]
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: apps, class: user}]}
  want: deny
  messages: ['[system-pool] spec.topology.workers.machinePools: dropping the entry of System pool "demo-sys" would leave...']

- name: the topology drops all workers
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers: null}
  want: deny
  messages:
  - '[system-pool] spec.topology.workers.machinePools: dropping the entry of System pool "demo-sys" would leave cluster "demo" without one, which AKS refuses...'

- name: the topology drops a User pool
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: sys, class: system}]}
  want: allow

- name: the topology drops a System pool, and one outside it survives
  given: [classic, classic-spare]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: []}
  want: allow

- name: the topology replaces it with a System pool
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: next, class: system}]}
  want: warn
  messages: ['[system-pool] spec.topology.workers.machinePools[0]: dropping the entry of System pool "demo-sys" leaves only the new System pool "next", which has no nodes yet...']

- name: the topology replaces it with a System pool of a v1beta1 class
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology: {class: standard, workers: {machinePools: [{name: next, class: old}]}}}
  want: warn
  messages: ['[system-pool] spec.topology.workers.machinePools[0]: dropping the entry of System pool "demo-sys" leaves only the new System pool...']

- name: the topology replaces it with a User pool
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: next, class: user}]}
  want: deny
  messages:
  - '[system-pool] spec.topology.workers.machinePools: dropping the entry of System pool "demo-sys" would leave cluster "demo" without one, which AKS refuses...'

- name: the topology replaces it with a pool whose patch fails
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: next, class: patched}]}
  want: warn
  messages: ['[system-pool] spec.topology.workers.machinePools[0]: dropping the entry of System pool "demo-sys" leaves none unless the new pool "next" is one...']

- name: the topology replaces it, and the ClusterClass is not there yet
  given: [classic]
  with: *topology
  without: [ClusterClass/standard]
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: next, class: user}]}
  want: warn
  messages:
  - '[system-pool] spec.topology.workers.machinePools[0]: dropping the entry of System pool "demo-sys" leaves none unless the new pool "next" is one, which its ClusterClass does not settle...'

- name: the topology scales its System pool to zero
  given: [classic]
  with: *topology
  update: Cluster/demo
  set:
    spec.topology.workers.machinePools[0].replicas: 0
    spec.topology.workers.machinePools[1].replicas: 0
  want: deny
  messages: ['[system-pool] spec.topology.workers.machinePools[0].replicas: 0 would leave System pool "sys" with no nodes...']

- name: the topology adds a System pool at zero
  given: [classic]
  with: *topology
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: sys, class: system}, {name: next, class: system, replicas: 0}]}
  want: deny
  messages:
  - '[system-pool] spec.topology.workers.machinePools[1].replicas: 0 would leave System pool "next" with no nodes, which AKS refuses...'

- name: a pool whose entry has left the topology is no survivor
  given: [classic, classic-spare]
  with:
    Cluster/demo:
      spec.topology.workers.machinePools: [{name: sys, class: system}]
    MachinePool/demo-spare:
      metadata.labels[topology.cluster.x-k8s.io/pool-name]: spare
  delete: MachinePool/demo-sys
  want: deny
  messages:
  - '[system-pool] spec.template.spec.infrastructureRef: deleting the MachinePool of System pool "demo-sys" would leave cluster "demo" without one, which AKS refuses...'

- name: the topology controller takes back a pool whose MachinePool it could not make
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys:
      metadata.labels[topology.cluster.x-k8s.io/owned]: ""
      metadata.ownerReferences: null
      status: null
  without: [MachinePool/demo-sys]
  delete: AzureManagedMachinePool/demo-sys
  want: allow

- name: a patch demotes the last System pool
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "User"}}']
  want: deny
  messages:
  - '[system-pool] spec.asoManagedClustersAgentPoolPatches[0]: demoting System pool "demo-sys" would leave...'

- name: a patch in YAML demotes it
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{}', 'spec: {mode: User}']
  want: deny
  messages:
  - '[system-pool] spec.asoManagedClustersAgentPoolPatches[1]: demoting...'

- name: a later patch keeps it System
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "User"}}', '{"spec": {"mode": "System"}}']
  want: allow

- name: a patch that only mentions a mode
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"tags": {"mode": "User"}}}']
  want: allow

- name: a pool that a patch promotes survives
  given: [classic]
  with:
    AzureManagedMachinePool/demo-apps:
      spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "System"}}']
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.mode: User
  want: allow

- name: a pool that a patch demotes does not survive
  given: [classic, classic-spare]
  with:
    AzureManagedMachinePool/demo-spare:
      spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "User"}}']
  delete: AzureManagedMachinePool/demo-sys
  want: deny
  messages:
  - '[system-pool] spec.mode: deleting...'

- name: the patch that kept a pool System is removed
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys:
      spec.mode: User
      spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "System"}}']
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: null
  want: deny
  messages:
  - '[system-pool] spec.mode: demoting...'

- name: the mode moves from the spec to a patch
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.mode: User
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "System"}}']
  want: allow

- name: a patch autoscales a System pool to zero
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"enableAutoScaling": true, "minCount": 0, "maxCount": 3}}']
  want: deny
  messages:
  - '[system-pool] spec.asoManagedClustersAgentPoolPatches[0]: 0 would let System pool "demo-sys" autoscale to no nodes...'

- name: a patch raises a minimum of zero
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.scaling: {minSize: 0, maxSize: 3}
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"minCount": 1}}']
  want: allow

- name: a patch gives a System pool no nodes
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"count": 0}}']
  want: deny
  messages:
  - '[system-pool] spec.asoManagedClustersAgentPoolPatches[0]: 0 would leave System pool "demo-sys" with no nodes...'

- name: a demotion beside patches that are not read
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.mode: User
    spec.asoManagedClustersAgentPoolPatches: ["a: &a [*a]"]
  want: warn
  messages:
  - '[system-pool] spec.mode: demoting...'

- name: a broken patch is removed
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys:
      spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "System"']
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.asoManagedClustersAgentPoolPatches: null
  want: allow

- name: the topology controller demotes the only System pool
  given: [topology]
  update: AzureASOManagedMachinePool/demo-sys
  set: {"spec.resources[0].spec.mode": User}
  want: deny
  messages: ['[system-pool] spec.resources[0].spec.mode: demoting System pool "demo-sys"...']

- name: the topology controller creates the MachinePool of a classic System pool, whose clean-up CAPZ would refuse
  given: [classic]
  create: MachinePool/demo-sys
  set: {metadata.labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: ""}, spec.replicas: 0}
  want: warn
  messages: ['[system-pool] spec.replicas: 0 would leave System pool "demo-sys" with no nodes...']

- name: an entry that has lost its pool does not replace one that is dropped
  given: [topology]
  with:
    Cluster/demo: {"spec.topology.workers.machinePools[1].class": system}
    MachinePool/demo-apps: {spec.template.spec.infrastructureRef.name: elsewhere}
  update: Cluster/demo
  set: {spec.topology.workers.machinePools: [{name: apps, class: system, replicas: 3}]}
  want: deny
  messages: ['[system-pool] spec.topology.workers.machinePools: dropping the entry of System pool "demo-sys" would leave...']
