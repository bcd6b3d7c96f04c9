{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "capz-guard.fullname" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labelsWith" (list $ .labels) | nindent 4 }}
spec:
  # The job is capz-guard, whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "capz-guard.selectorLabels" $ | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      path: /metrics
      # Keeps a denial's namespace label, which the pod's own would otherwise replace.
      honorLabels: true
      {{- with .interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
{{- end }}
