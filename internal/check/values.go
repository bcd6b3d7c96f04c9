package check

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/store"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// maxTrials bounds, for each object, the variables that are tried on the rules.
const maxTrials = 64

var (
	// variable matches ${NAME} and ${NAME:=default}, but not the escaped $${NAME}.
	variable     = regexp.MustCompile(`(?:^|[^$])\$\{([A-Za-z_]\w*)`)
	listIndex    = regexp.MustCompile(`\[\d+\]`)
	versionField = regexp.MustCompile(`^spec\.(template\.spec\.)?(version|topology\.version|(resources\[\d+\]\.spec\.(agentPoolProfiles\[\d+\]\.)?)?(kubernetes|orchestrator)Version)$`)
)

// unusable reports the values on which any verdict would be a guess.
func unusable(ctx context.Context, e *engine.Engine, documents []manifest.Document) error {
	var faults []error
	fields := declaredFields(e)
	for _, d := range documents {
		for _, path := range numericVersions(d.Object) {
			written := d.Written(path)
			faults = append(faults, &manifest.Error{File: d.File, Line: d.Line(path), Cause: fmt.Sprintf(
				"%s: unquoted %s is read as the number %s, but a version is a string; put it in quotes: %q", path, written, d.Object.Get(path), written)})
		}
		faults = append(faults, badNames(d)...)
		if d.Object.Kind == kinds.CRD || d.Object.Kind == kinds.Secret {
			continue
		}
		trials := 0
		for path, value := range scalars(d.Object.Root, "", mayHoldVariable) {
			name := variable.FindStringSubmatch(value.Text())
			if name == nil {
				continue
			}
			if !fields.cover(d.Object.Kind, path) {
				if trials++; trials > maxTrials || !swaysVerdict(ctx, e, d.Object, path) {
					continue
				}
			}
			faults = append(faults, &manifest.Error{File: d.File, Line: d.Line(path), Cause: fmt.Sprintf(
				"%s: the variable ${%s} is not filled in, and a rule reads this field; substitute it first, with envsubst or clusterctl generate yaml", path, name[1])})
		}
	}
	return errors.Join(faults...)
}

// badNames reports a name that the API server would refuse. Let through, a typo
// in one would read as the prune of one object and the creation of another.
func badNames(d manifest.Document) (faults []error) {
	if !slices.Contains(known, d.Object.Kind) {
		return nil
	}
	for _, path := range []string{"metadata.name", "metadata.namespace"} {
		if name := d.Object.Get(path); name.Exists() && !variable.MatchString(name.Text()) && len(validation.IsDNS1123Subdomain(name.Text())) > 0 {
			faults = append(faults, &manifest.Error{File: d.File, Line: d.Line(path), Cause: fmt.Sprintf(
				"%s: %s is no valid name; use at most 253 lower-case letters, digits, and inner hyphens and dots", path, name)})
		}
	}
	return faults
}

var known = kinds.Known()

func mayHoldVariable(v object.Value) bool { return slices.Contains(v.Raw(), '$') }

func numericVersions(o *object.Object) (paths []string) {
	if !slices.Contains(versioned, o.Kind) {
		return nil
	}
	for path, value := range scalars(o.Get("spec"), "spec", func(v object.Value) bool { return v.Type() != object.String }) {
		if value.Type() == object.Number && versionField.MatchString(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

var versioned = []schema.GroupKind{
	kinds.Cluster, kinds.MachinePool, kinds.ClassicControlPlane, kinds.ClassicControlPlaneTemplate, kinds.ASOControlPlane,
	kinds.ASOControlPlaneTemplate, kinds.ASOPool, kinds.ASOPoolTemplate, kinds.ManagedCluster, kinds.AgentPool,
}

// quoteVersions reads unquoted versions as their authors meant them.
func quoteVersions(documents []manifest.Document) (err error) {
	for i, d := range documents {
		var edits []object.Edit
		for _, path := range numericVersions(d.Object) {
			edits = append(edits, object.Edit{Path: path, Value: object.Of(d.Written(path))})
		}
		if documents[i].Object, _, err = d.Object.Apply(edits...); err != nil {
			return located(d, err)
		}
	}
	return nil
}

// scalars ranges over the paths and values below v, leaving out whatever wanted turns down.
func scalars(v object.Value, path string, wanted func(object.Value) bool) iter.Seq2[string, object.Value] {
	return func(yield func(string, object.Value) bool) { walk(v, path, wanted, yield) }
}

func walk(v object.Value, path string, wanted func(object.Value) bool, yield func(string, object.Value) bool) bool {
	if v.Type() != object.Map && v.Type() != object.List {
		return yield(path, v)
	}
	for i, item := range v.Items() {
		if wanted(item) && !walk(item, path+"["+strconv.Itoa(i)+"]", wanted, yield) {
			return false
		}
	}
	for name, member := range v.Fields() {
		if !wanted(member) {
			continue
		}
		step := "." + name
		if strings.ContainsAny(name, "./") {
			step = "[" + name + "]"
		}
		if !walk(member, strings.TrimPrefix(path+step, "."), wanted, yield) {
			return false
		}
	}
	return true
}

// fieldSet holds the paths that rules declare, with [] for any list index.
type fieldSet map[schema.GroupKind][]string

// containers hold much that no rule reads, so declaring one says little.
var containers = []string{"spec", "spec.resources", "spec.template", "spec.template.spec", "spec.template.spec.resources", "spec.topology",
	model.TopologyPoolsPath, "metadata.labels", "metadata.annotations"}

func declaredFields(e *engine.Engine) fieldSet {
	fields := fieldSet{}
	for _, read := range e.Needs().Reads {
		fields[read.Kind] = append(fields[read.Kind], read.Paths...)
	}
	for _, entry := range e.Rules() {
		for _, target := range entry.Targets {
			if e.Enabled(entry) && !entry.Mutates() {
				fields[target.Kind] = append(fields[target.Kind], target.Fields...)
			}
		}
	}
	for kind, paths := range fields {
		fields[kind] = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(containers, path) })
	}
	return fields
}

func (fs fieldSet) cover(kind schema.GroupKind, path string) bool {
	path = listIndex.ReplaceAllString(path, "[]")
	return path == "metadata.name" || path == "metadata.namespace" || slices.ContainsFunc(fs[kind], func(declared string) bool {
		rest, ok := strings.CutPrefix(path, declared)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

var standIns = []object.Value{object.Of("x"), object.Of(1 << 20), object.Of(true)}

// swaysVerdict finds out by trial whether a rule reads a field: whether another
// value there changes what creating the object draws, or is an update that draws anything.
func swaysVerdict(ctx context.Context, e *engine.Engine, o *object.Object, path string) bool {
	state := &engine.State{View: store.New(e.Needs())}
	results := func(operation operation, old, next *object.Object) []engine.Result {
		// A rule that fails here fails again when the object is judged, which reports it.
		verdict, _ := e.Validate(ctx, state, model.Change{Operation: operation, Old: old, Object: next, FromFiles: true})
		return verdict.Results
	}
	old, err := running(ctx, o, state.View, state.View)
	if err != nil {
		return false
	}
	asWritten := results(rule.Create, nil, old)
	return slices.ContainsFunc(standIns, func(standIn object.Value) bool {
		next, _, err := old.Apply(object.Edit{Path: path, Value: standIn})
		return err == nil && (!slices.Equal(asWritten, results(rule.Create, nil, next)) || len(results(rule.Update, old, next)) > 0)
	})
}
