{{/* Takes the claims of one entry on one resource. Returns CEL that holds if any of them does. */}}
{{- define "capz-guard.cel.claimed" -}}
{{- $fields := dict -}}
{{- range . -}}
  {{- $head := prepend (.guards | default list) (printf "request.operation == %q" .operation) | join " && " -}}
  {{- $_ := set $fields $head (concat (get $fields $head | default list) (.lookups | default list)) -}}
{{- end -}}
{{- $clauses := list -}}
{{- range $head, $lookups := $fields -}}
  {{- if $lookups }}{{ $head = printf "%s && %s" $head (include "capz-guard.cel.changed" $lookups) }}{{ end -}}
  {{- $clauses = append $clauses $head -}}
{{- end -}}
{{- printf "(\n  %s\n)" (join " ||\n  " $clauses) -}}
{{- end -}}

{{/*
Takes {root, route}. Returns the route's webhook entries as a YAML list.

The server runs every rule on each request, whichever entry sent it, so no request may
match two. The entries that fail closed come first, and each leaves out what those
before it match. An entry has one rule and one match condition for each resource.
*/}}
{{- define "capz-guard.entries" -}}
{{- $root := .root -}}
{{- $route := .route -}}

{{- /* Entry, then resource, to claims. */ -}}
{{- $closed := dict -}}
{{- $open := dict -}}
{{- range $rule := include "capz-guard.rules" $root | fromJsonArray -}}
  {{- range $target := eq $rule.route $route | ternary $rule.targets list -}}
    {{- range include "capz-guard.claims" (dict "rule" $rule "target" $target "config" ($root.Values.config | default dict)) | fromJsonArray -}}
      {{- $entries := hasSuffix "enforce" .entry | ternary $closed $open -}}
      {{- $resources := get $entries .entry | default dict -}}
      {{- $key := printf "%s/%s" (.group | default "core") (replace "/" "." .resource) -}}
      {{- $_ := set $entries .entry (set $resources $key (append (get $resources $key | default list) .)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* Resource to the claims of the entries so far. */ -}}
{{- $taken := dict -}}
{{- range $policy, $entries := dict "Fail" $closed "Ignore" $open -}}
{{- range $name, $resources := $entries -}}
  {{- if gt (len $resources) 64 -}}
    {{- fail (printf "config: the entry %s would cover %d resources, and the API server allows it 64 match conditions" $name (len $resources)) -}}
  {{- end -}}
  {{- $rules := list -}}
  {{- $conditions := list -}}
  {{- $core := false -}}
  {{- range $key, $claims := $resources -}}
    {{- $first := first $claims -}}
    {{- $group := $first.group | default "" -}}
    {{- $core = $first.core -}}
    {{- $operations := list -}}
    {{- range $claims }}{{ $operations = append $operations .operation }}{{ end -}}
    {{- $rules = append $rules (dict "apiGroups" (list $group) "apiVersions" $first.versions "resources" (list $first.resource) "operations" ($operations | uniq | sortAlpha) "scope" $first.scope) -}}

    {{- $parts := split "/" $first.resource -}}
    {{- $other := printf `request.resource.resource != %q || request.resource.group != %q || request.?subResource.orValue("") != %q` $parts._0 $group ($parts._1 | default "") -}}
    {{- $expression := printf "%s || %s" $other (include "capz-guard.cel.claimed" $claims) -}}
    {{- $earlier := get $taken $key | default list -}}
    {{- $rivals := list -}}
    {{- range $earlier }}{{ if has .operation $operations }}{{ $rivals = append $rivals . }}{{ end }}{{ end -}}
    {{- with $rivals }}{{ $expression = printf "%s && !%s" $expression (include "capz-guard.cel.claimed" .) }}{{ end -}}
    {{- $conditions = append $conditions (dict "name" $key "expression" $expression) -}}
    {{- $_ := set $taken $key (concat $earlier $claims) -}}
  {{- end -}}

  {{- $namespaces := $root.Values.webhooks.namespaceExpressions | default list -}}
  {{- if $core -}}
    {{- $namespaces = prepend $namespaces (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list $root.Release.Namespace)) -}}
  {{- end }}
- name: {{ $name }}.{{ $route }}.capz-guard
  failurePolicy: {{ $policy }}
  admissionReviewVersions: [v1]
  matchPolicy: Equivalent
  timeoutSeconds: {{ $root.Values.webhooks.timeoutSeconds }}
  sideEffects: NoneOnDryRun
  {{- if eq $route "mutate" }}
  reinvocationPolicy: IfNeeded
  {{- end }}
  clientConfig:
    service:
      namespace: {{ $root.Release.Namespace | quote }}
      name: {{ include "capz-guard.fullname" $root }}
      port: 443
      path: /{{ $route }}
    {{- with $root.Values.certificates.caBundle }}
    caBundle: {{ b64enc . }}
    {{- end }}
  {{- with $namespaces }}
  namespaceSelector:
    matchExpressions:
      {{- toYaml . | nindent 6 }}
  {{- end }}
  rules:
    {{- toYaml $rules | nindent 4 }}
  matchConditions:
    {{- toYaml $conditions | nindent 4 }}
{{- end -}}
{{- end -}}
{{- end -}}
