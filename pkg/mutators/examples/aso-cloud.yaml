- name: CAPZ writes the Secret of a cluster in the US Government cloud
  given: [classic]
  with:
    AzureManagedControlPlane/demo:
      spec.azureEnvironment: AzureUSGovernmentCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels: {demo: owned}
    metadata.ownerReferences:
    - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane, name: demo, controller: true}
    data: {AUTH_MODE: d29ya2xvYWRpZGVudGl0eQ==}
  edits:
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: aHR0cHM6Ly9tYW5hZ2VtZW50LnVzZ292Y2xvdWRhcGkubmV0
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUudXNnb3ZjbG91ZGFwaS5uZXQv
    data.AZURE_AUTHORITY_HOST: aHR0cHM6Ly9sb2dpbi5taWNyb3NvZnRvbmxpbmUudXMv

- name: The Secret of a cluster in the public cloud is left alone
  given: [classic]
  create: Secret/demo-aso-secret
  set:
    metadata.labels: {demo: owned}
    metadata.ownerReferences:
    - {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlane, name: demo, controller: true}
    data: {AUTH_MODE: d29ya2xvYWRpZGVudGl0eQ==}
