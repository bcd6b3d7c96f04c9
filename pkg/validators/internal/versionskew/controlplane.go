package versionskew

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

func checkControlPlane(ctx context.Context, req *rule.Request) (findings rule.Findings, err error) {
	before, after := model.ControlPlane{Object: req.Old}, model.ControlPlane{Object: req.Object}
	field := after.Version()
	to, changed := changedTo(before.Version().Text(), field.Text())
	if !changed {
		return nil, nil
	}
	p := versionsOf(before, req.Has(model.WholeCommit))
	p.lts = p.lts || isLTS(after)
	// CAPZ itself refuses a classic version that falls, and immutable-fields says so.
	if !after.ASO() && req.Changed("spec.version") && to.compare(highest(p.spec, p.autoUpgraded)) < 0 {
		return nil, nil
	}
	place, err := req.Place(ctx)
	if err != nil {
		return nil, err
	}
	if findings = p.skip(field.Path(), to); len(findings) > 0 && req.Has(model.Derived) {
		return unlessPlanned(ctx, req, place.Cluster, findings)
	}
	if findings.Add(p.downgrade(field.Path(), to)...); len(findings) > 0 {
		return findings, nil
	}
	members, err := model.Members(ctx, req, req.Object.Namespace, place.ClusterName)
	for _, member := range members {
		if !member.Terminating() {
			findings.Add(p.checkPoolSkew(field.Path(), to, member)...)
		}
	}
	return findings, err
}

func checkTopology(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	const path = "spec.topology.version"
	before := req.Old.Get(path).Text()
	to, changed := changedTo(before, req.Object.Get(path).Text())
	if !changed {
		return nil, nil
	}
	cluster := model.Cluster{Object: req.Object}
	controlPlane, err := model.ControlPlaneOf(ctx, req, cluster)
	if err != nil || controlPlane.Object == nil {
		return nil, err
	}
	p := versionsOf(controlPlane, req.Has(model.WholeCommit))
	p.spec = highest(p.spec, parse(before))
	skip := p.skip(path, to)
	if len(skip) == 0 {
		return p.downgrade(path, to), nil
	}
	return unlessPlanned(ctx, req, cluster, skip)
}

// unlessPlanned drops the findings of a skipped minor if the ClusterClass has Cluster API take each step between.
func unlessPlanned(ctx context.Context, view model.View, cluster model.Cluster, skip rule.Findings) (rule.Findings, error) {
	class, err := topology.ClassOf(ctx, view, cluster)
	if err != nil || class.PlansUpgrades() {
		return nil, err
	}
	return skip, nil
}

func (p planeVersions) skip(path string, to version) rule.Findings {
	from := p.top()
	if p.lts || !from.known() || to.minorsAbove(from) < 2 {
		return nil
	}
	return rule.Findings{aks.DenyIf(p.running.known(),
		rule.Denyf(path, "%s skips a minor version from %s, and AKS upgrades a control plane one minor at a time", to, from).
			Fix("upgrade to %d.%d first", from.major, from.minor+1))}
}

func (p planeVersions) downgrade(path string, to version) rule.Findings {
	if !p.running.known() || to.compare(p.running) >= 0 {
		return nil
	}
	return rule.Findings{rule.Denyf(path, "%s is below the running version %s, and AKS does not downgrade a control plane", to, p.running).
		Fix("ask for %s or later", p.running)}
}

// checkPoolSkew reports a pool that would be too far from a control plane at a new version.
func (p planeVersions) checkPoolSkew(path string, to version, member model.Member) (findings rule.Findings) {
	report := func(name string, pool version) {
		switch gap := to.minorsAbove(pool); {
		case !pool.known():
		case gap > MaxBehind:
			// The commit that raises the control plane by one minor may be raising the pool too.
			certain := p.running.known() && (p.wholeCommit || to.minorsAbove(p.top()) > 1) && member.Pool.HasNodes() && !p.autoUpgrades()
			findings.Add(aks.DenyIf(certain,
				rule.Denyf(path, "%s leaves %s, at %s, more than %d minor versions behind, which AKS refuses", to, name, pool, MaxBehind).
					Fix("upgrade that pool to %d.%d or later first", to.major, to.minor-MaxBehind)))
		case gap < -1:
			findings.Add(rule.Warnf(path, "%s is two or more minor versions below %s, at %s, and AKS refuses a pool newer than its control plane", to, name, pool).
				Fix("give both the same version"))
		}
	}
	// CAPZ gives the first agent pool its MachinePool's version.
	governed := member.MachinePool.Version() != ""
	if pin := patchedPin(member.Pool.Object); pin.Exists() {
		report(member.Pool.String(), parse(pin.Text()))
	} else if governed {
		report(member.MachinePool.String(), parse(member.MachinePool.Version()))
	}
	for _, entry := range aks.Entries(member.Pool.Object) {
		if !object.IsKind(entry, kinds.AgentPool) {
			continue
		}
		if !governed {
			report("agent pool "+object.Quote(entry.Get("metadata.name").Text()), parse(entry.Get(pinPath).Text()))
		}
		governed = false
	}
	return findings
}
