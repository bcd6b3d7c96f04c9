{{- if .Values.monitoring.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "capz-guard.fullname" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labelsWith" (list . .Values.monitoring.dashboard.labels) | nindent 4 }}
data:
  capz-guard.json: |
    {{- .Files.Get "dashboards/capz-guard.json" | trim | nindent 4 }}
{{- end }}
