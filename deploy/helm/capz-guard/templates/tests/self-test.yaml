{{- $release := include "capz-guard.fullname" . }}
{{- $name := printf "%s-self-test" $release }}
{{- $labels := include "capz-guard.labelsWith" (list . (dict "app.kubernetes.io/component" "self-test")) | nindent 4 }}
{{- $hook := and .Values.selfTest.afterInstall .Values.webhooks.enabled | ternary "test,post-install,post-upgrade" "test" }}
{{- /* The permissions last only as long as the test. A pod that failed stays, for its log. */}}
{{- $annotations := dict "helm.sh/hook" $hook "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $before := merge (dict "helm.sh/hook-weight" "-1") $annotations | toYaml | nindent 4 }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels }}
  annotations: {{- $before }}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels: {{- $labels }}
  annotations: {{- $before }}
rules:
  {{- if eq $kind "Role" }}
  # The test's dry-run create needs the same permission as a real create.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [create]
  {{- else }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [{{ $release }}]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels: {{- $labels }}
  annotations: {{- $before }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels }}
  annotations:
    {{- toYaml $annotations | nindent 4 }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ $name }}
  {{- include "capz-guard.podSettings" . | nindent 2 }}
  containers:
    - name: self-test
      image: {{ include "capz-guard.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - self-test
        - --namespace={{ .Release.Namespace }}
        - --webhook-configuration={{ $release }}
        - --timeout={{ .Values.selfTest.timeoutSeconds }}s
      terminationMessagePolicy: FallbackToLogsOnError
      resources:
        requests:
          cpu: 10m
          memory: 32Mi
        limits:
          memory: 128Mi
      {{- with .Values.securityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
