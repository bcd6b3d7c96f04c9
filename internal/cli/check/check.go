// Package check judges the change between two trees of manifests, without a cluster.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/offline"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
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

	after, afterErr := loadNew(e, options)
	before, oldFaults, beforeErr := loadOld(e, options, after)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		r.Findings = inputFaults(err)
		return r, nil
	}
	c, err := offline.NewCommit(ctx, e, before, after)
	if err != nil {
		return nil, err
	}
	findings, err := judge(ctx, e, c)
	if _, inInput := errors.AsType[*manifest.Error](err); inInput {
		r.Findings = inputFaults(err)
		return r, nil
	} else if err != nil {
		return nil, err
	}
	r.Findings = slices.Concat(findings, oldFaults)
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

func summarize(r *report.Report, c *offline.Commit) {
	count := map[admissionv1.Operation]int{}
	for _, s := range c.Steps {
		if s.Origin == nil {
			count[s.Operation()]++
		}
	}
	creates, updates, prunes := count[rule.Create], count[rule.Update], count[rule.Delete]
	r.Counts = map[string]int{"created": creates, "updated": updates, "pruned": prunes, "unchanged": c.Unchanged}
	r.Summary = fmt.Sprintf("Checked %s (%d created, %d updated, %d pruned, %d unchanged)",
		report.Plural(creates+updates+prunes+c.Unchanged, "object"), creates, updates, prunes, c.Unchanged)
}
