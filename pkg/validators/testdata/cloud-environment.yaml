- name: no cloud
  create: AzureCluster/demo
  want: allow

- name: an empty cloud
  create: AzureCluster/demo
  set:
    spec.azureEnvironment: ""
  want: allow

- name: the public cloud
  create: AzureCluster/demo
  set:
    spec.azureEnvironment: AzurePublicCloud
  want: allow

- name: the wrong case
  create: AzureCluster/demo
  set:
    spec.azureEnvironment: azurepubliccloud
  want: deny
  messages:
  - '[cloud-environment] spec.azureEnvironment: "azurepubliccloud" is not a cloud that CAPZ knows, so it can never create the cluster...'

- name: a mistyped cloud
  create: AzureCluster/demo
  set:
    spec.azureEnvironment: 7
  want: deny
  messages:
  - '[cloud-environment] spec.azureEnvironment: 7 is not...'

- name: the public cloud where ASO is set up for another
  settings: {asoClouds: [AzureUSGovernmentCloud]}
  create: AzureCluster/demo
  want: warn
  messages:
  - '[cloud-environment] spec.azureEnvironment: ASO is not set up for AzurePublicCloud...'

- name: the default is spelled out
  settings: {asoClouds: [AzureUSGovernmentCloud]}
  with:
    AzureCluster/demo:
      spec.location: l
  update: AzureCluster/demo
  set:
    spec.azureEnvironment: AzurePublicCloud
  want: allow

- name: an old fault and another edit
  with:
    AzureCluster/demo:
      spec.azureEnvironment: Mars
  update: AzureCluster/demo
  set:
    spec.additionalTags.a: b
  want: allow

- name: AzureClusterTemplate with an unknown cloud
  create: AzureClusterTemplate/t
  set:
    spec.template.spec.azureEnvironment: Mars
  want: deny
  messages:
  - '[cloud-environment] spec.template.spec.azureEnvironment: "Mars" is not a cloud that CAPZ knows, so it can never create the cluster...'

- name: AzureClusterTemplate with the public cloud
  create: AzureClusterTemplate/t
  set:
    spec.template.spec.azureEnvironment: AzurePublicCloud
  want: allow

- name: AzureManagedControlPlaneTemplate with an unknown cloud
  create: AzureManagedControlPlaneTemplate/t
  set:
    spec.template.spec.azureEnvironment: Mars
  want: deny
  messages:
  - '[cloud-environment] spec.template.spec.azureEnvironment: "Mars" is not a cloud that CAPZ knows, so it can never create the cluster...'

- name: AzureManagedControlPlaneTemplate with the public cloud
  create: AzureManagedControlPlaneTemplate/t
  set:
    spec.template.spec.azureEnvironment: AzurePublicCloud
  want: allow
