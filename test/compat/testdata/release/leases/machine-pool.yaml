metadata:
  annotations:
    capz-guard/cluster: lease-machine-pool/demo
    capz-guard/removals: '{"version":1,"removals":[{"group":"cluster.x-k8s.io","kind":"MachinePool","name":"demo-pool0","uid":"$UID","resourceVersion":"$VERSION","removes":["AzureManagedMachinePool/demo-pool0"],"expires":"$TIME"}]}'
  labels:
    capz-guard/reservations: "true"
  name: capz-guard-ef7c6d4e1290e24d94297ba2b92d6c9e
  namespace: capz-guard-system
spec:
  leaseDurationSeconds: 75
  renewTime: "$TIME"
