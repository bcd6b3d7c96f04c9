metadata:
  annotations:
    capz-guard/cluster: lease-pool/demo
    capz-guard/removals: '{"version":1,"removals":[{"group":"infrastructure.cluster.x-k8s.io","kind":"AzureManagedMachinePool","name":"demo-pool0","uid":"$UID","resourceVersion":"$VERSION","removes":["AzureManagedMachinePool/demo-pool0"],"expires":"$TIME"}]}'
  labels:
    capz-guard/reservations: "true"
  name: capz-guard-f9c608017791c40f0aab42b0189df1c4
  namespace: capz-guard-system
spec:
  leaseDurationSeconds: 75
  renewTime: "$TIME"
