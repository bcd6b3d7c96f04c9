package oracle

// variable is a variable of every generated class, with its schema and the values that a Cluster may give it, in YAML.
type variable struct {
	name     string
	required bool
	schema   string
	values   []string
}

var variables = []variable{
	{"revision", true, `type: integer`, nil},
	{"unset", false, `{type: object, properties: {inner: {type: string, default: never}}}`, nil},
	{"region", true, `type: string`, []string{"westeurope", `"East US 2"`, `"a<b>&'c'"`, `"zürich"`, `"007"`}},
	{"size", true, `{type: string, default: Standard_D2}`, []string{"Standard_D4s_v5", "Large"}},
	{"count", false, `{type: integer, default: 30}`, []string{"0", "110", "250"}},
	{"big", false, `{type: integer, default: 21000000}`, []string{"999999", "4294967296"}},
	{"ratio", false, `{type: number, default: 0.5}`, []string{"2", "1.25", "0.0000001"}},
	{"flag", false, `{type: boolean, default: true}`, []string{"true", "false"}},
	{"optional", false, `type: string`, []string{`""`, "set", `"true"`}},
	{"zones", false, `{type: array, items: {type: string}, default: ["1", "2"]}`, []string{`["3", "1", "3"]`, `[b, a]`}},
	{"tags", false, `{type: object, additionalProperties: {type: string}, default: {team: none}}`, []string{`{team: a, cost-centre: "42"}`, `{team: b, "0": zero}`}},
	{"disk", false, `{type: object, default: {}, properties: {gb: {type: integer, default: 64}, type: {type: string},
  cache: {type: object, default: {}, properties: {mode: {type: string, default: read}}},
  backup: {type: object, properties: {days: {type: integer, default: 7}}}}}`,
		[]string{`{}`, `{gb: 128, type: ssd}`, `{backup: {}, cache: {mode: none}}`, `{gb: 0, cache: {}}`}},
	{"taints", false, `{type: array, default: [{key: first}], items: {type: object, properties: {key: {type: string}, effect: {type: string, default: NoSchedule},
  weights: {type: array, items: {type: integer}, default: [1, 2]}}}}`,
		[]string{`[{key: a}, {key: b, effect: NoExecute}]`, `[{key: c, weights: [5, 6, 7]}]`}},
	{"limits", false, `{type: object, default: {cpu: {}}, additionalProperties: {type: object, properties: {max: {type: integer, default: 8}}}}`,
		[]string{`{cpu: {max: 2}, memory: {}}`, `{cpu: {}, gpu: {max: 0}}`}},
	{"free", false, `{type: object, x-kubernetes-preserve-unknown-fields: true, default: {grid: [[1, 2], [3]], default: kept}}`,
		[]string{`{grid: [[a], [b, c]], deep: {er: [{x: 1}]}}`}},
}

// origin is where an operation takes its value from.
type origin struct{ value, variable, template string }

func byValue(yaml string) origin    { return origin{value: yaml} }
func byVariable(path string) origin { return origin{variable: path} }
func byTemplate(text string) origin { return origin{template: text} }

func (o origin) source() fields {
	if o.value != "" {
		return parse("value: " + o.value)
	}
	return fields{"valueFrom": add(fields{}, fields{"variable": o.variable, "template": o.template})}
}

// textSources give text in every template.
var textSources = []origin{
	byValue(`plain`), byValue(`""`), byValue(`"{{ .size }}"`), byValue(`"<&>"`),
	byVariable("region"), byVariable("zones[1]"), byVariable("tags.team"), byVariable("disk.cache.mode"), byVariable("taints[0].effect"),
	byVariable("builtin.cluster.name"), byVariable("builtin.cluster.namespace"), byVariable("builtin.cluster.uid"),
	byVariable("builtin.cluster.topology.version"), byVariable("builtin.cluster.topology.class"), byVariable("builtin.cluster.topology.classNamespace"),
	byVariable("builtin.cluster.topology.classRef.name"), byVariable("builtin.cluster.topology.classRef.namespace"),
	byTemplate(`{{ toJson .builtin | quote }}`),
	byTemplate(`{{ omit . "builtin" | toJson | quote }}`),
	byTemplate(`{{ .builtin.cluster.name | trunc 6 | trimSuffix "-" }}-{{ .size | kebabcase }}`),
	byTemplate(`x{{ .optional }}`),
	byTemplate(`{{ .optional | default "fallback" | quote }}`),
	byTemplate(`"{{ .big }} {{ .ratio }} {{ int .big }} {{ printf "%d %v %.2f" (int .count) .flag .ratio }}"`),
	byTemplate(`"{{ typeOf .count }} {{ kindOf .zones }} {{ add .count 1 }} {{ divf .count 4 }} {{ max .count 100 }}"`),
	byTemplate(`{{ .zones | uniq | sortAlpha | join "," | quote }}`),
	byTemplate(`{{ keys .tags | sortAlpha | join "+" | squote }}`),
	byTemplate(`"{{ range $i, $t := .taints }}{{ if $i }};{{ end }}{{ $t.key }}:{{ $t.effect }}{{ end }}"`),
	byTemplate(`{{ regexReplaceAll "[^a-z0-9]+" (lower .region) "-" | quote }}`),
	byTemplate(`{{ .region | b64enc | quote }}`),
	byTemplate(`h{{ .region | sha256sum | substr 0 8 }}`),
	byTemplate(`{{ ternary "new" "old" (semverCompare ">=1.33.0" .builtin.cluster.topology.version) }}`),
	byTemplate(`v{{ (semver .builtin.cluster.topology.version).Minor }}`),
	byTemplate(`{{ dig "backup" "days" "none" .disk | toString | quote }}`),
	byTemplate(`{{ define "name" }}<{{ . }}>{{ end }}{{ template "name" .size }}`),
	byTemplate(`{{ $_ := set .tags "team" "changed" }}{{ .tags.team }}`),
	byTemplate(`{{ with .builtin.cluster.network }}{{ toJson . | quote }}{{ else }}no network{{ end }}`),
	byTemplate(`{{ index .builtin.cluster.metadata.labels "shared" | default "none" | html | quote }}`),
	byTemplate("|\n  {{ repeat 2 .size }}\n  {{ until 3 }} {{ urlquery .region }}"),
}

// roleSources give text in the templates of one role.
var roleSources = map[role][]origin{
	controlPlane: {
		byVariable("builtin.controlPlane.name"), byVariable("builtin.controlPlane.version"),
		byTemplate(`{{ toJson .builtin.controlPlane | quote }}`), byTemplate(`{{ hasKey .builtin "machinePool" | quote }}`),
	},
	pool: {
		byVariable("builtin.machinePool.name"), byVariable("builtin.machinePool.class"), byVariable("builtin.machinePool.topologyName"),
		byVariable("builtin.machinePool.version"), byVariable("builtin.machinePool.infrastructureRef.name"),
		byVariable("builtin.machinePool.bootstrap.configRef.name"),
		byTemplate(`{{ toJson .builtin.machinePool | quote }}`), byTemplate(`r{{ .builtin.machinePool.replicas }}`),
	},
}

// structuredSources give values of other types, which only ASO resources can hold.
var structuredSources = []origin{
	byValue(`0`), byValue(`false`), byValue(`{}`), byValue(`[]`), byValue(`{a: [1, {b: 2.5}]}`),
	byVariable("big"), byVariable("ratio"), byVariable("flag"), byVariable("zones"), byVariable("disk"), byVariable("taints"), byVariable("limits"),
	byVariable("free"), byVariable("free.grid[1]"), byVariable("taints[0].weights[1]"), byVariable("limits.cpu.max"),
	byVariable("builtin.cluster"), byVariable("builtin.cluster.topology"), byVariable("builtin.cluster.metadata.labels"),
	byTemplate(`{{ .big }}`), byTemplate(`{{ .ratio }}`), byTemplate(`{{ .region }}`), byTemplate(`{{ .zones }}`),
	byTemplate(`[yes, off, 010, 0x1F, 1e3, 1_000, 1.10, 2026-01-02, "12:30"]`),
	byTemplate(`{1: one, true: two}`),
	byTemplate("a: &shared {size: {{ .size }} }\nb: {<<: *shared, more: 1}"),
	byTemplate("{{ range .taints }}\n- {{ .key }}={{ .effect }}\n{{ end }}"),
	byTemplate("{{ range $name, $limit := .limits }}\n{{ $name }}: {{ $limit.max }}\n{{ end }}"),
	byTemplate(`{{ merge (dict "gb" 1 "extra" (list 1 "a")) .disk | toJson }}`),
	byTemplate(`{{ mergeOverwrite (deepCopy .disk) (dict "cache" (dict "size" .count)) | toJson }}`),
	byTemplate(`{{ concat .zones (splitList "_" .size) | reverse | toJson }}`),
}

// conditions are the values of enabledIf. Only YAML's true enables a patch.
var conditions = []string{
	`{{ .flag }}`, `{{ not .flag }}`, `{{ if .optional }}true{{ end }}`, `{{ .optional }}`, `"true"`, `yes`, " true\n", `1`,
	`{{ gt (int .count) 100 }}`, `{{ eq .size "Large" | not }}`, `{{ has "1" .zones }}`, `{{ hasKey .disk "backup" }}`,
	`{{ semverCompare ">=1.33" .builtin.cluster.topology.version }}`,
	`{{ with .builtin.machinePool }}{{ ne .topologyName "apps" }}{{ else }}True{{ end }}`,
}

// corner is an operation on every pool that may fail, or that is easily got wrong. The
// controller decides which. The operation is "add" at a new path unless it says otherwise.
type corner struct {
	name, operation, enabledIf string
	// structured means that the value may not be text.
	structured bool
	// null keeps the corner out of the edit: apply.Merge drops a null that the controller stores, and no rule tells the two apart.
	null bool
}

var corners = []corner{
	{name: "unset variable", operation: `valueFrom: {variable: unset.inner}`},
	{name: "optional variable", operation: `valueFrom: {variable: optional}`},
	{name: "index past the end", operation: `valueFrom: {variable: "zones[2]"}`},
	{name: "index after a dot", operation: `valueFrom: {variable: zones.1}`},
	{name: "padded index", operation: `valueFrom: {variable: "zones[01]"}`},
	{name: "two indexes", operation: `valueFrom: {variable: "free.grid[1][0]"}`, structured: true},
	{name: "key in brackets", operation: `valueFrom: {variable: "tags[team]"}`},
	{name: "built-in of another role", operation: `valueFrom: {variable: builtin.controlPlane.name}`},
	{name: "optional built-in", operation: `valueFrom: {variable: builtin.machinePool.replicas}`, structured: true},
	{name: "member of nothing", operation: `valueFrom: {template: "x{{ .unset.inner }}"}`},
	{name: "function of nothing", operation: `valueFrom: {template: "x{{ upper .optional }}"}`},
	{name: "float against integer", operation: `valueFrom: {template: "x{{ eq .count 30 }}"}`},
	{name: "fail", operation: `valueFrom: {template: '{{ if .flag }}{{ fail "no" }}{{ end }}x'}`},
	{name: "not YAML", operation: `valueFrom: {template: "a: b: {{ .size }}"}`},
	{name: "no output", operation: `valueFrom: {template: "{{ if .unset }}x{{ end }}"}`, structured: true, null: true},
	{name: "failing condition", operation: `value: x`, enabledIf: `{{ index .zones 5 }}`},
	{name: "failing but disabled", operation: `valueFrom: {variable: unset}`, enabledIf: `false`},
	{name: "replace of nothing", operation: `{op: replace, path: /spec/template/spec/absent, value: x}`},
	{name: "remove of nothing", operation: `{op: remove, path: /spec/template/spec/absent}`},
	{name: "missing parent", operation: `{path: /spec/template/spec/absent/key, value: x}`},
	{name: "remove the spec", operation: `{op: remove, path: /spec/template/spec}`},
	{name: "remove the metadata", operation: `{op: remove, path: /spec/template/metadata}`},
	{name: "replace the labels", operation: `{op: replace, path: /spec/template/metadata/labels, valueFrom: {variable: tags}}`},
	{name: "remove the template", operation: `{op: remove, path: /spec/template}`},
}
