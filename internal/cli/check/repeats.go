package check

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

var weights = map[report.Level]int{report.Deny: 2, report.Warn: 1}

// dropRepeats reports once a fault that is found in both a pool and its MachinePool.
// The graver finding stays. Of two that weigh the same the pool's stays, since it names the mode.
func dropRepeats(all []*judgedStep, byRef map[object.Ref]*judgedStep) {
	for _, machinePool := range all {
		if pool := byRef[machinePool.Partner]; machinePool.Ref().Kind == kinds.MachinePool && pool != nil {
			machinePool.dropRepeatsOf(pool)
			pool.dropRepeatsOf(machinePool)
		}
	}
}

// dropRepeatsOf removes each finding that the other step has too, and at least as grave.
func (j *judgedStep) dropRepeatsOf(other *judgedStep) {
	bothPruned := j.New == nil && other.New == nil
	j.findings = slices.DeleteFunc(j.findings, func(f report.Finding) bool {
		return slices.ContainsFunc(other.findings, func(g report.Finding) bool {
			betweenThem := f.Related == other.Ref() && g.Related == j.Ref()
			withTheSameThird := f.Related.Name != "" && f.Related == g.Related
			return f.Rule == g.Rule && weights[g.Level] >= weights[f.Level] && (bothPruned || betweenThem || withTheSameThird)
		})
	})
}
