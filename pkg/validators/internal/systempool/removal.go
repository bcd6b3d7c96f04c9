// Package systempool holds the workings of the system-pool rule.
package systempool

import (
	"context"
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// A route is a change that may take pools away from a cluster.
type route struct {
	// path and verb describe it: "<path>: <verb> pool X".
	path, verb string
	// tokens stand for what it takes away, in the cluster's list of pending removals.
	tokens []string
	// lost returns the System pools among those.
	lost func(context.Context, rule.Removal, model.Place) ([]model.Member, error)
}

func poolToken(ref object.Ref) string  { return model.ReferenceKey(ref) }
func topologyToken(name string) string { return "topology/" + name }

// routeOf recognises a removal from the request alone, so that other changes cost no read.
func routeOf(req *rule.Request) *route {
	switch kind := req.Kind(); {
	case req.Old == nil:
		return nil
	case model.IsPool(kind):
		return poolRoute(req)
	case kind == kinds.MachinePool:
		return machinePoolRoute(req)
	default:
		return topologyRoute(req)
	}
}

// poolRoute passes over a User pool: were it promoted before this write lands, the
// API server would show us the write again.
func poolRoute(req *rule.Request) *route {
	old, next := model.Pool{Object: req.Old}, model.Pool{Object: req.Object}
	if !old.System() {
		return nil
	}
	var path, verb string
	switch {
	case req.Operation == rule.Delete:
		path, verb = old.Mode().Path(), "deleting"
	case old.ASO() && !keepsAgentPool(req):
		path, verb = "spec.resources", "dropping or renaming the entry of"
	case !next.System() && next.Settings().Exists():
		path, verb = next.Mode().Path(), "demoting"
	case !next.System():
		path, verb = next.Settings().Path(), "demoting"
	default:
		return nil
	}
	return &route{path, verb, []string{poolToken(old.Ref)}, func(_ context.Context, _ rule.Removal, place model.Place) ([]model.Member, error) {
		// A topology deletes a pool that it has just made if it then cannot make the MachinePool.
		if topology.IsLeftover(old.Object, place) {
			return nil, nil
		}
		return []model.Member{{Pool: old, MachinePool: place.MachinePool}}, nil
	}}
}

// keepsAgentPool reports whether the agent pool that CAPZ acted on is still listed.
func keepsAgentPool(req *rule.Request) bool {
	was := model.FirstResource(req.Old, kinds.AgentPool).Get("metadata.name")
	for _, entry := range req.Object.Get("spec.resources").Items() {
		if entry.Get("metadata.name").Equal(was) && object.IsKind(entry, kinds.AgentPool) {
			return true
		}
	}
	return false
}

// machinePoolRoute returns a route even for a User pool, since the pool is another
// object and can be promoted before this write lands.
func machinePoolRoute(req *rule.Request) *route {
	old, next := model.MachinePool{Object: req.Old}, model.MachinePool{Object: req.Object}
	ref := old.InfrastructureRef()
	var path, verb string
	switch {
	case !model.IsPool(ref.Kind):
		return nil
	case req.Operation == rule.Delete:
		path, verb = "spec.template.spec.infrastructureRef", "deleting the MachinePool of"
	case next.InfrastructureRef() != ref:
		path, verb = "spec.template.spec.infrastructureRef", "pointing the MachinePool away from"
	case req.Changed("spec.clusterName"):
		path, verb = "spec.clusterName", "giving another cluster the MachinePool of"
	default:
		return nil
	}
	return &route{path, verb, []string{poolToken(ref)}, func(ctx context.Context, live rule.Removal, _ model.Place) ([]model.Member, error) {
		pool, err := model.PoolOf(ctx, live, old)
		if err != nil || !pool.System() || pool.Terminating() {
			return nil, err
		}
		return []model.Member{{Pool: pool, MachinePool: old}}, nil
	}}
}

// topologyRoute returns a route whatever the modes of the dropped pools, since they too can change.
func topologyRoute(req *rule.Request) *route {
	old, next := model.Cluster{Object: req.Old}, model.Cluster{Object: req.Object}
	if ref := old.ControlPlaneRef(); ref.Name != "" && !model.IsControlPlane(ref.Kind) {
		return nil
	}
	var tokens []string
	for _, entry := range old.Get(model.TopologyPoolsPath).Items() {
		if name := entry.Field("name").Text(); !next.TopologyPool(name).Exists() {
			tokens = append(tokens, topologyToken(name))
		}
	}
	if len(tokens) == 0 {
		return nil
	}
	return &route{model.TopologyPoolsPath, "dropping the entry of", tokens, func(ctx context.Context, live rule.Removal, _ model.Place) ([]model.Member, error) {
		members, err := model.SweepMembers(ctx, live, old.Namespace, old.Name)
		return slices.DeleteFunc(members, func(m model.Member) bool {
			return !m.ActiveSystemPool() || !slices.Contains(tokens, topologyToken(m.TopologyName()))
		}), err
	}}
}

// CheckRemoval refuses a change that would leave a cluster with no System pool,
// and reserves one that it admits.
func CheckRemoval(ctx context.Context, req *rule.Request, allowWhilePaused bool) (rule.Findings, error) {
	route := routeOf(req)
	if route == nil {
		return nil, nil
	}
	live, place, err := begin(ctx, req)
	if err != nil || live == nil {
		return nil, err
	}
	if wait := live.Busy(); wait > 0 {
		busy := rule.Denyf(route.path, "the list of pending removals from cluster %s cannot be read, so this one cannot be shown to be safe",
			object.Quote(place.ClusterName)).Fix("retry in %s, when the list expires", wait)
		busy.NoOverrideHint = true
		return rule.Findings{busy}, nil
	}
	live.Reserve(route.tokens...)
	if allowWhilePaused && place.Phase == model.Paused {
		return nil, nil
	}
	lost, err := route.lost(ctx, live, place)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	search := search{live: live, cluster: place.Cluster, leaving: route.tokens}
	if req.Operation == rule.Delete || !model.IsPool(req.Kind()) {
		search.deleted = lost
	}
	search.needsMachinePool = slices.ContainsFunc(lost, func(m model.Member) bool { return m.MachinePool.Object != nil })
	if err := search.run(ctx); err != nil {
		return nil, err
	}
	what := fmt.Sprintf("%s System pool %s", route.verb, object.Quote(lost[0].Pool.Name))
	if req.Kind() == kinds.Cluster && search.survivor.Pool.Object == nil {
		if findings, err := search.replacements(ctx, req, what); err != nil || findings != nil {
			return findings, err
		}
	}
	return search.findings(route.path, what), nil
}

// begin opens the removal of the object's cluster. It returns nil if there is nothing
// to protect. It locates the object twice: first to learn which cluster's list to read,
// and again afterwards, since only reads that follow the list can be relied on.
func begin(ctx context.Context, req *rule.Request) (rule.Removal, model.Place, error) {
	place, err := req.Place(ctx)
	if req.Operation == rule.Delete && (err != nil || place.Cluster.Object == nil || place.Phase.Leaving()) {
		return nil, place, err // This was read live, and a teardown must not depend on the Lease.
	}
	for range 3 {
		if err != nil {
			return nil, place, err
		}
		var live rule.Removal
		cluster := place.ClusterName
		if live, err = req.BeginRemoval(ctx, cluster); err != nil {
			return nil, place, err
		}
		switch place, err = live.Place(ctx); {
		case err != nil || place.Cluster.Object == nil || place.Phase.Leaving():
			return nil, place, err
		case place.ClusterName == cluster:
			return live, place, nil
		}
	}
	return nil, place, fmt.Errorf("the cluster of %s keeps changing", req.Old.Ref)
}
