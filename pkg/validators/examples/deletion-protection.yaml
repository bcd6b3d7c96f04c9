- name: Deleting the control plane of a protected Cluster
  given: [classic]
  with:
    Cluster/demo:
      metadata.labels[capz-guard/protect]: "true"
  delete: AzureManagedControlPlane/demo
  want: deny
  messages:
  - '[deletion-protection] metadata.name: this would destroy the cluster, and Cluster "demo" is labelled capz-guard/protect; if this is meant, remove that label in an earlier commit'

- name: Renaming an embedded ManagedCluster
  given: [aso]
  update: AzureASOManagedControlPlane/demo
  set:
    spec.resources[0].metadata.name: demo-prod
  want: deny
  messages:
  - '[deletion-protection] spec.resources: dropping or renaming ManagedCluster "demo" would delete it from Azure, with everything in it; restore the entry; to give it up but keep it in Azure, first annotate it serviceoperator.azure.com/reconcile-policy: detach-on-delete'

- name: Deleting a User pool of a protected Cluster
  given: [classic]
  with:
    Cluster/demo:
      metadata.labels[capz-guard/protect]: "true"
  delete: MachinePool/demo-apps
  want: allow

- name: Deleting a Cluster that is paused by its annotation
  given: [classic]
  with:
    Cluster/demo:
      metadata.annotations[cluster.x-k8s.io/paused]: ""
  delete: Cluster/demo
  want: warn
  messages:
  - '[deletion-protection] metadata.annotations[cluster.x-k8s.io/paused]: Cluster "demo" is paused, so its deletion will wait and then destroy the cluster at unpause; to keep the cluster in Azure, leave it paused and remove the finalizers of its objects'
