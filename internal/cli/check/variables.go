package check

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/internal/state/store"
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
	variable  = regexp.MustCompile(`(?:^|[^$])\$\{([A-Za-z_]\w*)`)
	listIndex = regexp.MustCompile(`\[\d+\]`)
)

// unfilled reports the variables in fields that a rule reads.
func unfilled(ctx context.Context, e *engine.Engine, fields fieldSet, d manifest.Document) (faults []error) {
	if d.Object.Kind == kinds.CRD || d.Object.Kind == kinds.Secret {
		return nil
	}
	trials := 0
	for path, value := range scalars(d.Object.Root, "", mayHoldVariable) {
		name := variable.FindStringSubmatch(value.Text())
		if name == nil {
			continue
		}
		if !fields.cover(d.Object.Kind, path) {
			if trials++; trials > maxTrials || !changesVerdict(ctx, e, d.Object, path) {
				continue
			}
		}
		faults = append(faults, &manifest.Error{File: d.File, Line: d.Line(path), Cause: fmt.Sprintf(
			"%s: the variable ${%s} is not filled in, and a rule reads this field; substitute it first, with envsubst or clusterctl generate yaml", path, name[1])})
	}
	return faults
}

func mayHoldVariable(v object.Value) bool { return slices.Contains(v.Raw(), '$') }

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

// changesVerdict finds out by trial whether a rule reads a field: whether another
// value there changes what creating the object draws, or is an update that draws anything.
func changesVerdict(ctx context.Context, e *engine.Engine, o *object.Object, path string) bool {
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
