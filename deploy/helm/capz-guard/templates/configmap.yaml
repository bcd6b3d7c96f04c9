apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "capz-guard.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labels" . | nindent 4 }}
data:
  config.yaml: |
    apiVersion: capz-guard/v1
    kind: Config
    {{- with .Values.config }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
