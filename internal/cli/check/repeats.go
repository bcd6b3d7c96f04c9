package check

import (
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

var weights = map[report.Level]int{report.Deny: 2, report.Warn: 1}

// dropRepeats reports once a fault that both halves of a node pool draw. The
// graver finding stays; of two alike, the pool's, since it names the mode.
func (c *commit) dropRepeats(ctx context.Context, all []*judgement) error {
	byRef := map[object.Ref]*judgement{}
	for _, j := range all {
		byRef[j.ref()] = j
	}
	for _, machinePool := range all {
		pool := byRef[machinePool.partner]
		if machinePool.ref().Kind != kinds.MachinePool || pool == nil || !model.IsPool(pool.ref().Kind) ||
			len(pool.findings) == 0 || len(machinePool.findings) == 0 {
			continue
		}
		ofPool, err := c.shared(ctx, pool)
		if err != nil {
			return located(pool.source, err)
		}
		ofMachinePool, err := c.shared(ctx, machinePool)
		if err != nil {
			return located(machinePool.source, err)
		}
		machinePool.drop(ofMachinePool, ofPool, 0)
		pool.drop(ofPool, ofMachinePool, 1)
	}
	return nil
}

// shared returns the findings that are about the node pool as a whole: those of
// a prune, and those that would not arise without the other half.
func (c *commit) shared(ctx context.Context, j *judgement) ([]report.Finding, error) {
	if j.next == nil {
		return slices.Clone(j.findings), nil
	}
	view := j.view
	view.Hidden = func(ref object.Ref) bool { return ref == j.partner || (j.view.Hidden != nil && j.view.Hidden(ref)) }
	own, err := c.validate(ctx, j, view, j.change())
	return slices.DeleteFunc(slices.Clone(j.findings), func(f report.Finding) bool { return slices.Contains(own, f) }), err
}

// drop removes each candidate that a finding of the same rule outweighs by at least margin.
func (j *judgement) drop(candidates, rivals []report.Finding, margin int) {
	j.findings = slices.DeleteFunc(j.findings, func(f report.Finding) bool {
		return slices.Contains(candidates, f) && slices.ContainsFunc(rivals, func(rival report.Finding) bool {
			return rival.Rule == f.Rule && weights[rival.Level] >= weights[f.Level]+margin
		})
	})
}
