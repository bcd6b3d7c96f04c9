certificates: {issuerRef: {name: company, kind: ClusterIssuer, group: issuers.example.com}}
fullnameOverride: full
webhooks: {enabled: false}
podDisruptionBudget: {enabled: false}
