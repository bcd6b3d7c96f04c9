{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "capz-guard.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "capz-guard.labels" . | nindent 4 }}
spec:
  # These settings let a drain evict a sole replica, and any replica that is not ready.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "capz-guard.podSelector" . | nindent 6 }}
{{- end }}
