- name: A pool is given a larger VM size
  given: [classic]
  update: AzureManagedMachinePool/demo-apps
  set:
    spec.sku: Standard_D8s_v5
  want: deny
  messages:
  - '[immutable-fields] spec.sku: "Standard_D4s_v5" would become "Standard_D8s_v5", and CAPZ refuses any change to it after creation; put the old value back, or create a new pool with the new value and delete this one'

- name: A running cluster of the ASO API is moved to another region
  given: [aso]
  update: AzureASOManagedControlPlane/demo
  set:
    spec.resources[0].spec.location: northeurope
  want: deny
  messages:
  - '[immutable-fields] spec.resources[0].spec.location: "westeurope" would become "northeurope", and Azure refuses that after creation; put the old value back, or create a new cluster with the new value and move the workloads to it (if this undoes an edit that was refused, override this rule)'

- name: A pool of the ASO API is resized in place
  given: [aso]
  update: AzureASOManagedMachinePool/demo-apps
  set:
    spec.resources[0].spec.vmSize: Standard_D8s_v5
  want: warn
  messages:
  - '[immutable-fields] spec.resources[0].spec.vmSize: "Standard_D4s_v5" would become "Standard_D8s_v5", and Azure allows that only in preview; if the change is refused, put the old value back, then create a new pool with the new value and delete this one'

- name: Spelling out a default changes nothing
  given: [classic]
  update: AzureManagedControlPlane/demo
  set:
    spec.dnsPrefix: demo
    spec.networkPlugin: azure
  want: allow

- name: A running cluster's service range is replaced
  given: [classic]
  with:
    Cluster/demo:
      spec.clusterNetwork.services.cidrBlocks: [192.168.0.0/16]
  update: Cluster/demo
  set:
    spec.clusterNetwork.services.cidrBlocks: [172.20.0.0/16]
  want: warn
  messages:
  - '[immutable-fields] spec.clusterNetwork.services.cidrBlocks[0]: networkProfile.serviceCidr "192.168.0.0/16" would become "172.20.0.0/16", and Azure is not known to allow that after creation; if the change is refused, put the old value back, then create a new cluster with the new value and move the workloads to it'
