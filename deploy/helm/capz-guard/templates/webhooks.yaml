{{- $annotations := .Values.webhooks.annotations | default dict | deepCopy }}
{{- if .Values.webhooks.disableAdmissionsEnforcer }}
{{- $_ := set $annotations "admissions.enforcer/disabled" "true" }}
{{- end }}
{{- if not .Values.certificates.caBundle }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "capz-guard.fullname" .)) }}
{{- end }}
{{- range $route, $kind := dict "mutate" "MutatingWebhookConfiguration" "validate" "ValidatingWebhookConfiguration" }}
{{- if $.Values.webhooks.enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "capz-guard.fullname" $ }}
  labels:
    {{- include "capz-guard.labels" $ | nindent 4 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
webhooks:
  {{- include "capz-guard.entries" (dict "root" $ "route" $route) | trim | default "[]" | nindent 2 }}
{{- end }}
{{- end }}
