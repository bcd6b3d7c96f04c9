package check

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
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
		faults = slices.Concat(faults, unquotedLabels(d), badNames(d), unfilled(ctx, e, fields, d))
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

var versionField = regexp.MustCompile(`^spec\.(template\.spec\.)?(version|topology\.version|(resources\[\d+\]\.spec\.(agentPoolProfiles\[\d+\]\.)?)?(kubernetes|orchestrator)Version)$`)

var versioned = []schema.GroupKind{
	kinds.Cluster, kinds.MachinePool, kinds.ClassicControlPlane, kinds.ClassicControlPlaneTemplate, kinds.ASOControlPlane,
	kinds.ASOControlPlaneTemplate, kinds.ASOPool, kinds.ASOPoolTemplate, kinds.ManagedCluster, kinds.AgentPool,
}

// mistypedLabels returns the paths of the labels and annotations that YAML reads as a boolean or a number.
func mistypedLabels(o *object.Object) (paths []string) {
	for _, section := range []string{"metadata.labels", "metadata.annotations"} {
		for path, value := range scalars(o.Get(section), section, func(v object.Value) bool { return v.Type() != object.String }) {
			if value.Type() == object.Bool || value.Type() == object.Number {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// unquotedLabels reports what the API server would refuse. Let through,
// capz-guard/protect: true would look like protection and give none.
func unquotedLabels(d manifest.Document) (faults []error) {
	for _, path := range mistypedLabels(d.Object) {
		written := d.Written(path)
		faults = append(faults, &manifest.Error{File: d.File, Line: d.Line(path), Cause: fmt.Sprintf(
			"%s: unquoted %s is read as a %s, but labels and annotations are strings; put it in quotes: %q", path, written, d.Object.Get(path).Type(), written)})
	}
	return faults
}

// addQuotes reads unquoted versions, labels and annotations as their authors meant them.
func addQuotes(documents []manifest.Document) (err error) {
	for i, d := range documents {
		var edits []object.Edit
		for _, path := range slices.Concat(numericVersions(d.Object), mistypedLabels(d.Object)) {
			edits = append(edits, object.Edit{Path: path, Value: object.Of(d.Written(path))})
		}
		if documents[i].Object, _, err = d.Object.Apply(edits...); err != nil {
			return located(d, err)
		}
	}
	return nil
}
