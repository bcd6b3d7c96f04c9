package versionskew

import (
	"context"
	"fmt"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

// pinPath is where an embedded agent pool names its version.
const pinPath = "spec.orchestratorVersion"

func checkMachinePool(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	before, after := model.MachinePool{Object: req.Old}, model.MachinePool{Object: req.Object}
	to, changed := changedTo(before.Version(), after.Version())
	if !changed || !model.IsPool(after.InfrastructureRef().Kind) {
		return nil, nil
	}
	p, err := controlPlaneVersions(ctx, req)
	if err != nil {
		return nil, err
	}
	findings := p.checkPoolVersion("spec.template.spec.version", parse(before.Version()), to)
	if len(findings) == 0 {
		return nil, nil
	}
	// The MachinePool's version does not reach Azure if a patch replaces it.
	pool, err := model.PoolOf(ctx, req, after)
	if err != nil || patchedPin(pool.Object).Exists() {
		return nil, err
	}
	return findings, nil
}

func checkPins(ctx context.Context, req *rule.Request) (findings rule.Findings, err error) {
	for i, entry := range aks.Entries(req.Object) {
		pin := entry.Get(pinPath)
		if !pin.Exists() || !object.IsKind(entry, kinds.AgentPool) {
			continue
		}
		before := pinOf(req.Old, entry.Get("metadata.name"))
		if before.Equal(pin) {
			continue
		}
		to, changed := changedTo(before.Text(), pin.Text())
		if !changed {
			continue
		}
		p, err := controlPlaneVersions(ctx, req)
		if err != nil {
			return nil, err
		}
		if aks.Owns(p.ControlPlane, entry) {
			findings.Add(p.checkPoolVersion(fmt.Sprintf("spec.resources[%d].%s", i, pinPath), parse(before.Text()), to)...)
		}
	}
	return findings, nil
}

// patchedPin returns the version that a classic pool's patches give it in place of its MachinePool's. It is absent if there is none.
func patchedPin(pool *object.Object) model.Field {
	return aks.Patched(pool, "orchestratorVersion", model.Field{})
}

func checkPatchedPin(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	before, pin := patchedPin(req.Old).Text(), patchedPin(req.Object)
	to, changed := changedTo(before, pin.Text())
	if !changed {
		return nil, nil
	}
	p, err := controlPlaneVersions(ctx, req)
	if err != nil {
		return nil, err
	}
	return p.checkPoolVersion(pin.Path(), parse(before), to), nil
}

func pinOf(pool *object.Object, name object.Value) object.Value {
	for _, entry := range aks.Entries(pool) {
		if object.IsKind(entry, kinds.AgentPool) && entry.Get("metadata.name").Equal(name) {
			return entry.Get(pinPath)
		}
	}
	return object.Value{}
}

// controlPlaneVersions returns the control plane of the pool in a request. If there is none, no version of it is known.
func controlPlaneVersions(ctx context.Context, req *rule.Request) (planeVersions, error) {
	place, err := req.Place(ctx)
	if err != nil {
		return planeVersions{}, err
	}
	controlPlane, err := model.ControlPlaneOf(ctx, req, place.Cluster)
	return versionsOf(controlPlane, req.Has(model.WholeCommit)), err
}

// checkPoolVersion judges a pool that goes from one version, which may be unknown, to another.
func (p planeVersions) checkPoolVersion(path string, from, to version) rule.Findings {
	top := p.top()
	switch ahead := to.minorsAbove(top); {
	case !top.known():
	case ahead > 1:
		// A control plane with long-term support, or one that Azure has not created, may be making the same jump in this commit.
		return rule.Findings{aks.DenyIf(p.wholeCommit || (p.running.known() && !p.lts),
			rule.Denyf(path, "%s is two or more minor versions ahead of the control plane's %s, and AKS refuses a pool newer than its control plane", to, top).
				Fix("upgrade the control plane first"))}
	case to.compare(top) > 0:
		return rule.Findings{rule.Warnf(path, "%s is ahead of the control plane's %s, so AKS will refuse it until the control plane catches up", to, top).
			Fix("upgrade the control plane too, unless this commit already does")}
	case top.minorsAbove(highest(to, p.autoUpgraded)) > MaxBehind:
		// CAPZ sends Azure the higher of the spec and autoUpgradeVersion. A spec that rises is catching up.
		rising := from.known() && to.compare(from) > 0
		certain := p.wholeCommit || (p.running.known() && p.running.minorsAbove(to) > MaxBehind)
		return rule.Findings{aks.DenyIf(certain && !rising,
			rule.Denyf(path, "%s is more than %d minor versions behind the control plane's %s, which AKS refuses", to, MaxBehind, top).
				Fix("use %d.%d or later", top.major, max(0, top.minor-MaxBehind)))}
	}
	return nil
}
