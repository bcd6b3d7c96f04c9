package check

import (
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/state/overlay"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

var changeNames = map[operation]string{rule.Create: "create", rule.Update: "update", rule.Delete: "prune"}

// judgement is a step and what was found in it.
type judgement struct {
	*step
	cluster object.Ref
	// partner is the other half of a node pool: its MachinePool, or the reverse.
	partner  object.Ref
	view     overlay.View
	findings []report.Finding
	// takesOver means that the object claims something in Azure that a prune deletes.
	takesOver bool
}

// judge judges each step against the result of all the others.
func (c *commit) judge(ctx context.Context) ([]report.Finding, error) {
	var all []*judgement
	denied := map[object.Ref]bool{}
	for _, s := range c.steps {
		j, err := c.judgeStep(ctx, s)
		if err != nil {
			return nil, located(s.source, err)
		}
		if j != nil {
			all = append(all, j)
			denied[j.cluster] = denied[j.cluster] || slices.ContainsFunc(j.findings, isDenial)
		}
	}
	for _, j := range all {
		if denied[j.cluster] || j.takesOver {
			continue
		}
		if err := c.judgeAlone(ctx, j); err != nil {
			return nil, located(j.source, err)
		}
	}
	if err := c.dropRepeats(ctx, all); err != nil {
		return nil, err
	}
	var findings []report.Finding
	for _, j := range all {
		findings = append(findings, j.findings...)
	}
	return findings, nil
}

func isDenial(f report.Finding) bool { return f.Level == report.Deny }

// judgeStep returns nil for a prune that is part of a teardown: the Cluster's
// own deletion is then the one request that the webhook would hold up.
func (c *commit) judgeStep(ctx context.Context, s *step) (*judgement, error) {
	change := s.change()
	home := c.before
	if s.old == nil {
		home = c.after
	}
	place, err := model.Locate(ctx, home, &change, false)
	if err != nil {
		return nil, err
	}
	j := &judgement{step: s, view: c.viewFor(s), cluster: object.Ref{Kind: kinds.Cluster, Namespace: s.ref().Namespace, Name: place.ClusterName}}
	if s.next == nil && s.ref() != j.cluster && c.pruned(j.cluster) {
		return nil, nil
	}

	if s.ref().Kind == kinds.MachinePool {
		j.partner = model.MachinePool{Object: s.source.Object}.InfrastructureRef()
		// A MachinePool takes away the pool that it had, whatever else happens to that pool.
		if had := (model.MachinePool{Object: s.old}).InfrastructureRef(); s.old != nil && (s.next == nil || had != j.partner || c.pruned(had)) {
			j.restore(c.byRef[had])
		}
	} else if place.MachinePool.Object != nil {
		if j.partner = place.MachinePool.Ref; c.pruned(j.partner) {
			j.restore(c.byRef[j.partner])
		}
	}
	findings, err := c.validate(ctx, j, j.view, j.change())
	if err != nil {
		return nil, err
	}
	j.findings = slices.Concat(findings, c.unjudgedDrop(j))
	if slices.ContainsFunc(findings, isDenial) {
		return j, nil
	}
	likelyMistakes, err := c.likelyMistakes(ctx, j)
	j.findings = append(j.findings, likelyMistakes...)
	return j, err
}

// finding returns one of the command's own findings about the step.
func (j *judgement) finding(level report.Level, path, problem, remedy string) report.Finding {
	return report.Finding{Level: level, Rule: inputID, Object: j.ref(), Cluster: j.cluster.Name, Change: changeNames[j.operation()],
		File: j.source.File, Line: j.source.Line(path), Path: path, Problem: problem, Remedy: remedy}
}

func (c *commit) pruned(ref object.Ref) bool { return c.byRef[ref] != nil && c.byRef[ref].next == nil }

// restore shows the object of another step as it was.
func (j *judgement) restore(other *step) {
	if other != nil && other.old != nil {
		j.view.Shown = append(j.view.Shown, other.old)
	}
}

func (c *commit) validate(ctx context.Context, j *judgement, view model.View, change model.Change) ([]report.Finding, error) {
	verdict, err := c.engine.Validate(ctx, &engine.State{View: view}, change)
	findings := report.FromVerdict(verdict, j.ref(), j.cluster.Name)
	for i := range findings {
		f := &findings[i]
		f.Change, f.File, f.Line = changeNames[j.operation()], j.source.File, j.source.Line(f.Path)
	}
	return findings, err
}

// judgeAlone warns of a step of a sound commit that the webhook would refuse,
// because it sees each request against the old state.
func (c *commit) judgeAlone(ctx context.Context, j *judgement) error {
	if kind := j.ref().Kind; j.next == nil && !model.IsPool(kind) && kind != kinds.MachinePool {
		// Whatever held this prune up is gone once the rest has been applied, and prunes come last.
		return nil
	}
	// This is the webhook's view. Only a DELETE needs to be told that manifests have no finalizers.
	change := j.change()
	change.FromFiles = j.next == nil
	alone, err := c.validate(ctx, j, c.before, change)
	alone = slices.DeleteFunc(alone, func(f report.Finding) bool { return !isDenial(f) })
	for _, f := range alone {
		j.findings = slices.DeleteFunc(j.findings, func(weaker report.Finding) bool { return weaker.Rule == f.Rule })
	}
	for _, f := range alone {
		f.Level = report.Warn
		f.Problem = "the result of this change is sound, but the live webhook judges each object against the old state " +
			"and would refuse this step, so split the change into two commits. It would say: " + f.Problem
		j.findings = append(j.findings, f)
	}
	return err
}
