commonLabels: {common-label: a}
webhooks:
  timeoutSeconds: 9
  disableAdmissionsEnforcer: false
  namespaceExpressions: [{key: unguarded, operator: NotIn, values: ["yes"]}]
  annotations: {webhook-annotation: b}
certificates: {duration: 48h, caDuration: 960h, clientCAConfigMap: callers}
