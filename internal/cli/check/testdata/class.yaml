# A ClusterClass with a System class, a User class, and one that a patch makes System.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: aks}
spec:
  controlPlane:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedControlPlaneTemplate, name: aks}
  workers:
    machinePools:
    - class: system
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: system}
    - class: user
      infrastructure:
        templateRef: &user {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureManagedMachinePoolTemplate, name: user}
    - class: patched
      infrastructure:
        templateRef: *user
  patches:
  - name: mode
    definitions:
    - selector:
        kind: AzureManagedMachinePoolTemplate
        matchResources: {machinePoolClass: {names: [patched]}}
      jsonPatches:
      - {op: replace, path: /spec/template/spec/mode, value: System}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlaneTemplate
metadata: {name: aks}
spec: {template: {spec: {location: westeurope, version: v1.33.2}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata: {name: system}
spec: {template: {spec: {name: sys, mode: System, sku: Standard_D4s_v5}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePoolTemplate
metadata: {name: user}
spec: {template: {spec: {name: apps, mode: User, sku: Standard_D4s_v5}}}
