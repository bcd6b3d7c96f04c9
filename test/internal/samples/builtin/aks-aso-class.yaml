# A ClusterClass for AKS in the ASO API, and a cluster with one System pool and one User pool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedClusterTemplate, name: "${CLUSTER_CLASS_NAME}"}
  controlPlane:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedControlPlaneTemplate, name: "${CLUSTER_CLASS_NAME}"}
  workers:
    machinePools:
      - class: system
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: "${CLUSTER_CLASS_NAME}"}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePoolTemplate, name: "${CLUSTER_CLASS_NAME}-system"}
      - class: user
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: "${CLUSTER_CLASS_NAME}"}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePoolTemplate, name: "${CLUSTER_CLASS_NAME}-user"}
  variables:
    - {name: location, required: true, schema: {openAPIV3Schema: {type: string, default: "${AZURE_LOCATION}"}}}
    - {name: vmSize, required: true, schema: {openAPIV3Schema: {type: string, default: "${AZURE_NODE_MACHINE_TYPE}"}}}
    - {name: mode, required: false, schema: {openAPIV3Schema: {type: string, enum: [System, User]}}}
    - {name: maxPods, required: false, schema: {openAPIV3Schema: {type: integer}}}
  patches:
    - name: resource-group
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedClusterTemplate
            matchResources: {infrastructureCluster: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/resources/0/metadata/name, valueFrom: {variable: builtin.cluster.name}}
            - {op: add, path: /spec/template/spec/resources/0/spec/location, valueFrom: {variable: location}}
    - name: control-plane
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/resources/0/metadata/name, valueFrom: {variable: builtin.cluster.name}}
            - {op: add, path: /spec/template/spec/resources/0/spec/owner, valueFrom: {template: "name: {{ .builtin.cluster.name }}"}}
            - {op: add, path: /spec/template/spec/resources/0/spec/dnsPrefix, valueFrom: {template: "{{ .builtin.cluster.name }}-api"}}
            - {op: add, path: /spec/template/spec/resources/0/spec/location, valueFrom: {variable: location}}
    - name: pools
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [system, user]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/resources/0/metadata/name, valueFrom: {template: "{{ .builtin.cluster.name }}-{{ .builtin.machinePool.topologyName }}"}}
            - {op: add, path: /spec/template/spec/resources/0/spec/owner, valueFrom: {template: "name: {{ .builtin.cluster.name }}"}}
            - {op: add, path: /spec/template/spec/resources/0/spec/azureName, valueFrom: {variable: builtin.machinePool.topologyName}}
            - {op: add, path: /spec/template/spec/resources/0/spec/vmSize, valueFrom: {variable: vmSize}}
    - name: mode
      enabledIf: "{{ if .mode }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [system, user]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/resources/0/spec/mode, valueFrom: {variable: mode}}
    - name: max-pods
      enabledIf: "{{ if .maxPods }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureASOManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [system, user]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/resources/0/spec/maxPods, valueFrom: {variable: maxPods}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedClusterTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  template:
    spec:
      resources:
        - apiVersion: resources.azure.com/v1api20200601
          kind: ResourceGroup
          metadata:
            annotations: {serviceoperator.azure.com/credential-from: "${ASO_CREDENTIAL_SECRET_NAME}"}
          spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlaneTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  template:
    spec:
      resources:
        - apiVersion: containerservice.azure.com/v1api20240901
          kind: ManagedCluster
          metadata:
            annotations: {serviceoperator.azure.com/credential-from: "${ASO_CREDENTIAL_SECRET_NAME}"}
          spec: {identity: {type: SystemAssigned}, networkProfile: {networkPlugin: azure}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePoolTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}-system"}
spec:
  template:
    spec:
      resources:
        - apiVersion: containerservice.azure.com/v1api20240901
          kind: ManagedClustersAgentPool
          metadata:
            annotations: {serviceoperator.azure.com/credential-from: "${ASO_CREDENTIAL_SECRET_NAME}"}
          spec: {mode: System, type: VirtualMachineScaleSets}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePoolTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}-user"}
spec:
  template:
    spec:
      resources:
        - apiVersion: containerservice.azure.com/v1api20240901
          kind: ManagedClustersAgentPool
          metadata:
            annotations: {serviceoperator.azure.com/credential-from: "${ASO_CREDENTIAL_SECRET_NAME}"}
          spec: {mode: User, type: VirtualMachineScaleSets}
---
# Cluster API wants a bootstrap template for each pool class, though AKS uses none.
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  template:
    spec: {format: cloud-config}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: "${CLUSTER_NAME}"}
spec:
  topology:
    classRef: {name: "${CLUSTER_CLASS_NAME}"}
    version: ${KUBERNETES_VERSION}
    workers:
      machinePools:
        - name: sys
          class: system
          replicas: ${WORKER_MACHINE_COUNT:=2}
        - name: apps
          class: user
          replicas: ${WORKER_MACHINE_COUNT:=2}
