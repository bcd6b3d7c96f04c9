- name: clusterctl marks the System pool of a paused cluster
  given: [classic]
  with:
    Cluster/demo:
      spec.paused: true
  update: AzureManagedMachinePool/demo-sys
  set:
    metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]: ""
  edits:
    metadata.labels[cluster.x-k8s.io/cluster-name]: null

- name: The same mark on a running cluster is no move
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]: ""
