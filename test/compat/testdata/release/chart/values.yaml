affinity: {}
certificates:
  caBundle: ""
  caDuration: 87600h
  clientCAConfigMap: ""
  duration: 720h
  existingSecret: ""
  issuerRef: {}
commonLabels: {}
config: {}
fullnameOverride: ""
hostNetwork: false
image:
  digest: ""
  pullPolicy: IfNotPresent
  repository: capz-guard
  tag: ""
imagePullSecrets: []
monitoring:
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"
  prometheusRule:
    enabled: false
    labels: {}
  serviceMonitor:
    enabled: false
    interval: ""
    labels: {}
nameOverride: ""
networkPolicy:
  egress:
  - ports:
    - port: 443
      protocol: TCP
    - port: 6443
      protocol: TCP
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
  enabled: false
  metricsFrom: []
  webhookFrom: []
nodeSelector:
  kubernetes.io/os: linux
podAnnotations: {}
podDisruptionBudget:
  enabled: true
podLabels: {}
podSecurityContext:
  runAsGroup: 65532
  runAsNonRoot: true
  runAsUser: 65532
  seccompProfile:
    type: RuntimeDefault
priorityClassName: system-cluster-critical
replicaCount: 2
resources:
  limits:
    memory: 256Mi
  requests:
    cpu: 50m
    memory: 128Mi
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop:
    - ALL
  readOnlyRootFilesystem: true
selfTest:
  afterInstall: false
  timeoutSeconds: 120
server:
  extraArgs: []
  healthPort: 8081
  logLevel: info
  metricsPort: 8080
  reservationTTL: 75s
  shutdownDelaySeconds: 15
  webhookPort: 9443
tolerations: []
topologySpreadConstraints:
- matchLabelKeys:
  - pod-template-hash
  maxSkew: 1
  topologyKey: kubernetes.io/hostname
  whenUnsatisfiable: ScheduleAnyway
- matchLabelKeys:
  - pod-template-hash
  maxSkew: 1
  topologyKey: topology.kubernetes.io/zone
  whenUnsatisfiable: ScheduleAnyway
webhooks:
  annotations: {}
  disableAdmissionsEnforcer: true
  enabled: true
  namespaceExpressions: []
  timeoutSeconds: 5
