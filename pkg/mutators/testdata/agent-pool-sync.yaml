- name: any write brings the values
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 3

- name: no label
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: null
      spec: {mode: User, count: 7}
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a label that is no name
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: Not_A_Name
      spec: {mode: User, count: 7}
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: no such MachinePool
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: other
      spec: {mode: User, count: 7}
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a mistyped spec
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: 7
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: no Cluster yet
  given: [aso]
  without: [Cluster/demo]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 3

- name: a MachinePool with no version
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
    MachinePool/demo-apps:
      spec.template.spec.version: null
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.count: 3

- name: a MachinePool with no replicas
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
    MachinePool/demo-apps:
      spec.replicas: null
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"

- name: autoscaling keeps its count
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      spec.enableAutoScaling: true
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"

- name: another manager keeps its count
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
    MachinePool/demo-apps:
      metadata.annotations[cluster.x-k8s.io/replicas-managed-by]: other
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"

- name: autoscaling is seeded
  given: [aso]
  create: ManagedClustersAgentPool/batch
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {enableAutoScaling: true, minCount: 1, maxCount: 9}
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 3

- name: the seed is raised to the minimum
  given: [aso]
  create: ManagedClustersAgentPool/batch
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {enableAutoScaling: true, minCount: 5, maxCount: 9}
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 5

- name: the seed is cut to the maximum
  given: [aso]
  create: ManagedClustersAgentPool/batch
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {enableAutoScaling: true, minCount: 1, maxCount: 2}
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 2

- name: a User pool goes to zero
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
    MachinePool/demo-apps:
      spec.replicas: 0
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 0

- name: a System pool does not
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      spec.mode: System
    MachinePool/demo-apps:
      spec.replicas: 0
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"

- name: a paused MachinePool
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
    MachinePool/demo-apps:
      metadata.annotations[cluster.x-k8s.io/paused]: ""
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a paused agent pool
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      metadata.annotations[cluster.x-k8s.io/paused]: ""
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a terminating agent pool
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      metadata.deletionTimestamp: "2026-01-01T00:00:00Z"
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a terminating Cluster
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
    Cluster/demo:
      metadata.deletionTimestamp: "2026-01-01T00:00:00Z"
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a restore
  given: [aso]
  create: ManagedClustersAgentPool/batch
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {mode: User, count: 7}
    metadata.labels[velero.io/restore-name]: r

- name: a further embedded pool
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: demo-sys}]
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits:
    spec.orchestratorVersion: "1.33.2"
    spec.count: 3

- name: a further embedded pool whose parent is paused
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: demo-apps}]
    AzureASOManagedMachinePool/demo-apps:
      metadata.annotations[cluster.x-k8s.io/paused]: ""
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: a pool whose parent is missing
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: gone}]
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"
  edits: {spec.orchestratorVersion: 1.33.2, spec.count: 3}

- name: a classic pool's agent pool
  given: [aso]
  with:
    ManagedClustersAgentPool/batch:
      metadata.labels[capz-guard/machine-pool]: demo-apps
      spec: {mode: User, count: 7}
      metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePool, name: p}]
  update: ManagedClustersAgentPool/batch
  set:
    metadata.annotations.touched: "1"

- name: the first embedded pool of another MachinePool
  given: [aso]
  create: ManagedClustersAgentPool/demo-sys
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {mode: User, count: 7}
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePool, name: demo-sys}]

- name: the first embedded pool without its owner reference
  given: [aso]
  create: ManagedClustersAgentPool/demo-apps
  set:
    metadata.labels[capz-guard/machine-pool]: demo-apps
    spec: {mode: User, count: 7}
