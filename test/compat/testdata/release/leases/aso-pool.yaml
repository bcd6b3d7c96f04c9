metadata:
  annotations:
    capz-guard/cluster: lease-aso-pool/demo
    capz-guard/removals: '{"version":1,"removals":[{"group":"infrastructure.cluster.x-k8s.io","kind":"AzureASOManagedMachinePool","name":"demo-pool0","uid":"$UID","resourceVersion":"$VERSION","removes":["AzureASOManagedMachinePool/demo-pool0"],"expires":"$TIME"}]}'
  labels:
    capz-guard/reservations: "true"
  name: capz-guard-c50f76a765367e56812fa45e6323d32d
  namespace: capz-guard-system
spec:
  leaseDurationSeconds: 75
  renewTime: "$TIME"
