networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {name: monitoring}}}]
  egress: [{ports: [{port: 8443, protocol: TCP}]}]
monitoring:
  serviceMonitor: {enabled: true, labels: {monitor-label: a}, interval: 20s}
  prometheusRule: {enabled: true, labels: {rule-label: b}}
  dashboard: {enabled: true, labels: {grafana_dashboard: "2"}}
