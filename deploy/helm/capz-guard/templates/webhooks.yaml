{{- if .Values.webhooks.enabled }}
{{- $annotations := .Values.webhooks.annotations | default dict | deepCopy }}
{{- if .Values.webhooks.disableAdmissionsEnforcer }}
{{- $_ := set $annotations "admissions.enforcer/disabled" "true" }}
{{- end }}
{{- if not .Values.certificates.caBundle }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "capz-guard.fullname" .)) }}
{{- end }}
{{- $generated := .Files.Get "generated/registration.yaml" | fromYaml }}
{{- $_ := required "generated/registration.yaml is not of this chart's version; write it again with `rules --registration`" $generated.configured }}
{{- $rules := include "capz-guard.rules" (dict "generated" $generated "config" (.Values.config | default dict)) | fromJsonArray }}
{{- $routes := include "capz-guard.entries" (dict "generated" $generated "rules" $rules) | fromJson }}
{{- range $route, $kind := dict "mutate" "MutatingWebhookConfiguration" "validate" "ValidatingWebhookConfiguration" }}
{{- $clientConfig := include "capz-guard.clientConfig" (dict "root" $ "route" $route) | nindent 6 }}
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
  {{- /*
  The server runs every rule on each request, whichever entry sent it, so no request may match two.
  The entries that fail closed come first, and each leaves out the conditions of those before it.
  */}}
  {{- $earlier := dict }}
  {{- $needed := list }}
  {{- range $policy, $entries := get $routes $route | default dict }}
  {{- range $name, $resources := $entries }}
  {{- if gt (len $resources) 64 }}
  {{- fail (printf "config: the entry %s would cover %d resources, and the API server allows it 64 match conditions" $name (len $resources)) }}
  {{- end }}
  {{- $needed = append $needed (printf "%s.%s.capz-guard" $name $route) }}
  - name: {{ last $needed }}
    failurePolicy: {{ $policy }}
    admissionReviewVersions: [v1]
    matchPolicy: Equivalent
    timeoutSeconds: {{ $.Values.webhooks.timeoutSeconds }}
    sideEffects: NoneOnDryRun
    {{- if eq $route "mutate" }}
    reinvocationPolicy: IfNeeded
    {{- end }}
    clientConfig: {{- $clientConfig }}
    {{- $namespaces := $.Values.webhooks.namespaceExpressions | default list }}
    {{- if include "capz-guard.isCore" (keys $resources | first) }}
    {{- $namespaces = prepend $namespaces (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list $.Release.Namespace)) }}
    {{- end }}
    {{- with $namespaces }}
    namespaceSelector:
      matchExpressions:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    rules:
      {{- range $resource, $conditions := $resources }}
      {{- $parts := splitList "/" $resource }}
      {{- $known := get $generated.resources (slice $parts 0 2 | join "/") | default (dict "versions" (list "*") "scope" "*") }}
      - apiGroups: [{{ first $parts | quote }}]
        apiVersions: {{ toJson $known.versions }}
        resources: [{{ rest $parts | join "/" | quote }}]
        operations: {{ values $conditions | uniq | sortAlpha | toJson }}
        scope: {{ quote $known.scope }}
      {{- end }}
    matchConditions:
      {{- range $resource, $conditions := $resources }}
      {{- $parts := split "/" $resource }}
      {{- $excluded := dict }}
      {{- range $condition, $operation := get $earlier $resource | default dict }}
      {{- if has $operation (values $conditions) }}{{ $_ = set $excluded $condition $operation }}{{ end }}
      {{- end }}
      - name: {{ $parts._0 | default "core" }}/{{ splitList "/" $resource | rest | join "." }}
        expression: |-
          request.resource.resource != {{ quote $parts._1 }} || request.resource.group != {{ quote $parts._0 }} || request.?subResource.orValue("") != {{ $parts._2 | default "" | quote }} ||
          {{- include "capz-guard.anyOf" $conditions | nindent 10 }}
          {{- with $excluded }} && !{{ include "capz-guard.anyOf" . | indent 10 | trim }}{{ end }}
      {{- end }}
  {{- $_ = merge $earlier (deepCopy $resources) }}
  {{- end }}
  {{- end }}
  {{- /*
  Server-side apply cannot remove an entry once cert-manager's injector owns its caBundle, and fails on
  what is left of it. So an installed entry that is no longer needed stays, with no rules.
  */}}
  {{- range (lookup "admissionregistration.k8s.io/v1" $kind "" (include "capz-guard.fullname" $)).webhooks }}
  {{- if not (has .name $needed) }}
  - name: {{ .name }}
    failurePolicy: Ignore
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    clientConfig: {{- $clientConfig }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
