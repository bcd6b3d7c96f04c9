// Package versionskew compares the Kubernetes versions of AKS control planes and pools.
package versionskew

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/azure/asospec"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

// MaxBehind is how many minor versions a pool may be behind its control plane.
const MaxBehind = 3

const longTermSupport = "AKSLongTermSupport"

// Needs is what Check reads of other objects.
func Needs() model.Needs {
	return model.Needs{Reads: []model.Read{
		{Kind: kinds.ClassicControlPlane, Paths: []string{"status.autoUpgradeVersion", "spec.autoUpgradeProfile.upgradeChannel"}},
		{Kind: kinds.ASOControlPlane, Paths: model.ResourcePaths("supportPlan", "autoUpgradeProfile.upgradeChannel")},
		{Kind: kinds.ASOPool, Paths: model.ResourcePaths("orchestratorVersion")},
		topology.ClassRead,
	}}
}

// Check judges the versions that a change sets or alters, and no others.
func Check(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	switch req.Kind() {
	case kinds.ASOPool:
		return checkPins(ctx, req)
	case kinds.ClassicPool:
		return checkPatchedPin(ctx, req)
	case kinds.MachinePool:
		return checkMachinePool(ctx, req)
	case kinds.Cluster:
		return checkTopology(ctx, req)
	}
	return checkControlPlane(ctx, req)
}

// planeVersions is what is known of a control plane's versions.
type planeVersions struct {
	model.ControlPlane
	// running is unknown until Azure has created the cluster.
	spec, running, autoUpgraded version
	lts                         bool
	// wholeCommit is the fact model.WholeCommit.
	wholeCommit bool
}

func versionsOf(c model.ControlPlane, wholeCommit bool) planeVersions {
	return planeVersions{
		ControlPlane: c,
		spec:         parse(c.Version().Text()),
		running:      parse(c.RunningVersion()),
		autoUpgraded: parse(c.Get("status.autoUpgradeVersion").Text()),
		lts:          isLTS(c),
		wholeCommit:  wholeCommit,
	}
}

func isLTS(c model.ControlPlane) bool {
	// Patches that are too large to be read may set the plan.
	return setting(c, "supportPlan").Is(longTermSupport) || asospec.PatchesOf(c.Object).OverLimit
}

// setting returns a field that both APIs spell alike, after a classic control plane's patches.
func setting(c model.ControlPlane, field string) model.Field {
	return aks.Patched(c.Object, field, c.Settings().At(field))
}

// top is the highest version that the control plane has or has asked for.
func (p planeVersions) top() version { return highest(p.running, p.autoUpgraded, p.spec) }

// autoUpgrades reports whether Azure may have raised the pools past their specs.
func (p planeVersions) autoUpgrades() bool {
	channel := setting(p.ControlPlane, "autoUpgradeProfile.upgradeChannel")
	return channel.Is("stable") || channel.Is("rapid") || p.top().minorsAbove(p.spec) > 0
}

// changedTo returns the new version if it is one and differs from the old.
func changedTo(before, after string) (version, bool) {
	if before == after {
		return version{}, false
	}
	from, to := parse(before), parse(after)
	return to, to.known() && (!from.known() || from.compare(to) != 0 || (to.patched && !from.patched))
}
