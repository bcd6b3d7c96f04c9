- name: A pool lists a node of another pool
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys:
      spec.providerIDList:
      - azure:///subscriptions/0/resourceGroups/mc_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-sys/virtualMachines/0
  update: AzureManagedMachinePool/demo-apps
  set:
    spec.providerIDList:
    - azure:///subscriptions/0/resourceGroups/mc_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-sys/virtualMachines/0
  want: warn
  messages:
  - '[provider-id] spec.providerIDList[0]: "azure:///subscriptions/0/resourceGroups/mc_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-sys/virtualMachines/0" is also listed by AzureManagedMachinePool "demo-sys", so both claim its Node; remove it from the pool that does not run it'

- name: Instance 0 of two scale sets is no clash
  given: [classic]
  with:
    AzureManagedMachinePool/demo-sys:
      spec.providerIDList:
      - azure:///subscriptions/0/resourceGroups/mc_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-sys/virtualMachines/0
  update: AzureManagedMachinePool/demo-apps
  set:
    spec.providerIDList:
    - azure:///subscriptions/0/resourceGroups/mc_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-apps/virtualMachines/0
  want: allow
