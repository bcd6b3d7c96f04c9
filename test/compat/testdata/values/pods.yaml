global: {anything: true}
image: {repository: registry.example.com/guard, tag: v9, pullPolicy: Always}
imagePullSecrets: [{name: pull}]
replicaCount: 3
server:
  webhookPort: 10250
  metricsPort: 18080
  healthPort: 18081
  shutdownDelaySeconds: 40
  reservationTTL: 2m
  logLevel: debug
  extraArgs: [--zap-encoder=console]
resources:
  requests: {cpu: 100m}
  limits: {memory: 1Gi}
  claims: [{name: claim}]
priorityClassName: high
hostNetwork: true
nodeSelector: {pool: system}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host}]}}
topologySpreadConstraints: [{topologyKey: rack, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
podLabels: {pod-label: a}
podAnnotations: {pod-annotation: b}
podSecurityContext: {runAsNonRoot: false, runAsUser: 1000, runAsGroup: 1001, seccompProfile: {type: Unconfined}}
securityContext: {allowPrivilegeEscalation: true, readOnlyRootFilesystem: false, capabilities: {drop: [NET_RAW]}}
selfTest: {afterInstall: true, timeoutSeconds: 30}
