- name: clusterctl before v1.5 empties the finalizers
  given: [classic]
  with: &paused
    Cluster/demo: {spec.paused: true}
  update: AzureManagedMachinePool/demo-sys
  set: {metadata.finalizers: []}
  edits: &dropped
    metadata.labels[cluster.x-k8s.io/cluster-name]: null

- name: a second attempt marks a pool that the first one left marked
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedMachinePool/demo-sys:
      metadata.annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: "", example.com/note: kept}
  update: AzureManagedMachinePool/demo-sys
  set:
    metadata.annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ""}
  edits: *dropped

- name: a User pool keeps its label
  given: [classic]
  with: *paused
  update: AzureManagedMachinePool/demo-apps
  set: {metadata.finalizers: []}

- name: another write during a pause
  given: [classic]
  with: *paused
  update: AzureManagedMachinePool/demo-sys
  set: {metadata.finalizers: [example.com/other]}

- name: the pool's own pause is not the cluster's
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys:
      metadata.annotations[cluster.x-k8s.io/paused]: ""
  update: AzureManagedMachinePool/demo-sys
  set: {metadata.finalizers: []}

- name: a terminating pool loses its finalizers
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedMachinePool/demo-sys: {metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}
  update: AzureManagedMachinePool/demo-sys
  set: {metadata.finalizers: []}

- name: a pool that is System to CAPZ's webhook although a patch demotes it
  given: [classic]
  with:
    Cluster/demo: {spec.paused: true}
    AzureManagedMachinePool/demo-sys:
      spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"mode": "User"}}']
  update: AzureManagedMachinePool/demo-sys
  set:
    metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]: ""
  edits:
    metadata.labels[cluster.x-k8s.io/cluster-name]: null
