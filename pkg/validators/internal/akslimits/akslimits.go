// Package akslimits holds the tables of values that CAPZ or AKS refuses, and the
// few checks that compare one object of a cluster with another.
package akslimits

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/azure/asospec"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

// Check judges one write. maxPools is the most pools that a cluster may have.
func Check(ctx context.Context, req *rule.Request, maxPools int) (rule.Findings, error) {
	kind := req.Kind()
	switch kind {
	case kinds.Cluster:
		return checkCluster(ctx, req)
	case kinds.MachinePool:
		return checkMachinePool(ctx, req, maxPools)
	}

	findings := checkAlone(req)
	if kind == kinds.ClassicPool && req.Old != nil {
		findings.Add(checkLateChanges(req)...)
	}
	switch {
	case model.IsPool(kind):
		more, err := checkJoining(ctx, req, req.Object.Ref, model.Pool{Object: req.Object}, maxPools)
		return append(findings, more...), err
	case model.IsControlPlane(kind):
		place, err := req.Place(ctx)
		if err != nil {
			return nil, err
		}
		more, err := checkAgainstPools(ctx, req, place.ClusterName)
		return slices.Concat(findings, checkAgainstCluster(model.ControlPlane{Object: req.Object}, place.Cluster), more), err
	}
	return findings, nil
}

// checkAlone runs the tables over a CAPZ object.
func checkAlone(req *rule.Request) rule.Findings {
	o := req.Object
	s := specCheck{root: o.Root, creating: req.Old == nil}
	switch o.Kind {
	case kinds.ClassicPool, kinds.ClassicPoolTemplate:
		s.spec, s.template = model.Spec(o).Value, o.Kind == kinds.ClassicPoolTemplate
		s.runClassic(o, classicPoolRows, asoPoolRows)
	case kinds.ClassicControlPlane, kinds.ClassicControlPlaneTemplate:
		s.spec, s.template = model.Spec(o).Value, o.Kind == kinds.ClassicControlPlaneTemplate
		s.labelled = o.Label(model.ClusterNameLabel) != ""
		s.runClassic(o, classicControlPlaneRows, managedClusterRows)
	default:
		s.aso = true
		for i, entry := range aks.Entries(o) {
			s.entry, s.root, s.spec = i, entry, entry.Field("spec")
			if object.IsKind(entry, kinds.AgentPool) {
				s.run(asoPoolRows)
			} else if object.IsKind(entry, kinds.ManagedCluster) {
				s.network = s.spec.Field("networkProfile")
				s.run(managedClusterRows)
			}
		}
	}
	return s.findings
}

// Targets lists the requests that Check wants.
func Targets() []rule.Target {
	write := rule.On(rule.Create, rule.Update)
	target := func(kind schema.GroupKind, fields ...string) rule.Target {
		return rule.Target{Kind: kind, Operations: write, Fields: fields}
	}
	// CAPZ refuses any change to these, so comparing them on every update would be wasted.
	poolFields := watched(classicPoolRows, "sku", "osType", "osDiskType", "scaleSetPriority", "kubeletDiskType", "linuxOSConfig")
	// Cluster API's label patch makes CAPZ fill in these two, and must pass while the webhook is down.
	controlPlaneFields := watched(classicControlPlaneRows, "fleetsMember", "resourceGroupName")
	return []rule.Target{
		target(kinds.ClassicPool, append(poolFields, "spec.enableEncryptionAtHost", asospec.PoolPatchesPath)...),
		target(kinds.ClassicControlPlane, append(controlPlaneFields, asospec.ControlPlanePatchesPath)...),
		{Kind: kinds.ClassicControlPlane, Operations: rule.On(rule.Update), Fields: []string{"spec.fleetsMember"}, FailOpen: true},
		target(kinds.ClassicPoolTemplate, "spec.template.spec"),
		target(kinds.ClassicControlPlaneTemplate, "spec.template.spec"),
		target(kinds.ASOPool, "spec.resources"),
		target(kinds.ASOControlPlane, "spec.resources"),
		target(kinds.ASOCluster, "spec.resources"),
		{Kind: kinds.MachinePool, Operations: rule.On(rule.Create), Condition: aks.MachinePoolCondition},
		{Kind: kinds.MachinePool, Operations: rule.On(rule.Update), Fields: []string{"spec.replicas"}, Scale: true, FailOpen: true},
		{Kind: kinds.Cluster, Operations: write, Fields: []string{"spec.clusterNetwork"}, Condition: aks.ClusterCondition},
		// A Cluster with a topology may turn out to be another provider's.
		{Kind: kinds.Cluster, Operations: write, Fields: []string{"spec.clusterNetwork", model.TopologyPoolsPath},
			Condition: "object.?spec.?topology.hasValue()", FailOpen: true},
	}
}

// Inspects lists the fields that the tables judge in templates and embedded objects.
func Inspects() map[schema.GroupKind][]string {
	paths := func(prefix string, template bool, rows ...row) (paths []string) {
		for _, r := range rows {
			if r.path != azureName && (!template || r.appliesToTemplates()) {
				paths = append(paths, prefix+r.path)
			}
		}
		return paths
	}
	embedded := paths("spec.resources[].spec.", false, slices.Concat(asoPoolRows, managedClusterRows)...)
	return map[schema.GroupKind][]string{
		kinds.Cluster:                     paths("spec.", false, clusterRows...),
		kinds.ClassicPool:                 paths("spec.", false, classicPoolRows...),
		kinds.ClassicControlPlane:         paths("spec.", false, classicControlPlaneRows...),
		kinds.ClassicPoolTemplate:         paths("spec.template.spec.", true, classicPoolRows...),
		kinds.ClassicControlPlaneTemplate: paths("spec.template.spec.", true, classicControlPlaneRows...),
		kinds.ASOCluster:                  embedded, kinds.ASOControlPlane: embedded, kinds.ASOPool: embedded,
	}
}

// watched lists the top-level fields that rows judge on an update.
func watched(rows []row, except ...string) (fields []string) {
	for _, r := range rows {
		top := r.top()
		if r.flags&createOnly == 0 && r.path != azureName && !slices.Contains(except, top) {
			fields = append(fields, "spec."+top)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// Needs is what Check reads of other objects.
func Needs() model.Needs {
	return model.Needs{Reads: []model.Read{
		{Kind: kinds.Cluster, Paths: []string{"spec." + servicesPath, "spec." + podsPath}},
		{Kind: kinds.ClassicPool, Paths: []string{"spec.osType"}},
		{Kind: kinds.ASOPool, Paths: model.ResourcePaths("osType")},
		{Kind: kinds.ClassicControlPlane, Paths: []string{
			"spec.networkPlugin", "spec.networkPluginMode", "spec.networkDataplane", "spec.loadBalancerSKU", "spec.dnsServiceIP",
			"spec.resourceGroupName", "spec.virtualNetwork.name", "spec.virtualNetwork.resourceGroup",
			"spec.virtualNetwork.subnet.cidrBlock"}},
		{Kind: kinds.ASOControlPlane, Paths: model.ResourcePaths("networkProfile.networkPlugin", "networkProfile.networkPluginMode",
			"networkProfile.networkDataplane", "networkProfile.loadBalancerSku", "networkProfile.dnsServiceIP", "networkProfile.serviceCidr")},
		topology.ClassRead,
	}}
}
