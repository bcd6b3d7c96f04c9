package engine

import (
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// deriver is a validator that works out the writes that a controller will make because
// of a change, and has them judged. It confirms what it reports by live reads itself.
type deriver interface {
	Derive(ctx context.Context, req *rule.Request, judge func(context.Context, model.View, model.Change) (Verdict, error)) ([]Result, error)
}

// runDerivers adds what the validators find in the writes that the change leads to.
func (ev *evaluation) runDerivers(ctx context.Context, found *outcome) {
	if ev.change.Has(model.WholeCommit) {
		// The check command expands whole trees, and has those writes judged as steps of the commit.
		if ev.change.Has(model.Derived) {
			ev.capAsDerived(ctx, found)
		}
		return
	}
	bindings := ev.engine.derivers[ev.change.Kind()]
	if len(bindings) == 0 {
		return
	}
	s, matcher := ev.cached(), newMatcher(&ev.change)
	for _, b := range bindings {
		wanted, failOpen := matcher.match(b)
		if !wanted {
			continue
		}
		mode, err := ev.engine.policy.mode(ctx, b.Entry, s, ev.change.Subject())
		ev.running = ruleRun{Entry: b.Entry, mode: mode, failOpen: failOpen}
		if err == nil && mode != Off {
			err = ev.runDeriver(ctx, s, found)
		}
		if err != nil {
			found.failed = append(found.failed, ev.running.failed(err))
		}
	}
}

func (ev *evaluation) runDeriver(ctx context.Context, s *surroundings, found *outcome) error {
	if phase, yields, err := s.phaseFor(ctx, ev.running.Entry); err != nil || yields || phase == model.Arriving {
		return err
	}
	judge := func(ctx context.Context, view model.View, change model.Change) (Verdict, error) {
		return ev.engine.Validate(ctx, &State{View: view, Now: ev.state.Now}, change)
	}
	results, err := guard(ctx, func(ctx context.Context, req *rule.Request) ([]Result, error) {
		return ev.running.Rule.(deriver).Derive(ctx, req, judge)
	}, &rule.Request{Change: ev.change, Surroundings: s})

	direct := found.Results
	for _, result := range results {
		// A rule that has spoken of the change itself need not say so again.
		if slices.ContainsFunc(direct, func(d Result) bool {
			return d.Rule == result.Rule && (d.Severity == rule.Deny || result.Severity == rule.Warn)
		}) {
			continue
		}
		found.Results = append(found.Results, capped(result, ev.running.mode))
	}
	return err
}

// capped applies a deriver's mode, which is a ceiling on those of the other rules.
func capped(result Result, mode Mode) Result {
	if mode == Audit || (mode == Warn && result.denied()) {
		result.Action = action(result.Severity, mode)
	}
	return result
}

// capAsDerived applies that ceiling to a write that the caller has derived itself.
func (ev *evaluation) capAsDerived(ctx context.Context, found *outcome) {
	for _, entry := range ev.engine.rules {
		if _, derives := entry.Rule.(deriver); !derives {
			continue
		}
		// If the Namespace cannot be read, this is the strictest mode.
		mode, _ := ev.engine.policy.mode(ctx, entry, ev.cached(), ev.change.Subject())
		if mode == Off {
			found.Results = nil
		}
		for i, result := range found.Results {
			found.Results[i] = capped(result, mode)
		}
	}
}

// isTopologyDryRun reports whether the topology controller is only asking what a write
// would do. It is the real write that is judged, since only that can leave an Event.
func isTopologyDryRun(change *model.Change) bool {
	return change.DryRun && change.Object.Annotation(model.TopologyDryRunAnnotation).Exists() && topology.Owns(change.Object) &&
		change.Kind() != kinds.Cluster
}

// wouldStrandPool reports whether the request is the topology controller's CREATE of the
// MachinePool of a classic System pool. Were that refused, the controller would delete the
// pool, which CAPZ refuses for a cluster's last one, even after the Cluster has gone.
func (ev *evaluation) wouldStrandPool(ctx context.Context, s *surroundings) bool {
	change := &ev.change
	machinePool := model.MachinePool{Object: change.Object}
	if change.Operation != rule.Create || change.Kind() != kinds.MachinePool || change.Has(model.NotAMove) || change.Has(model.Manifests) ||
		!topology.Owns(change.Object) || machinePool.InfrastructureRef().Kind != kinds.ClassicPool {
		return false
	}
	pool, err := model.PoolOf(ctx, s.Live(), machinePool)
	return err != nil || pool.Get("spec.mode").Is("System")
}
