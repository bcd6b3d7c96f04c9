metadata:
  annotations:
    capz-guard/cluster: lease-topology/demo
    capz-guard/removals: '{"version":1,"removals":[{"group":"cluster.x-k8s.io","kind":"Cluster","name":"demo","uid":"$UID","resourceVersion":"$VERSION","removes":["topology/pool0"],"expires":"$TIME"}]}'
  labels:
    capz-guard/reservations: "true"
  name: capz-guard-280f950cc6939c7950c5388ffc2ebd90
  namespace: capz-guard-system
spec:
  leaseDurationSeconds: 75
  renewTime: "$TIME"
