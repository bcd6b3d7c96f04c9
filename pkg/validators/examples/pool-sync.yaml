- name: A count is added that contradicts the MachinePool
  given: [aso]
  update: AzureASOManagedMachinePool/demo-apps
  set:
    spec.resources[0].spec.count: 5
  want: deny
  messages:
  - '[pool-sync] spec.resources[0].spec.count: 5 contradicts 3 from MachinePool "demo-apps", so CAPZ stops reconciling; remove this field and set the value on the MachinePool'

- name: A MachinePool is scaled away from a pinned count
  given: [aso]
  with:
    AzureASOManagedMachinePool/demo-apps:
      spec.resources[0].spec.count: 3
  scale: MachinePool/demo-apps
  set:
    spec.replicas: 5
  want: warn
  messages:
  - '[pool-sync] spec.replicas: 5 contradicts 3, pinned in AzureASOManagedMachinePool "demo-apps", so CAPZ stops reconciling; remove its spec.resources[0].spec.count'

- name: Git resets the replicas of an autoscaled pool
  given: [classic]
  with:
    MachinePool/demo-apps:
      metadata.annotations[cluster.x-k8s.io/replicas-managed-by]: "true"
      spec.replicas: 20
  update: MachinePool/demo-apps
  set:
    spec.replicas: 3
  want: warn
  messages:
  - "[pool-sync] spec.replicas: an autoscaler owns the count, so CAPZ will overwrite this change from 20 to 3; leave spec.replicas out of the manifest, and set the autoscaler's bounds on the pool"

- name: A pool with no pin is scaled
  given: [aso]
  scale: MachinePool/demo-apps
  set:
    spec.replicas: 5
  want: allow
