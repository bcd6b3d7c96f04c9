- name: CAPZ refuses the change whether or not the pool has nodes
  given: [classic]
  with:
    AzureManagedMachinePool/demo-apps: {status: null}
  update: AzureManagedMachinePool/demo-apps
  set: {spec.maxPods: 60, spec.osType: Windows}
  want: deny
  messages:
  - '[immutable-fields] spec.osType: "Linux" would become "Windows", and CAPZ refuses any change to it after creation; put the old value back, or create a new pool with the new value and delete this one'
  - '[immutable-fields] spec.maxPods: 60 would be added, and CAPZ refuses any change to it after creation; leave it out, or create a new pool with the new value and delete this one'

- name: The controller fills in the subnet
  given: [classic]
  update: AzureManagedMachinePool/demo-apps
  set: {spec.subnetName: demo}
  want: allow

- name: A downgrade
  given: [classic]
  update: AzureManagedControlPlane/demo
  set: {spec.version: v1.32.9}
  want: deny
  messages:
  - '[immutable-fields] spec.version: "v1.32.9" is a downgrade, and CAPZ refuses anything below "v1.33.2"; use that version or a later one, written like v1.33.2'

- name: A pool that Azure never created is corrected
  given: [aso]
  with:
    AzureASOManagedMachinePool/demo-apps: {status: null}
  update: AzureASOManagedMachinePool/demo-apps
  set:
    spec.resources[0].spec.azureName: work
  want: warn
  messages:
  - '[immutable-fields] spec.resources[0].spec.azureName: "apps" would become "work", and ASO refuses that once the Azure resource exists; go ahead if Azure has not created the resource; otherwise put the old value back, or create a new pool with the new value and delete this one'

- name: Provider IDs show that the pool exists
  given: [aso]
  with:
    AzureASOManagedMachinePool/demo-apps: {status: null, spec.providerIDList: ["azure:///0"]}
  update: AzureASOManagedMachinePool/demo-apps
  set:
    spec.resources[0].spec.azureName: work
  want: deny
  messages:
  - '[immutable-fields] spec.resources[0].spec.azureName: "apps" would become "work", and ASO refuses that once the Azure resource exists; put the old value back, or...'

- name: The resource group of a running cluster is moved
  given: [aso]
  update: AzureASOManagedCluster/demo
  set:
    spec.resources[0].spec.location: northeurope
  want: deny
  messages:
  - '[immutable-fields] spec.resources[0].spec.location: "westeurope" would become "northeurope", and Azure refuses that after creation; put the old value back, or...'

- name: The resource group of a cluster that never ran is moved
  given: [aso]
  with:
    AzureASOManagedControlPlane/demo: {status: null}
  update: AzureASOManagedCluster/demo
  set:
    spec.resources[0].spec.location: northeurope
  want: warn
  messages:
  - '[immutable-fields] spec.resources[0].spec.location: "westeurope" would become "northeurope", and Azure refuses that after creation; go ahead if Azure has not...'

- name: A topology's dry run is left to the real request
  given: [aso]
  update: AzureASOManagedControlPlane/demo
  dryRun: true
  set:
    metadata.annotations[topology.cluster.x-k8s.io/dry-run]: ""
    spec.resources[0].spec.location: northeurope
  want: allow

- name: Any other dry run is judged
  given: [aso]
  update: AzureASOManagedControlPlane/demo
  dryRun: true
  set:
    spec.resources[0].spec.location: northeurope
  want: deny
  messages:
  - '[immutable-fields] spec.resources[0].spec.location: "westeurope" would become "northeurope", and Azure refuses that after creation; put the old value back, or...'

- name: A template of the ASO API has no state in Azure
  with:
    AzureASOManagedControlPlaneTemplate/class:
      spec.template.spec.resources:
      - {apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedCluster, metadata: {name: a}, spec: {location: westeurope}}
  update: AzureASOManagedControlPlaneTemplate/class
  set:
    spec.template.spec.resources[0].spec.location: northeurope
  want: allow

- name: An extra row guards a kind of another project
  settings:
    extraRows: [{group: example.com, kind: Widget, path: spec.size, rule: once}]
  with:
    Widget.example.com/first: {spec.size: 1}
  update: Widget.example.com/first
  set: {spec.size: 2}
  want: deny
  messages:
  - '[immutable-fields] spec.size: 1 would become 2, and the setting extraRows refuses any change to it once it is set; put the old value back, or create a new Widget with the new value'

- name: An extra row joins the built-in ones
  given: [classic]
  settings:
    extraRows: [{group: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, path: spec.scaleDownMode, rule: fixed}]
  update: AzureManagedMachinePool/demo-apps
  set: {spec.scaleDownMode: Deallocate, spec.sku: Standard_D8s_v5}
  want: deny
  messages:
  - '[immutable-fields] spec.sku: "Standard_D4s_v5" would become "Standard_D8s_v5", and CAPZ refuses any change to it after creation...'
  - '[immutable-fields] spec.scaleDownMode: "Delete" would become "Deallocate", and the setting extraRows refuses any change to it after creation...'

- name: An extra row compares after defaults
  given: [classic]
  settings:
    extraRows: [{group: infrastructure.cluster.x-k8s.io, kind: AzureManagedMachinePool, path: spec.scaleDownMode, rule: fixed}]
  update: AzureManagedMachinePool/demo-apps
  set: {spec.scaleDownMode: null}
  want: allow
