{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "capz-guard.fullname" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "capz-guard.podSelector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: {{ $.Values.server.webhookPort }}, protocol: TCP}
      {{- with .webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector:
            matchLabels:
              {{- include "capz-guard.selectorLabels" $ | nindent 14 }}
              app.kubernetes.io/component: self-test
      {{- end }}
    - ports:
        - {port: {{ $.Values.server.metricsPort }}, protocol: TCP}
      {{- with .metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with .egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
