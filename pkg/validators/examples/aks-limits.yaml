- name: A Spot pool is promoted to System
  given: [aso]
  with:
    AzureASOManagedMachinePool/demo-apps:
      spec.resources[0].spec.scaleSetPriority: Spot
  update: AzureASOManagedMachinePool/demo-apps
  set:
    spec.resources[0].spec.mode: System
  want: deny
  messages:
  - '[aks-limits] spec.resources[0].spec.scaleSetPriority: found "Spot", but AKS requires regular VMs in a System pool; keep a Spot pool in User mode'

- name: A new cluster's service range is one that AKS reserves
  given: [classic]
  create: Cluster/demo
  set:
    spec.clusterNetwork.services.cidrBlocks: [172.30.0.0/16]
  want: deny
  messages:
  - '[aks-limits] spec.clusterNetwork.services.cidrBlocks[0]: found "172.30.0.0/16", but AKS requires a range outside its reserved 169.254.0.0/16, 172.30.0.0/16, 172.31.0.0/16 and 192.0.2.0/24; choose another range'

- name: A System pool is kept for critical add-ons
  given: [classic]
  update: AzureManagedMachinePool/demo-sys
  set:
    spec.taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
  want: allow

- name: A patch lacks its closing brace
  given: [classic]
  update: AzureManagedMachinePool/demo-apps
  set:
    spec.asoManagedClustersAgentPoolPatches: ['{"spec": {"maxPods": 50}']
  want: deny
  messages:
  - '[aks-limits] spec.asoManagedClustersAgentPoolPatches[0]: the patch starts like JSON but is not JSON (unexpected end of JSON input), so CAPZ stops reconciling; write an object in JSON or YAML, such as {"spec": {...}}, or remove the patch'
