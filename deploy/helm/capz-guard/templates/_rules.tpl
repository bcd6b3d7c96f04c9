{{/* The rules as the server will have them: the generated declarations, amended by .Values.config. */}}

{{/* Takes {section, rule}. Returns the mode that a `rules` section gives the rule, if any. */}}
{{- define "capz-guard.mode" -}}
{{- $mode := (get (.section | default dict) .rule.id | default dict).mode -}}
{{- /* YAML reads an unquoted on or off as a boolean. */ -}}
{{- if kindIs "bool" $mode }}{{ $mode = ternary "on" "off" $mode }}{{ end -}}
{{- $modes := eq .rule.route "mutate" | ternary (list "on" "off") (list "deny" "warn" "audit" "off") -}}
{{- if and $mode (not (has $mode $modes)) -}}
  {{- fail (printf "config: rule %s has no mode %q; it has %s" .rule.id (toString $mode) (join ", " $modes)) -}}
{{- end -}}
{{- $mode | default "" -}}
{{- end -}}

{{/* Takes {target, kinds}, and adds to the target how its kind is served. */}}
{{- define "capz-guard.resolve" -}}
{{- $group := .target.group | default "" -}}
{{- $kind := .target.kind | default "" -}}
{{- $plural := lower $kind -}}
{{- if hasSuffix "y" $plural }}{{ $plural = printf "%sies" (trimSuffix "y" $plural) -}}
{{- else if not (hasSuffix "endpoints" $plural) }}{{ $plural = print $plural (hasSuffix "s" $plural | ternary "es" "s") }}{{ end -}}
{{- $served := get .kinds (printf "%s/%s" $group $kind) | default (dict "resource" $plural "versions" (list "*") "scope" "*") -}}
{{- $_ := merge (set .target "group" $group) $served -}}
{{- if not (regexMatch `^[a-z0-9.-]*/[A-Za-z0-9]+/[a-z0-9-]+$` (printf "%s/%s/%s" $group $kind .target.resource)) -}}
  {{- fail (printf "config: group %q, kind %q and resource %q do not name one kind; wildcards and subresources are not supported" $group $kind .target.resource) -}}
{{- end -}}
{{- end -}}

{{/* Takes {target, kinds}, and refuses a kind from the values that the server would refuse. */}}
{{- define "capz-guard.checkKind" -}}
{{- $kind := .target.kind | default "" -}}
{{- if not .target.group -}}
  {{- if or (eq (lower $kind) "secret") (eq (.target.resource | default "") "secrets") -}}
    {{- fail "config: a configured rule cannot judge Secrets, since its findings could show their contents" -}}
  {{- end -}}
  {{- range $known, $_ := .kinds -}}
    {{- if and (eq (base $known) $kind) (not (hasPrefix "/" $known)) -}}
      {{- fail (printf "config: group is missing; that of %s is %s" $kind (dir $known)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- if not (regexMatch "^[A-Z]" $kind) -}}
  {{- fail (printf "config: kind is %q; write it as a manifest does, such as AzureMachine" $kind) -}}
{{- end -}}
{{- end -}}

{{/* Returns a JSON list of {id, route, mode, optIn, fixed, targets}. */}}
{{- define "capz-guard.rules" -}}
{{- $generated := .Files.Get "generated/registration.yaml" | fromYaml -}}
{{- $config := .Values.config | default dict -}}
{{- $rules := $generated.rules -}}

{{- range $custom := $config.customRules -}}
  {{- range $rules }}{{ if eq .id $custom.id }}{{ fail (printf "config: there is already a rule %q" .id) }}{{ end }}{{ end -}}
  {{- with omit (get ($config.rules | default dict) $custom.id | default dict) "mode" -}}
    {{- fail (printf "config: custom rule %s has a mode and no settings; remove %s" $custom.id (keys . | sortAlpha | join ", ")) -}}
  {{- end -}}
  {{- $shared := dict "fromValues" true "operations" ($custom.operations | default (list "CREATE" "UPDATE")) "fields" ($custom.fields | default (list "spec" "metadata.labels")) "failOpen" (eq ($custom.severity | default "deny") "warn") -}}
  {{- $targets := list -}}
  {{- range $custom.match -}}
    {{- include "capz-guard.checkKind" (dict "target" . "kinds" $generated.kinds) -}}
    {{- $targets = append $targets (merge (pick . "group" "kind" "resource") $shared) -}}
  {{- end -}}
  {{- $rules = append $rules (dict "id" ($custom.id | required "config: a custom rule needs an id") "route" "validate" "mode" "deny" "targets" $targets) -}}
{{- end -}}

{{- $ids := list -}}
{{- $judged := dict -}}
{{- range $rule := $rules -}}
  {{- if $rule.fixed }}{{ continue }}{{ end -}}
  {{- $ids = append $ids $rule.id -}}
  {{- $_ := set $rule "optIn" (eq $rule.mode "off") -}}
  {{- $_ = set $rule "mode" (include "capz-guard.mode" (dict "section" $config.rules "rule" $rule) | default $rule.mode) -}}
  {{- range (get ($config.rules | default dict) $rule.id | default dict).extraRows -}}
    {{- include "capz-guard.checkKind" (dict "target" . "kinds" $generated.kinds) -}}
    {{- /* A validator's row freezes a field. A mutator's repairs an arriving object. */ -}}
    {{- $wants := eq $rule.route "validate" | ternary (dict "fromValues" true "operations" (list "UPDATE") "fields" (list (.path | default ""))) (dict "operations" (list "CREATE") "failOpen" true) -}}
    {{- $_ = set $rule "targets" (append $rule.targets (merge (pick . "group" "kind" "resource") $wants)) -}}
  {{- end -}}
  {{- /* One target may name an irregular plural for all the rule's targets of that kind. */ -}}
  {{- $plurals := dict -}}
  {{- range $rule.targets }}{{ if .resource }}{{ $_ = set $plurals (toJson (pick . "group" "kind")) .resource }}{{ end }}{{ end -}}
  {{- range $rule.targets -}}
    {{- $_ = set . "resource" (get $plurals (toJson (pick . "group" "kind"))) -}}
    {{- include "capz-guard.resolve" (dict "target" . "kinds" $generated.kinds) -}}
    {{- if and (eq $rule.route "validate") (ne .scope "Cluster") -}}
      {{- $_ = set $judged (printf "%s/%s" .group .resource) (pick . "group" "kind" "resource" "versions" "scope") -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- range $config.namespaces -}}
  {{- if not (or .names (kindIs "map" .selector)) }}{{ fail "config: an entry of namespaces matches no namespace; give it names or a selector" }}{{ end -}}
  {{- range .names -}}
    {{- if not (regexMatch "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$" .) -}}
      {{- fail (printf "config: no namespace can be named %q; list whole names, or use a selector" .) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- with ($config.overrides | default dict).maxDuration -}}
  {{- if not (and (regexMatch `^\+?(([0-9]+\.?[0-9]*|\.[0-9]+)([nuµμm]?s|m|h))+$` .) (regexMatch `[1-9]` .)) -}}
    {{- fail (printf "config: overrides.maxDuration %q is not a duration above zero, such as 8h" .) -}}
  {{- end -}}
{{- end -}}
{{- range $section := prepend ($config.namespaces | default list) $config -}}
  {{- range $id, $_ := $section.rules -}}
    {{- if not (has $id $ids) }}{{ fail (printf "config: there is no rule %q; the rules are %s" $id (sortAlpha $ids | join ", ")) }}{{ end -}}
  {{- end -}}
{{- end -}}

{{- /* The override annotation is guarded, in one and the same way, on every kind that a validator judges. */ -}}
{{- range $rule := $rules -}}
  {{- if and $rule.fixed $rule.targets -}}
    {{- $wants := first $rule.targets | deepCopy -}}
    {{- $targets := list -}}
    {{- range $judged }}{{ $targets = append $targets (merge (deepCopy .) (omit $wants "group" "kind" "resource")) }}{{ end -}}
    {{- $_ := set $rule "targets" $targets -}}
  {{- end -}}
{{- end -}}
{{- toJson $rules -}}
{{- end -}}
