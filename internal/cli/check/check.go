// Package check judges the change between two trees of manifests, without a cluster.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// inputID names the findings about the files themselves.
const inputID = "input"

// Options name the two trees.
type Options struct {
	// Paths hold the objects as they will be, and Before as they are.
	Paths, Before []string
	// Namespace is that of objects that name none.
	Namespace string
	Stdin     io.Reader
}

// Run judges the change. If the files are at fault, the report holds findings
// of level report.Error and nothing else.
func Run(ctx context.Context, e *engine.Engine, options Options) (*report.Report, error) {
	if slices.Contains(options.Paths, manifest.Stdin) && slices.Contains(options.Before, manifest.Stdin) {
		return nil, errors.New("standard input can be only one side of the change; save the other to a file")
	}
	r := &report.Report{Command: "check", Rules: map[string]string{inputID: "The manifests can be read, and hold what it takes to judge them."}}
	r.Describe(e)

	before, beforeErr := load(e, options.Before, options)
	after, afterErr := load(e, options.Paths, options)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		r.Findings = inputFaults(err)
		return r, nil
	}
	// The change may be the one that adds the quotes, so the old side is not held to them.
	if err := addQuotes(before); err != nil {
		return nil, err
	}
	if err := errors.Join(unusable(ctx, e, before), unusable(ctx, e, after)); err != nil {
		r.Findings = inputFaults(err)
		return r, nil
	}

	c, err := plan(ctx, e, before, after)
	if err != nil {
		return nil, err
	}
	if r.Findings, err = c.judge(ctx); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(after, judgedInItself) {
		r.Findings = append(r.Findings, nothingFound(len(before)))
	}
	if len(options.Before) > 0 && !slices.ContainsFunc(before, judgedInItself) && slices.ContainsFunc(after, judgedInItself) {
		r.Findings = append(r.Findings, report.Finding{Level: report.Note, Rule: inputID,
			Problem: "found no relevant object in --before, so every object counts as new", Remedy: "unless this is the first commit, check that path"})
	}
	summarize(r, c)
	return r, nil
}

// load returns the objects that some rule judges or reads, each in its namespace.
func load(e *engine.Engine, paths []string, options Options) ([]manifest.Document, error) {
	documents, err := manifest.Load(paths, options.Stdin)
	if err != nil {
		return nil, err
	}
	relevant := relevantKinds(e)
	documents = slices.DeleteFunc(documents, func(d manifest.Document) bool { return !relevant[d.Object.Kind] })
	for i, d := range documents {
		if documents[i].Object, err = identified(d, options.Namespace); err != nil {
			return nil, &manifest.Error{File: d.File, Line: d.Line("metadata"), Cause: err.Error()}
		}
	}
	return documents, manifest.Unique(documents)
}

// identified gives an object the namespace and name that it would be stored under.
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

func relevantKinds(e *engine.Engine) map[schema.GroupKind]bool {
	// No rule reads this template, but a topology's control plane is worked out from it.
	relevant := map[schema.GroupKind]bool{kinds.ASOControlPlaneTemplate: true}
	needs := e.Needs()
	for _, read := range needs.Reads {
		relevant[read.Kind] = true
	}
	for _, index := range needs.Indexes {
		for _, kind := range index.Kinds {
			relevant[kind] = true
		}
	}
	for _, entry := range e.Rules() {
		for _, target := range entry.Targets {
			relevant[target.Kind] = relevant[target.Kind] || e.Enabled(entry)
		}
	}
	return relevant
}

// judgedInItself leaves out the kinds that matter only for what they hold.
func judgedInItself(d manifest.Document) bool {
	return d.Object.Kind != kinds.Namespace && d.Object.Kind != kinds.CRD
}

func nothingFound(before int) report.Finding {
	f := report.Finding{Level: report.Warn, Rule: inputID, Problem: "found no relevant object: the input holds no kind that a rule judges",
		Remedy: "check the paths, or the command that renders them"}
	if before > 0 {
		f.Problem += ", so what is in --before counts as pruned"
	}
	return f
}

// inputFaults gives each of the errors that err joins a finding.
func inputFaults(err error) (findings []report.Finding) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			findings = append(findings, inputFaults(part)...)
		}
		return findings
	}
	f := report.Finding{Level: report.Error, Rule: inputID, Problem: err.Error()}
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		f.File, f.Line, f.Problem = fault.File, fault.Line, fault.Cause
	}
	return []report.Finding{f}
}

func summarize(r *report.Report, c *commit) {
	count := map[operation]int{}
	for _, s := range c.steps {
		count[s.operation()]++
	}
	creates, updates, prunes := count[rule.Create], count[rule.Update], count[rule.Delete]
	r.Counts = map[string]int{"created": creates, "updated": updates, "pruned": prunes, "unchanged": c.unchanged}
	r.Summary = fmt.Sprintf("Checked %s (%d created, %d updated, %d pruned, %d unchanged)",
		report.Plural(len(c.steps)+c.unchanged, "object"), creates, updates, prunes, c.unchanged)
}
