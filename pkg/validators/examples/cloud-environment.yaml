- name: A cloud's name is misspelled
  given: [classic]
  create: AzureManagedControlPlane/demo
  set:
    spec.azureEnvironment: AzureUSGovernment
  want: deny
  messages:
  - '[cloud-environment] spec.azureEnvironment: "AzureUSGovernment" is not a cloud that CAPZ knows, so it can never create the cluster; use "AzureUSGovernmentCloud", or another of AzurePublicCloud, AzureUSGovernmentCloud, AzureChinaCloud, AzureGermanCloud'

- name: ASO is set up for the public cloud only
  given: [classic]
  create: AzureManagedControlPlane/demo
  set:
    spec.azureEnvironment: AzureChinaCloud
  want: warn
  messages:
  - "[cloud-environment] spec.azureEnvironment: ASO is not set up for AzureChinaCloud, so it will not find the subscription; set AZURE_RESOURCE_MANAGER_ENDPOINT, AZURE_RESOURCE_MANAGER_AUDIENCE and AZURE_AUTHORITY_HOST in aso-controller-settings, or turn on aso-cloud and ASO's ALLOW_MULTI_ENV_MANAGEMENT, then add the cloud to rules.cloud-environment.asoClouds"

- name: ASO is set up for that cloud too
  given: [classic]
  settings:
    asoClouds: [AzurePublicCloud, AzureChinaCloud]
  create: AzureManagedControlPlane/demo
  set:
    spec.azureEnvironment: AzureChinaCloud
  want: allow
