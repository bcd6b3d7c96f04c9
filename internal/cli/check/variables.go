package check

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

var (
	// variable matches ${NAME} and ${NAME:=default}, but not the escaped $${NAME}.
	variable  = regexp.MustCompile(`(?:^|[^$])\$\{([A-Za-z_]\w*)`)
	listIndex = regexp.MustCompile(`\[\d+\]`)
)

func hasVariable(text string) bool { return variable.MatchString(text) }

func variableFault(d manifest.Document, path string) *manifest.Error {
	return faultAt(d, path, "the variable ${%s} is not filled in, and a rule reads this field; substitute it first, with envsubst or clusterctl generate yaml",
		variable.FindStringSubmatch(d.Object.Get(path).Text())[1])
}

// unfilledVariables reports the variables in the fields that rules declare.
func unfilledVariables(read declaredFields, d manifest.Document) (faults []*manifest.Error) {
	if d.Object.Kind == kinds.CRD || d.Object.Kind == kinds.Secret {
		return nil
	}
	for path, value := range scalars(d.Object.Root, "", func(v object.Value) bool { return slices.Contains(v.Raw(), '$') }) {
		if hasVariable(value.Text()) && hasVariable(d.Object.Get(path).Text()) && read.include(d.Object.Kind, path) {
			faults = append(faults, variableFault(d, path))
		}
	}
	return faults
}

// deniedVariables reports the variables that were denied as if they were values, by a rule that does not declare their fields.
func deniedVariables(j *judgedStep) (faults []error) {
	for _, f := range j.findings {
		if isDenial(f) && j.New != nil && hasVariable(j.Source.Object.Get(f.Path).Text()) {
			faults = append(faults, variableFault(j.Source, f.Path))
		}
	}
	return faults
}

// declaredFields holds the paths that rules read, with [] for any list index.
type declaredFields struct {
	// trees are read with all that is below them, and values only in themselves.
	trees, values map[schema.GroupKind][]string
}

// containers hold much that no rule reads, so declaring one says little.
var containers = []string{"spec", "spec.resources", "spec.template", "spec.template.spec", "spec.template.spec.resources", "spec.topology",
	model.TopologyPoolsPath, "metadata.labels", "metadata.annotations"}

func fieldsRead(e *engine.Engine) declaredFields {
	fields := declaredFields{trees: map[schema.GroupKind][]string{}, values: map[schema.GroupKind][]string{}}
	for _, read := range e.Needs().Reads {
		fields.trees[read.Kind] = append(fields.trees[read.Kind], read.Paths...)
	}
	for _, entry := range e.Rules() {
		if !e.Enabled(entry) || entry.Mutates() {
			continue
		}
		for _, target := range entry.Targets {
			fields.trees[target.Kind] = append(fields.trees[target.Kind], target.Fields...)
		}
		for kind, paths := range entry.Inspects {
			fields.values[kind] = append(fields.values[kind], paths...)
		}
	}
	for kind, paths := range fields.trees {
		fields.trees[kind] = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(containers, path) })
	}
	return fields
}

func (fields declaredFields) include(kind schema.GroupKind, path string) bool {
	path = listIndex.ReplaceAllString(path, "[]")
	return path == "metadata.name" || path == "metadata.namespace" || slices.Contains(fields.values[kind], path) ||
		slices.ContainsFunc(fields.trees[kind], func(tree string) bool {
			rest, ok := strings.CutPrefix(path, tree)
			return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
}
