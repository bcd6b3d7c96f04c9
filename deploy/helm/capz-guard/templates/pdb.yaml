{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "capz-guard.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labels" . | nindent 4 }}
spec:
  # Neither a lone replica nor a broken one holds up a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "capz-guard.podSelector" . | nindent 6 }}
{{- end }}
