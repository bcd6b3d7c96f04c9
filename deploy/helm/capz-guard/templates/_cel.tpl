{{/*
Pieces of CEL for matchConditions. An error in one refuses the request, so none
may assume that a field exists.
*/}}

{{/*
Takes a field path, and returns its steps as a JSON list. It stops before a step
into a list: comparing the whole list lets more requests through, never fewer.
*/}}
{{- define "capz-guard.steps" -}}
{{- $steps := list -}}
{{- range regexFindAll `\[[^\]]*\]|[^.\[\]]+` . -1 -}}
  {{- if regexMatch `^\[([0-9]*|\*)\]$` . }}{{ break }}{{ end -}}
  {{- $steps = append $steps (. | trimPrefix "[" | trimSuffix "]") -}}
{{- end -}}
{{- if not $steps }}{{ fail (printf "config: %q is not a field path, such as spec.replicas" .) }}{{ end -}}
{{- toJson $steps -}}
{{- end -}}

{{/*
Takes {paths, typed}. Returns a JSON list of CEL suffixes that give each field as an
optional. Unless a schema is known to make every step a map, each step checks.
*/}}
{{- define "capz-guard.cel.lookups" -}}
{{- $lookups := list -}}
{{- range .paths -}}
  {{- $steps := include "capz-guard.steps" . | fromJsonArray -}}
  {{- $lookup := printf "[?%s]" (first $steps | toJson) -}}
  {{- range rest $steps -}}
    {{- $lookup = printf ($.typed | ternary "%s[?%s]" "%s.optFlatMap(v, type(v) == map ? v[?%s] : optional.none())") $lookup (toJson .) -}}
  {{- end -}}
  {{- $lookups = append $lookups $lookup -}}
{{- end -}}
{{- toJson $lookups -}}
{{- end -}}

{{/* Takes a list of lookups. True if an UPDATE changes any of those fields. */}}
{{- define "capz-guard.cel.changed" -}}
{{- /* In sorted order, a field comes just before those inside it, which add nothing. */ -}}
{{- $tests := list -}}
{{- $outer := "none yet" -}}
{{- range sortAlpha . -}}
  {{- if not (hasPrefix $outer .) -}}
    {{- $outer = . -}}
    {{- $tests = append $tests (printf "object%s != oldObject%s" . .) -}}
  {{- end -}}
{{- end -}}
({{ join " || " $tests }})
{{- end -}}

{{/* True if an UPDATE removes finalizers and does nothing else, which the engine always admits. */}}
{{- define "capz-guard.cel.onlyDropsFinalizers" -}}
{{- $rest := include "capz-guard.cel.lookups" (dict "typed" true "paths" (list "spec" "data" "metadata.labels" "metadata.annotations" "metadata.ownerReferences")) | fromJsonArray -}}
(object.metadata.?finalizers != oldObject.metadata.?finalizers && object.metadata.?finalizers.orValue([]).all(f, f in oldObject.metadata.?finalizers.orValue([]))
{{- "" }} && !{{ include "capz-guard.cel.changed" $rest }})
{{- end -}}

{{/*
Takes {rule, config, modes, namespace}, the last being CEL for the request's
namespace. Returns "true", "false" or CEL that holds wherever the rule may be in one
of the modes. CEL cannot see a namespace's labels, so a selector may match anywhere.
*/}}
{{- define "capz-guard.cel.inMode" -}}
{{- $holds := has .rule.mode .modes | toString -}}
{{- range $policy := .config.namespaces | default list | reverse -}}
  {{- with include "capz-guard.mode" (dict "section" $policy.rules "rule" $.rule) -}}
    {{- $wanted := has . $.modes -}}
    {{- $named := printf "%s in %s" $.namespace ($policy.names | default list | toStrings | toJson) -}}
    {{- if and $wanted (kindIs "map" $policy.selector) -}}
      {{- $holds = "true" -}}
    {{- else if and $policy.names (ne $holds (toString $wanted)) -}}
      {{- if $wanted -}}
        {{- $holds = eq $holds "false" | ternary $named (printf "(%s || %s)" $named $holds) -}}
      {{- else -}}
        {{- $holds = eq $holds "true" | ternary (printf "!(%s)" $named) (printf "(!(%s) && %s)" $named $holds) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $holds -}}
{{- end -}}
