- name: An old CAPZ records a node with the resource group as Azure spells it
  given: [classic]
  update: AzureManagedMachinePool/demo-apps
  set:
    spec.providerIDList:
    - azure:///subscriptions/0/resourceGroups/MC_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-apps/virtualMachines/0
  edits:
    spec.providerIDList:
    - azure:///subscriptions/0/resourceGroups/mc_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-apps/virtualMachines/0

- name: An ASO API pool's list comes from its Nodes, and is left alone
  given: [aso]
  update: AzureASOManagedMachinePool/demo-apps
  set:
    spec.providerIDList:
    - azure:///subscriptions/0/resourceGroups/MC_demo/providers/Microsoft.Compute/virtualMachineScaleSets/aks-apps/virtualMachines/0
