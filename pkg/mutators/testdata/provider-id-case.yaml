- name: the order and the unreadable are kept
  create: AzureManagedMachinePool/p
  set:
    spec.providerIDList: ["azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/Z", resourceGroups/G, null, 7, "azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/a"]
  edits:
    spec.providerIDList: ["azure:///subscriptions/0/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/Z", resourceGroups/G, null, 7, "azure:///subscriptions/0/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/a"]

- name: a list that is right
  create: AzureManagedMachinePool/p
  set:
    spec.providerIDList: ["azure:///subscriptions/0/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/b", "azure:///subscriptions/0/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/a"]

- name: a list that is no list
  create: AzureManagedMachinePool/p
  set:
    spec.providerIDList: "azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/a"

- name: a machine
  with:
    AzureMachine/m:
      spec.vmSize: s
  update: AzureMachine/m
  set:
    spec.providerID: "azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/a"
  edits:
    spec.providerID: "azure:///subscriptions/0/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/a"

- name: a machine that is right
  create: AzureMachine/m
  set:
    spec.providerID: "azure:///subscriptions/0/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/a"

- name: a machine with no ID
  create: AzureMachine/m

- name: an AzureMachinePoolMachine
  create: AzureMachinePoolMachine/m
  set:
    spec.providerID: "azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/a"

- name: the list of AzureMachinePool
  create: AzureMachinePool/p
  set:
    spec.providerIDList: ["azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/a"]

- name: the list of MachinePool
  create: MachinePool/p
  set:
    spec.providerIDList: ["azure:///subscriptions/0/resourceGroups/G/providers/Microsoft.Compute/virtualMachines/a"]
