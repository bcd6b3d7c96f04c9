# A ClusterClass for AKS in the classic API, and a cluster with one System pool and one User pool.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedClusterTemplate, name: "${CLUSTER_CLASS_NAME}"}
  controlPlane:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlaneTemplate, name: "${CLUSTER_CLASS_NAME}"}
  workers:
    machinePools:
      - class: system
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: "${CLUSTER_CLASS_NAME}"}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: "${CLUSTER_CLASS_NAME}-system"}
      - class: user
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: "${CLUSTER_CLASS_NAME}"}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: "${CLUSTER_CLASS_NAME}-user"}
  variables:
    - {name: location, required: true, schema: {openAPIV3Schema: {type: string, default: "${AZURE_LOCATION}"}}}
    - {name: vmSize, required: true, schema: {openAPIV3Schema: {type: string, default: "${AZURE_NODE_MACHINE_TYPE}"}}}
    - {name: mode, required: false, schema: {openAPIV3Schema: {type: string, enum: [System, User]}}}
    - {name: maxPods, required: false, schema: {openAPIV3Schema: {type: integer}}}
  patches:
    - name: control-plane
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureManagedControlPlaneTemplate
            matchResources: {controlPlane: true}
          jsonPatches:
            - {op: add, path: /spec/template/spec/resourceGroupName, valueFrom: {variable: builtin.cluster.name}}
            - {op: add, path: /spec/template/spec/location, valueFrom: {variable: location}}
    - name: pools
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [system, user]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/name, valueFrom: {variable: builtin.machinePool.topologyName}}
            - {op: add, path: /spec/template/spec/sku, valueFrom: {variable: vmSize}}
    - name: mode
      enabledIf: "{{ if .mode }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [system, user]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/mode, valueFrom: {variable: mode}}
    - name: max-pods
      enabledIf: "{{ if .maxPods }}true{{ end }}"
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
            kind: AzureManagedMachinePoolTemplate
            matchResources: {machinePoolClass: {names: [system, user]}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/maxPods, valueFrom: {variable: maxPods}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: ${CLUSTER_IDENTITY_NAME}
  labels: {clusterctl.cluster.x-k8s.io/move-hierarchy: ""}
spec:
  type: WorkloadIdentity
  tenantID: ${AZURE_TENANT_ID}
  clientID: ${AZURE_CLIENT_ID_USER_ASSIGNED_IDENTITY}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedClusterTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  template:
    spec: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlaneTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}"}
spec:
  template:
    spec:
      # Cluster API replaces the version, and a patch replaces the group and the location.
      version: v1.33.2
      resourceGroupName: ${CLUSTER_CLASS_NAME}
      location: ${AZURE_LOCATION}
      subscriptionID: ${AZURE_SUBSCRIPTION_ID}
      identityRef: {kind: AzureClusterIdentity, name: "${CLUSTER_IDENTITY_NAME}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}-system"}
spec:
  template:
    spec: {name: system, mode: System, sku: "${AZURE_NODE_MACHINE_TYPE}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata: {name: "${CLUSTER_CLASS_NAME}-user"}
spec:
  template:
    spec: {name: user, mode: User, sku: "${AZURE_NODE_MACHINE_TYPE}"}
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
