- name: A labelled agent pool takes the MachinePool's values
  given: [aso]
  create: ManagedClustersAgentPool/demo-batch
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {azureName: batch, owner: {name: demo}, mode: User}
  edits:
    spec.orchestratorVersion: 1.33.2
    spec.count: 3

- name: Nothing changes while the Cluster is paused
  given: [aso]
  with:
    Cluster/demo:
      spec.paused: true
  create: ManagedClustersAgentPool/demo-batch
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {azureName: batch, owner: {name: demo}, mode: User}
