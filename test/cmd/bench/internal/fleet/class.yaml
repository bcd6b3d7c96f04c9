# The ClusterClass of a fleet that has one. It makes the ASO API objects of objects.tmpl.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedClusterTemplate
metadata: {namespace: default, name: aks}
spec:
  template:
    spec:
      resources:
      - apiVersion: resources.azure.com/v1api20200601
        kind: ResourceGroup
        metadata: {annotations: {serviceoperator.azure.com/credential-from: aso-credentials}}
        spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlaneTemplate
metadata: {namespace: default, name: aks}
spec:
  template:
    spec:
      resources:
      - apiVersion: containerservice.azure.com/v1api20240901
        kind: ManagedCluster
        metadata: {annotations: {serviceoperator.azure.com/credential-from: aso-credentials}}
        spec: {identity: {type: SystemAssigned}, networkProfile: {networkPlugin: azure}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePoolTemplate
metadata: {namespace: default, name: aks}
spec:
  template:
    spec:
      resources:
      - apiVersion: containerservice.azure.com/v1api20240901
        kind: ManagedClustersAgentPool
        metadata: {annotations: {serviceoperator.azure.com/credential-from: aso-credentials}}
        spec:
          mode: User
          type: VirtualMachineScaleSets
          vmSize: Standard_D4s_v5
          osType: Linux
          osSKU: Ubuntu
          osDiskSizeGB: 128
          osDiskType: Managed
          availabilityZones: ["1", "2", "3"]
          enableAutoScaling: true
          minCount: 3
          scaleDownMode: Delete
          upgradeSettings: {maxSurge: 33%, drainTimeoutInMinutes: 30}
          nodeLabels: {team: platform, tier: system}
          tags: {env: prod, cost-centre: platform}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {namespace: default, name: aks}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedClusterTemplate, name: aks}
  controlPlane:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedControlPlaneTemplate, name: aks}
  workers:
    machinePools:
    - class: system
      bootstrap: &bootstrap
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: aks}
      infrastructure: &pool
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePoolTemplate, name: aks}
    - {class: user, bootstrap: *bootstrap, infrastructure: *pool}
  variables:
  - {name: location, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: maxCount, required: true, schema: {openAPIV3Schema: {type: integer}}}
  patches:
  - name: pools
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureASOManagedMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [system, user]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/spec/maxPods, value: 110}
      - {op: add, path: /spec/template/spec/resources/0/spec/tags/env, value: prod}
      - {op: add, path: /spec/template/spec/resources/0/spec/maxCount, valueFrom: {variable: maxCount}}
      - {op: add, path: /spec/template/spec/resources/0/metadata/name, valueFrom: {variable: builtin.machinePool.name}}
      - {op: add, path: /spec/template/spec/resources/0/spec/azureName, valueFrom: {template: '{{ .builtin.machinePool.topologyName | lower | trunc 12 }}'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/owner, valueFrom: {template: 'name: {{ .builtin.cluster.name }}'}}
      - op: add
        path: /spec/template/spec/resources/0/spec/vnetSubnetReference
        valueFrom:
          template: |
            {{- $name := .builtin.cluster.name }}
            armId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/{{ $name }}/providers/Microsoft.Network/virtualNetworks/{{ $name }}/subnets/nodes
  - name: system
    enabledIf: '{{ eq .builtin.machinePool.class "system" }}'
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureASOManagedMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [system, user]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/spec/mode, value: System}
  - name: cluster
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureASOManagedClusterTemplate
        matchResources: {infrastructureCluster: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/metadata/name, valueFrom: {variable: builtin.cluster.name}}
      - {op: add, path: /spec/template/spec/resources/0/spec/location, valueFrom: {variable: location}}
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureASOManagedControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/metadata/name, valueFrom: {variable: builtin.cluster.name}}
      - {op: add, path: /spec/template/spec/resources/0/spec/location, valueFrom: {variable: location}}
      - {op: add, path: /spec/template/spec/resources/0/spec/owner, valueFrom: {template: 'name: {{ .builtin.cluster.name }}'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/dnsPrefix, valueFrom: {template: '{{ .builtin.cluster.name }}-api'}}
