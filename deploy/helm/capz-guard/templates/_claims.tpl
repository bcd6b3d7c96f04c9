{{/*
A claim says that one webhook entry wants one operation on one resource, if all its
guards (CEL) hold and, on UPDATE, one of its fields changes. An entry is named

    [RULE.][core.]enforce|advise     or     namespaces-and-crds

enforce fails closed, and the others fail open. RULE is an opt-in rule's ID. core is for
the kinds of Kubernetes and cert-manager, which the webhook's own start depends on.
*/}}

{{/* Takes {rule, target, config}. Returns the target's claims as a JSON list. */}}
{{- define "capz-guard.claims" -}}
{{- $rule := .rule -}}
{{- $target := .target -}}
{{- $kind := printf "%s/%s" $target.group $target.kind -}}
{{- $core := regexMatch `^[^.]*$|\.k8s\.io$|(^|\.)cert-manager\.io$` $target.group -}}
{{- $prefix := print ($rule.optIn | default false | ternary (printf "%s." $rule.id) "") (ternary "core." "" $core) -}}
{{- $judges := and (eq $rule.route "validate") (not $rule.fixed) -}}

{{- $where := dict "rule" $rule "config" .config "namespace" (eq $kind "/Namespace" | ternary `request.?name.orValue("")` `request.?namespace.orValue("")`) -}}
{{- $runs := include "capz-guard.cel.inMode" (set $where "modes" (list "deny" "warn" "audit" "on")) -}}
{{- $enforces := include "capz-guard.cel.inMode" (set $where "modes" (list "deny" "on")) -}}

{{- $claims := list -}}
{{- range $operation := concat $target.operations ($target.scale | default false | ternary (list "scale") list) -}}
  {{- $claim := merge (dict "operation" $operation "core" $core) (pick $target "group" "resource" "versions" "scope") -}}
  {{- $guards := list -}}
  {{- if eq $operation "scale" -}}
    {{- /* A Scale has neither labels nor a deletion timestamp. */ -}}
    {{- $claim = merge (dict "operation" "UPDATE" "resource" (printf "%s/scale" $target.resource) "lookups" (list `[?"spec"]`)) $claim -}}
    {{- with $target.scaleCondition }}{{ $guards = append $guards (printf "(%s)" .) }}{{ end -}}
  {{- else -}}
    {{- if not (has $operation (list "CREATE" "UPDATE" "DELETE")) -}}
      {{- fail (printf "config: rule %s has the operation %q; choose from CREATE, UPDATE, DELETE" $rule.id (toString $operation)) -}}
    {{- end -}}
    {{- /* The engine admits whatever is done to a terminating object, but for setting an override. */ -}}
    {{- if and $judges (ne $operation "CREATE") -}}
      {{- $guards = append $guards "!has(oldObject.metadata.deletionTimestamp)" -}}
    {{- end -}}
    {{- with $target.condition }}{{ $guards = append $guards (printf "(%s)" .) }}{{ end -}}
    {{- if eq $operation "UPDATE" -}}
      {{- $fields := $target.fields | default (list "spec") -}}
      {{- $_ := set $claim "lookups" (include "capz-guard.cel.lookups" (dict "paths" $fields "typed" (not $target.fromValues)) | fromJsonArray) -}}
      {{- /* Finalizer removal reaches only move-release, to which it can be the one sign of a move. */ -}}
      {{- if and (ne $rule.id "move-release") (regexMatch `(?m)^metadata($|\.(finalizers|managedFields))` (join "\n" $fields)) -}}
        {{- $guards = append $guards (printf "!%s" (include "capz-guard.cel.onlyDropsFinalizers" .)) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}

  {{- $entries := dict (print $prefix "advise") $runs -}}
  {{- if and (eq $operation "DELETE") (has $kind (list "/Namespace" "apiextensions.k8s.io/CustomResourceDefinition")) -}}
    {{- $entries = dict "namespaces-and-crds" $runs -}}
  {{- else if not $target.failOpen -}}
    {{- $entries = set (eq $enforces $runs | ternary dict $entries) (print $prefix "enforce") $enforces -}}
  {{- end -}}
  {{- range $entry, $applies := $entries -}}
    {{- if ne $applies "false" -}}
      {{- $claims = append $claims (merge (dict "entry" $entry "guards" (without (prepend $guards $applies) "true")) $claim) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $claims -}}
{{- end -}}
