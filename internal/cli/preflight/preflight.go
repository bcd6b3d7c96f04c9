// Package preflight tells whether a clusterctl move would finish. It stores
// nothing: its only writes are dry runs on the target.
package preflight

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// These are the IDs of the command's own findings.
const (
	preconditionID = "move-precondition"
	leftBehindID   = "left-behind"
	sourceID       = "source-refusal"
	targetID       = "target-refusal"
	overwriteID    = "target-overwrite"
	repairID       = "move-repair"
	notTriedID     = "not-tried"
)

func descriptions() map[string]string {
	return map[string]string{
		preconditionID: "clusterctl would not start the move, or would move nothing.",
		leftBehindID:   "The move would leave a part of a cluster on the source.",
		sourceID:       "The source's CAPZ release is known to refuse a step of the move.",
		targetID:       "The target refuses an object in a dry run.",
		overwriteID:    "The move would replace an object that the target already has.",
		repairID:       "An object was repaired before it was tried on the target.",
		notTriedID:     "Something could not be tried, and so has not passed.",
	}
}

// Options describe the move.
type Options struct {
	Namespace string
	Source    *kube.Client
	// Target may be nil, which leaves the target's side untried.
	Target   *kube.Client
	Progress io.Writer
}

// move is one run of the command.
type move struct {
	Options
	engine *engine.Engine
	graph  *graph
}

// Run examines the move of one namespace.
func Run(ctx context.Context, e *engine.Engine, options Options) (*report.Report, error) {
	m := &move{Options: options, engine: e}
	source, err := readInstallation(ctx, m.Source)
	if err != nil {
		return nil, fmt.Errorf("on the source: %w", err)
	}
	if source.clusterVersion == "" {
		return nil, fmt.Errorf("the source is no management cluster: it has no CRD %s; check --kubeconfig and --context", clusterCRD)
	}
	m.progress("Reading namespace %s on the source", m.Namespace)
	if m.graph, err = discover(ctx, m.Source, m.Namespace, source.providers); err != nil {
		return nil, fmt.Errorf("on the source: %w", err)
	}
	classes, err := m.foreignClasses(ctx)
	if err != nil {
		return nil, fmt.Errorf("on the source: %w", err)
	}

	r := &report.Report{Command: "preflight", Rules: descriptions()}
	r.Findings = slices.Concat(m.preconditions(), classes, m.leftBehind(), m.sourceRefusals(source))
	moving, outcomes := len(m.graph.sequence), map[outcome]int{}
	if m.Target == nil {
		outcomes[notTried] = moving
		r.Findings = append(r.Findings, report.Finding{Level: report.Note, Rule: notTriedID,
			Problem: "nothing was tried on the target", Remedy: "name it with --to-kubeconfig"})
	} else {
		findings, err := m.tryTarget(ctx, source, outcomes)
		if err != nil {
			return nil, fmt.Errorf("on the target: %w", err)
		}
		r.Findings = append(r.Findings, findings...)
	}
	r.Counts = map[string]int{"objects": moving, "accepted": outcomes[accepted], "refused": outcomes[refused], "notTried": outcomes[notTried]}
	r.Summary = fmt.Sprintf("Found %s to move from namespace %s (on the target: %d accepted, %d refused, %d not tried)",
		report.Plural(moving, "object"), m.Namespace, outcomes[accepted], outcomes[refused], outcomes[notTried])
	return r, nil
}

func (m *move) progress(format string, args ...any) {
	if m.Progress != nil {
		_, _ = fmt.Fprintln(m.Progress, report.Plain(fmt.Sprintf(format, args...)))
	}
}

// finding returns a finding about the node's object.
func (n *node) finding(level report.Level, id, path, problem, remedy string) report.Finding {
	return report.Finding{Level: level, Rule: id, Object: n.Ref, Cluster: n.cluster, Path: path, Problem: problem, Remedy: remedy}
}

func has(labels object.Value, key string) bool { return labels.Field(key).Exists() }
