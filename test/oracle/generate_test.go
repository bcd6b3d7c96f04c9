package oracle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/test/internal/samples"
)

type fields = map[string]any

const capzGroup = "infrastructure.cluster.x-k8s.io"

// role is the end of a template's kind.
type role string

const (
	infrastructure role = "ClusterTemplate"
	controlPlane   role = "ControlPlaneTemplate"
	pool           role = "MachinePoolTemplate"
)

var poolClasses = []string{"system", "user-small", "user-large"}

// generator draws the manifests of one Cluster, its class and its templates. Its fields
// hold what an edit leaves alone, and all else is drawn again for each revision.
type generator struct {
	*rand.Rand
	aso                             bool
	name, namespace, classNamespace string
	classVersion, clusterVersion    string
	kubernetesVersion               string
	// poolVersion is the version at which the class refers to the templates of pools.
	poolVersion string
	entries     []string
	metadata    fields
	network     fields
	variables   []fields
	// nested allows patches inside the metadata, and inside values that come from variables.
	// The expansion has a faster way for a class without them.
	nested bool
	// keys counts the keys that patches have added.
	keys int
}

// newGenerator takes turns through the two APIs and the four pairs of versions. asoVersions are those that are served.
func newGenerator(seed uint64, index int, asoVersions []string) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(index))), namespace: fmt.Sprintf("case-%d", index), poolVersion: "v1beta1"}
	turn, versions := seed+uint64(index), []string{"v1beta1", "v1beta2"}
	g.aso, g.classVersion, g.clusterVersion = turn%2 == 0, versions[turn/2%2], versions[turn/4%2]
	if version := pick(g, asoVersions...); g.aso {
		g.poolVersion = version
	}
	g.name = pick(g, "demo", "prod-eu1", strings.Repeat("long-", 11)+"name")
	g.classNamespace = g.namespace + pick(g, "", "-classes")
	g.kubernetesVersion = pick(g, "v1.33.2", "v1.32.0", "1.33.2")
	g.entries = []string{"sys", "apps"}[:1+g.IntN(2)]
	g.nested = g.oneIn(2)
	g.metadata = g.labelled("cluster")
	g.network = g.someOf(parse(`{serviceDomain: k8s.local, pods: {cidrBlocks: [10.1.0.0/16]}, services: {cidrBlocks: [10.2.0.0/16, "fd00::/108"]}}`))
	if g.clusterVersion == "v1beta1" && g.oneIn(3) {
		g.network["pods"] = parse("cidrBlocks: []")
	}
	for _, v := range variables {
		g.variables = append(g.variables, fields{"name": v.name, "required": v.required, "schema": fields{"openAPIV3Schema": parse(v.schema)}})
	}
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// someOf drops each member by the toss of a coin.
func (g *generator) someOf(all fields) fields {
	some := fields{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if g.oneIn(2) {
			some[key] = all[key]
		}
	}
	return some
}

// labelled draws labels and annotations. Every source may set the key "shared", so that their precedence shows.
func (g *generator) labelled(source string) fields {
	pairs := func() fields { return fields{"shared": source, "example.com/" + source: pick(g, "a", "b", "")} }
	meta := fields{"labels": g.someOf(pairs()), "annotations": g.someOf(pairs())}
	for key, value := range meta {
		if isEmpty(value) {
			delete(meta, key)
		}
	}
	return meta
}

// revision returns the templates, the class and the Cluster. A corner, if given, is the class's last patch.
func (g *generator) revision(number int, c *corner) samples.Objects {
	objs := samples.Objects{
		g.template(infrastructure, "infrastructure"),
		g.template(controlPlane, "control-plane"),
		manifest("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate", g.classNamespace, "bootstrap", parse("template: {spec: {format: cloud-config}}")),
	}
	for _, class := range poolClasses {
		objs = append(objs, g.template(pool, class))
	}
	return append(objs, g.class(c), g.cluster(number))
}

func (g *generator) kind(r role) string {
	if g.aso {
		return "AzureASOManaged" + string(r)
	}
	return "AzureManaged" + string(r)
}

func (g *generator) apiVersion(r role) string {
	if r == pool {
		return capzGroup + "/" + g.poolVersion
	}
	return capzGroup + "/v1beta1"
}

func (g *generator) template(r role, name string) *unstructured.Unstructured {
	spec := fields{}
	switch {
	case g.aso:
		spec = parse(`resources: [{apiVersion: example.azure.com/v1, kind: First, metadata: {name: first}, spec: {list: [given], tags: {given: ` + name + `}}}]`)
	case r == controlPlane:
		spec = g.someOf(parse(`{networkPlugin: kubenet, sku: {tier: Standard}, dnsServiceIP: 10.2.0.10, subscriptionID: one}`))
		add(spec, parse(`{version: v1.30.0, location: westeurope, resourceGroupName: group, identityRef: {kind: AzureClusterIdentity, name: identity},
  additionalTags: {given: plane, spare: x}, asoManagedClusterPatches: [given]}`))
	case r == pool:
		spec = g.someOf(parse(`{name: named, maxPods: 30, osDiskType: Ephemeral, scaling: {minSize: 1, maxSize: 4}}`))
		add(spec, parse(`{mode: `+pick(g, "System", "User")+`, sku: small, additionalTags: {given: `+name+`, spare: x}, availabilityZones: [given]}`))
	}
	return manifest(capzGroup+"/v1beta1", g.kind(r), g.classNamespace, name, fields{"template": fields{"spec": spec}})
}

func (g *generator) class(c *corner) *unstructured.Unstructured {
	old := g.classVersion == "v1beta1"
	refKey, namingKey := "templateRef", "naming"
	if old {
		refKey, namingKey = "ref", "namingStrategy"
	}
	holder := func(apiVersion, kind, name string) fields {
		return fields{refKey: fields{"apiVersion": apiVersion, "kind": kind, "name": name}}
	}
	naming := func(key string, templates ...string) fields {
		return g.someOf(fields{key: fields{"template": pick(g, templates...)}})
	}
	plainNames := []string{"{{ .cluster.name }}", "x-{{ .cluster.name }}-part-{{ .random }}", `{{ printf "%.4s" .cluster.name }}{{ .random }}`}

	infra, plane := holder(g.apiVersion(infrastructure), g.kind(infrastructure), "infrastructure"), holder(g.apiVersion(controlPlane), g.kind(controlPlane), "control-plane")
	add(plane, naming(namingKey, plainNames...), fields{"metadata": g.labelled("class")})
	spec := fields{"infrastructure": infra, "controlPlane": plane, "variables": g.variables, "patches": g.patches(c)}
	if old {
		add(spec, naming("infrastructureNamingStrategy", plainNames...))
	} else {
		add(infra, naming(namingKey, plainNames...))
	}
	var definitions []fields
	for _, class := range poolClasses {
		definition := add(fields{}, fields{
			"metadata":       g.labelled(class),
			"bootstrap":      holder("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate", "bootstrap"),
			"infrastructure": holder(g.apiVersion(pool), g.kind(pool), class),
		})
		if old {
			definition = fields{"template": definition}
		}
		definitions = append(definitions, add(definition, fields{"class": class}, g.someOf(parse(`failureDomains: ["1", "2"]`)),
			naming(namingKey, "{{ .machinePool.topologyName }}", "{{ .machinePool.topologyName }}-of-{{ .cluster.name }}-{{ .random }}",
				"{{ .machinePool.topologyName -}}\n\n-{{ .random -}}\n")))
	}
	spec["workers"] = fields{"machinePools": definitions}
	return manifest("cluster.x-k8s.io/"+g.classVersion, "ClusterClass", g.classNamespace, "class", spec)
}

func (g *generator) cluster(revision int) *unstructured.Unstructured {
	// The revision makes sure that an edit raises the Cluster's generation.
	values := []fields{{"name": "revision", "value": revision}}
	for _, v := range variables {
		if len(v.values) > 0 && (g.oneIn(2) || v.required && parse(v.schema)["default"] == nil) {
			values = append(values, g.value(v))
		}
	}
	var entries []fields
	names := g.entries
	if revision > 0 && g.oneIn(3) {
		names = append(slices.Clone(names), "gpu-0")
	}
	for _, name := range names {
		domains := [][]string{{"3"}, {"2", "1"}}
		if g.clusterVersion == "v1beta1" {
			domains = append(domains, []string{})
		}
		entry := g.someOf(fields{"replicas": g.IntN(4), "failureDomains": pick(g, domains...)})
		meta := g.labelled("entry")
		if g.oneIn(4) {
			meta["annotations"] = fields{"topology.cluster.x-k8s.io/" + pick(g, "defer-upgrade", "hold-upgrade-sequence"): ""}
		}
		entries = append(entries, add(entry, fields{"name": name, "class": pick(g, poolClasses...), "metadata": meta, "variables": g.overrides()}))
	}
	topology := add(fields{"version": g.kubernetesVersion, "variables": values, "workers": fields{"machinePools": entries}},
		fields{"controlPlane": add(fields{}, fields{"metadata": g.labelled("topology"), "variables": g.overrides()})})
	elsewhere := ""
	if g.classNamespace != g.namespace {
		elsewhere = g.classNamespace
	}
	if g.clusterVersion == "v1beta1" {
		add(topology, fields{"class": "class", "classNamespace": elsewhere})
	} else {
		topology["classRef"] = add(fields{"name": "class"}, fields{"namespace": elsewhere})
	}
	cluster := manifest("cluster.x-k8s.io/"+g.clusterVersion, "Cluster", g.namespace, g.name, add(fields{"topology": topology}, fields{"clusterNetwork": g.network}))
	add(cluster.Object["metadata"].(fields), plain(g.metadata))
	return cluster
}

func (g *generator) value(v variable) fields {
	return fields{"name": v.name, "value": parse("value: " + pick(g, v.values...))["value"]}
}

func (g *generator) overrides() fields {
	var overrides []fields
	for _, v := range variables {
		if len(v.values) > 0 && g.oneIn(4) {
			overrides = append(overrides, g.value(v))
		}
	}
	if overrides == nil {
		return nil
	}
	return fields{"overrides": overrides}
}

func (g *generator) patches(c *corner) (patches []fields) {
	for i := range 8 + g.IntN(5) {
		var definitions []fields
		for range 1 + g.IntN(3) {
			r := pick(g, infrastructure, controlPlane, controlPlane, pool, pool, pool)
			var operations []fields
			for range 1 + g.IntN(4) {
				operations = append(operations, g.operations(r)...)
			}
			names := pick(g, []string{"*"}, []string{"system"}, []string{"user-*"}, []string{"*-large"}, []string{"*m", "user-small"})
			definitions = append(definitions, g.definition(r, names, operations))
		}
		patches = append(patches, add(fields{"name": fmt.Sprint("patch-", i), "definitions": definitions}, g.someOf(fields{"enabledIf": pick(g, conditions...)})))
	}
	if c == nil {
		return patches
	}
	operation := parse(c.operation)
	add(operation, fields{"op": cmp.Or(text(operation["op"]), "add"), "path": cmp.Or(text(operation["path"]), g.freePath(pool))})
	if c.structured && !g.aso {
		// No field of the classic API holds a value of any type, so the value is only worked out.
		return append(patches, g.cornerPatch(c, operation, fields{"op": "remove", "path": operation["path"]}))
	}
	return append(patches, g.cornerPatch(c, operation))
}

func (g *generator) cornerPatch(c *corner, operations ...fields) fields {
	return add(fields{"name": "corner", "definitions": []fields{g.definition(pool, []string{"*"}, operations)}}, fields{"enabledIf": c.enabledIf})
}

func (g *generator) definition(r role, names []string, operations []fields) fields {
	resources := map[role]fields{infrastructure: {"infrastructureCluster": true}, controlPlane: {"controlPlane": true}, pool: {"machinePoolClass": fields{"names": names}}}
	return fields{"selector": fields{"apiVersion": g.apiVersion(r), "kind": g.kind(r), "matchResources": resources[r]}, "jsonPatches": operations}
}

const (
	specPath     = "/spec/template/spec"
	metadataPath = "/spec/template/metadata"
)

// freePath returns a path that nothing has set, and that may hold text.
func (g *generator) freePath(r role) string {
	g.keys++
	key := fmt.Sprint(pick(g, "key", "a~1b", "c~0d"), g.keys)
	switch {
	case g.aso:
		return specPath + "/resources/0/spec/" + key
	case r == infrastructure:
		return fmt.Sprint(metadataPath, "/annotations/example.com~1key", g.keys)
	}
	return specPath + "/additionalTags/" + key
}

// operations returns some that succeed whatever came before them, and whose result the CRD allows.
func (g *generator) operations(r role) []fields {
	op := func(op, path string, source fields) fields { return add(fields{"op": op, "path": path}, source) }
	textual := func() fields { return pick(g, slices.Concat(textSources, roleSources[r])...).source() }
	label := metadataPath + "/" + pick(g, "labels", "annotations") + "/" + pick(g, "shared", "patched", "cluster.x-k8s.io~1cluster-name")
	word := pick(g, byValue(`one`), byVariable("size"), byTemplate("{{ .size | lower }}")).source()
	choices := [][]fields{
		{op("add", g.freePath(r), textual())},
		{op("add", g.freePath(r), textual())},
	}
	if g.nested {
		choices = append(choices, []fields{op("add", label, word)},
			[]fields{op("add", label, byValue("two").source()), op(pick(g, "replace", "remove"), label, word)})
	}
	if path := g.freePath(r); g.nested && g.aso {
		choices = append(choices, []fields{op("add", path, byVariable("disk").source()), op("add", path+"/cache/more", textual())})
	}
	switch {
	case g.aso:
		resource := specPath + "/resources/0/spec"
		choices = append(choices,
			[]fields{op("add", g.freePath(r), pick(g, structuredSources...).source())},
			[]fields{op("add", g.freePath(r), pick(g, structuredSources...).source())},
			[]fields{op("add", resource+"/list/"+pick(g, "-", "0"), pick(g, structuredSources...).source())},
			[]fields{op("add", resource+"/tags/given", textual())},
			[]fields{op("add", specPath+"/resources/-", byTemplate("apiVersion: example.azure.com/v1\nkind: Further\nspec:\n  disk: {{- toPrettyJson .disk | nindent 4 }}").source())})
	case r != infrastructure:
		list, scalar := "/availabilityZones/", "/sku"
		if r == controlPlane {
			list, scalar = "/asoManagedClusterPatches/", pick(g, "/location", "/version")
		} else {
			choices = append(choices, []fields{op("add", specPath+"/maxPods", pick(g, byVariable("count"), byVariable("disk.gb"), byTemplate("{{ mul .count 2 }}")).source())},
				[]fields{op("add", specPath+"/nodeLabels", byVariable("tags").source())})
		}
		choices = append(choices,
			[]fields{op("add", specPath+list+pick(g, "-", "0"), textual())},
			[]fields{op("replace", specPath+scalar, word)},
			[]fields{op("add", specPath+"/additionalTags/spare", word), op("remove", specPath+"/additionalTags/spare", nil)})
	}
	return pick(g, choices...)
}

// add copies members to a map and returns it. It leaves out empty maps and texts, which v1beta2 refuses.
func add(to fields, sources ...fields) fields {
	for _, source := range sources {
		for key, value := range source {
			if key == "value" || !isEmpty(value) {
				to[key] = value
			}
		}
	}
	return to
}

func isEmpty(value any) bool {
	members, isMap := value.(fields)
	return value == "" || isMap && len(members) == 0
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

func manifest(apiVersion, kind, namespace, name string, spec fields) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: plain(fields{"apiVersion": apiVersion, "kind": kind, "metadata": fields{"namespace": namespace, "name": name}, "spec": spec})}
}

// plain returns a copy that holds JSON's types alone.
func plain(f fields) fields {
	data, err := json.Marshal(f)
	if err != nil {
		panic(err)
	}
	return parse(string(data))
}

// parse reads YAML that is written in this package.
func parse(text string) (f fields) {
	if err := yaml.Unmarshal([]byte(text), &f); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return f
}
