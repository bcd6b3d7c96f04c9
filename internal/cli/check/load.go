package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/offline"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// loadNew reads the new tree. The error joins all that is wrong with its files.
func loadNew(e *engine.Engine, options Options) ([]manifest.Document, error) {
	documents, err := manifest.Load(options.Paths, options.Stdin)
	if err != nil {
		return nil, err
	}
	documents, faults := relevant(e, documents, options.Namespace)
	if err := errors.Join(joinFaults(faults), manifest.Unique(documents)); err != nil {
		return nil, err
	}
	read := fieldsRead(e)
	for _, d := range documents {
		faults = slices.Concat(faults, unquotedValues(d), badNames(d), unfilledVariables(read, d))
	}
	return documents, joinFaults(faults)
}

// loadOld reads the old tree. The change may be the one that repairs it, so its faults
// are findings and stop nothing. The error is for a path that cannot be read.
func loadOld(e *engine.Engine, options Options, after []manifest.Document) ([]manifest.Document, []report.Finding, error) {
	documents, faults, err := manifest.LoadLenient(options.Before, options.Stdin)
	if err != nil {
		return nil, nil, err
	}
	documents, unnamed := relevant(e, documents, options.Namespace)
	documents, repeated := manifest.KeepLast(documents)
	faults = slices.Concat(faults, unnamed, repeated)

	stays := make(map[object.Ref]bool, len(after))
	for _, d := range after {
		stays[d.Object.Ref] = true
	}
	read := fieldsRead(e)
	var usable []manifest.Document
	for _, d := range documents {
		quoted, err := withQuotes(d)
		if err != nil {
			return nil, nil, d.Wrap(err)
		}
		d.Object = quoted
		names, variables := badNames(d), unfilledVariables(read, d)
		switch {
		case len(names) > 0:
			faults = append(faults, names[0]) // The API server refused it, so there is nothing to compare with.
		case len(variables) > 0 && (stays[d.Object.Ref] || hasVariable(d.Object.Namespace+"/"+d.Object.Name)):
			variables[0].Unread = true
			faults = append(faults, variables[0])
		case len(variables) > 0:
			variables[0].Unread = true // The prune is judged by the object's other fields.
			faults, usable = append(faults, variables[0]), append(usable, d)
		default:
			usable = append(usable, d)
		}
	}
	return usable, oldFaults(faults), nil
}

func oldFaults(faults []*manifest.Error) (findings []report.Finding) {
	for _, fault := range faults {
		f := report.Finding{Level: report.Note, Rule: inputID, File: fault.File, Line: fault.Line, Problem: "--before has a fault: " + fault.Cause}
		if fault.Unread {
			f.Level, f.Problem = report.Warn, "a change to this part of --before was not judged, since it has a fault: "+fault.Cause
		}
		findings = append(findings, f)
	}
	return findings
}

func joinFaults(faults []*manifest.Error) error {
	errs := make([]error, len(faults))
	for i, fault := range faults {
		errs[i] = fault
	}
	return errors.Join(errs...)
}

// relevant returns the objects that some rule judges or reads, each with the namespace and name that it would be stored under.
func relevant(e *engine.Engine, documents []manifest.Document, namespace string) (kept []manifest.Document, faults []*manifest.Error) {
	needed := offline.CommitKinds(e)
	for _, d := range documents {
		if !needed(d.Object.Kind) {
			continue
		}
		var err error
		if d.Object, err = identified(d, namespace); err != nil {
			faults = append(faults, &manifest.Error{File: d.File, Line: d.Line("metadata"), Cause: err.Error(), Unread: true})
		} else {
			kept = append(kept, d)
		}
	}
	return kept, faults
}

func identified(d manifest.Document, namespace string) (*object.Object, error) {
	o := d.Object
	var edits []object.Edit
	if kinds.APIOf(o.Kind).ClusterScoped {
		edits = append(edits, object.Edit{Path: "metadata.namespace"})
	} else if o.Namespace == "" {
		edits = append(edits, object.Edit{Path: "metadata.namespace", Value: object.Of(namespace)})
	}
	if o.Name == "" {
		generated := fmt.Sprintf("%s%05d", o.Get("metadata.generateName").Text(), d.Line(""))
		edits = append(edits, object.Edit{Path: "metadata.name", Value: object.Of(generated)})
	}
	o, _, err := o.Apply(edits...)
	if err != nil {
		return nil, err
	}
	return object.New(o.Root)
}
