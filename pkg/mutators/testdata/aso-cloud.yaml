- name: a Secret with no data, whose owner has another name
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
  edits:
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNoaW5hY2xvdWRhcGkuY24="
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUuY2hpbmFjbG91ZGFwaS5jbi8="
    data.AZURE_AUTHORITY_HOST: "aHR0cHM6Ly9sb2dpbi5jaGluYWNsb3VkYXBpLmNuLw=="

- name: the German cloud
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureGermanCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
  edits:
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50Lm1pY3Jvc29mdGF6dXJlLmRlLw=="
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50Lm1pY3Jvc29mdGF6dXJlLmRlLw=="
    data.AZURE_AUTHORITY_HOST: aHR0cHM6Ly9sb2dpbi5taWNyb3NvZnRvbmxpbmUuZGUv

- name: CAPZ writes it again without the keys
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
    Secret/demo-aso-secret:
      metadata.labels.demo: owned
      metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
      data.A: "YQ=="
      data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNoaW5hY2xvdWRhcGkuY24="
      data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUuY2hpbmFjbG91ZGFwaS5jbi8="
      data.AZURE_AUTHORITY_HOST: "aHR0cHM6Ly9sb2dpbi5jaGluYWNsb3VkYXBpLmNuLw=="
  update: Secret/demo-aso-secret
  set:
    data: {A: "YQ=="}
  edits:
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNoaW5hY2xvdWRhcGkuY24="
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUuY2hpbmFjbG91ZGFwaS5jbi8="
    data.AZURE_AUTHORITY_HOST: "aHR0cHM6Ly9sb2dpbi5jaGluYWNsb3VkYXBpLmNuLw=="

- name: an existing Secret is touched
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
    Secret/demo-aso-secret:
      metadata.labels.demo: owned
      metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
  update: Secret/demo-aso-secret
  set:
    metadata.annotations.touched: "1"
  edits:
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNoaW5hY2xvdWRhcGkuY24="
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUuY2hpbmFjbG91ZGFwaS5jbi8="
    data.AZURE_AUTHORITY_HOST: "aHR0cHM6Ly9sb2dpbi5jaGluYWNsb3VkYXBpLmNuLw=="

- name: a move brings the keys along
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNoaW5hY2xvdWRhcGkuY24="
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUuY2hpbmFjbG91ZGFwaS5jbi8="
    data.AZURE_AUTHORITY_HOST: "aHR0cHM6Ly9sb2dpbi5jaGluYWNsb3VkYXBpLmNuLw=="

- name: a teardown still needs the keys
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
      metadata.deletionTimestamp: "2026-01-01T00:00:00Z"
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
  edits:
    data.AZURE_RESOURCE_MANAGER_ENDPOINT: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNoaW5hY2xvdWRhcGkuY24="
    data.AZURE_RESOURCE_MANAGER_AUDIENCE: "aHR0cHM6Ly9tYW5hZ2VtZW50LmNvcmUuY2hpbmFjbG91ZGFwaS5jbi8="
    data.AZURE_AUTHORITY_HOST: "aHR0cHM6Ly9sb2dpbi5jaGluYWNsb3VkYXBpLmNuLw=="

- name: the owner is missing
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]

- name: the public cloud by name
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzurePublicCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]

- name: an unknown cloud
  with:
    AzureCluster/infra:
      spec.azureEnvironment: Mars
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]

- name: a user's own Secret
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: shared
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]

- name: another name
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
  create: Secret/demo
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]

- name: an owner of another group
  with:
    AzureCluster/infra:
      spec.azureEnvironment: AzureChinaCloud
  create: Secret/demo-aso-secret
  set:
    metadata.labels.demo: owned
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: infra}]
    metadata.ownerReferences[0].apiVersion: example.com/v1
