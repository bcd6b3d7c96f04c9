# The cluster of aso.yaml, made from a ClusterClass. A pool's name in Azure is that of its entry.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: aks}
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
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePoolTemplate, name: system}
    - class: user
      bootstrap: *bootstrap
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePoolTemplate, name: user}
  variables:
  - {name: region, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: pool, required: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true, default: {}}}}
  patches:
  - name: cluster
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedClusterTemplate, matchResources: {infrastructureCluster: true}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/metadata, valueFrom: {template: 'name: {{ .builtin.cluster.name }}-rg'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/location, valueFrom: {variable: region}}
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedControlPlaneTemplate, matchResources: {controlPlane: true}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/metadata, valueFrom: {template: 'name: {{ .builtin.cluster.name }}'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/owner, valueFrom: {template: 'name: {{ .builtin.cluster.name }}-rg'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/dnsPrefix, valueFrom: {variable: builtin.cluster.name}}
      - {op: add, path: /spec/template/spec/resources/0/spec/location, valueFrom: {variable: region}}
  - name: pools
    definitions:
    - selector: &pools {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedMachinePoolTemplate, matchResources: {machinePoolClass: {names: ["*"]}}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/metadata, valueFrom: {template: 'name: {{ .builtin.cluster.name }}-{{ .builtin.machinePool.topologyName }}'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/owner, valueFrom: {template: 'name: {{ .builtin.cluster.name }}'}}
      - {op: add, path: /spec/template/spec/resources/0/spec/azureName, valueFrom: {template: '{{ .pool.name | default .builtin.machinePool.topologyName }}'}}
  - name: mode
    enabledIf: '{{ hasKey .pool "mode" }}'
    definitions:
    - selector: *pools
      jsonPatches:
      - {op: add, path: /spec/template/spec/resources/0/spec/mode, valueFrom: {variable: pool.mode}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedClusterTemplate
metadata: {name: aks}
spec:
  template:
    spec:
      resources:
      - {apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, spec: {}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlaneTemplate
metadata: {name: aks}
spec:
  template:
    spec:
      resources:
      - apiVersion: containerservice.azure.com/v1api20240901
        kind: ManagedCluster
        spec: {identity: {type: SystemAssigned}, networkProfile: {networkPlugin: azure}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePoolTemplate
metadata: {name: system}
spec:
  template:
    spec:
      resources:
      - {apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedClustersAgentPool, spec: {mode: System, vmSize: Standard_D4s_v5}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePoolTemplate
metadata: {name: user}
spec:
  template:
    spec:
      resources:
      - {apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedClustersAgentPool, spec: {mode: User, vmSize: Standard_D4s_v5}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedControlPlane, name: demo}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedCluster, name: demo}
  topology:
    classRef: {name: aks}
    version: v1.33.2
    variables: [{name: region, value: westeurope}]
    workers:
      machinePools:
      - {name: sys, class: system, replicas: 3}
      - {name: apps, class: user, replicas: 3}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedCluster
metadata:
  name: demo
  labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: ""}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  resources:
  - apiVersion: resources.azure.com/v1api20200601
    kind: ResourceGroup
    metadata: {name: demo-rg}
    spec: {location: westeurope}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlane
metadata:
  name: demo
  labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: ""}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
  finalizers: [azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io]
spec:
  version: v1.33.2
  resources:
  - apiVersion: containerservice.azure.com/v1api20240901
    kind: ManagedCluster
    metadata: {name: demo}
    spec:
      owner: {name: demo-rg}
      location: westeurope
      dnsPrefix: demo
      identity: {type: SystemAssigned}
      networkProfile: {networkPlugin: azure}
status: {ready: true, version: v1.33.2}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: demo-sys
  labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/pool-name: sys}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
  finalizers: [machinepool.cluster.x-k8s.io]
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      clusterName: demo
      version: v1.33.2
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedMachinePool, name: demo-sys}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: demo-sys
  labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/pool-name: sys}
  annotations: {cluster.x-k8s.io/cloned-from-name: system}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: demo-sys, uid: uid-machinepool-demo-sys}]
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  resources:
  - apiVersion: containerservice.azure.com/v1api20240901
    kind: ManagedClustersAgentPool
    metadata: {name: demo-sys}
    spec: {azureName: sys, owner: {name: demo}, mode: System, vmSize: Standard_D4s_v5}
status: {ready: true, replicas: 3}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: demo-apps
  labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/pool-name: apps}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: demo, uid: uid-cluster-demo}]
  finalizers: [machinepool.cluster.x-k8s.io]
spec:
  clusterName: demo
  replicas: 3
  template:
    spec:
      clusterName: demo
      version: v1.33.2
      bootstrap: {dataSecretName: ""}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedMachinePool, name: demo-apps}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedMachinePool
metadata:
  name: demo-apps
  labels: {cluster.x-k8s.io/cluster-name: demo, topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/pool-name: apps}
  annotations: {cluster.x-k8s.io/cloned-from-name: user}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, name: demo-apps, uid: uid-machinepool-demo-apps}]
  finalizers: [cluster.cluster.x-k8s.io]
spec:
  resources:
  - apiVersion: containerservice.azure.com/v1api20240901
    kind: ManagedClustersAgentPool
    metadata: {name: demo-apps}
    spec: {azureName: apps, owner: {name: demo}, mode: User, vmSize: Standard_D4s_v5}
status: {ready: true, replicas: 3}
