package systempool

import (
	"cmp"
	"context"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

// CheckSize refuses a System pool that has no nodes by design, or can autoscale to none.
func CheckSize(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	switch kind := req.Kind(); {
	case req.Object == nil:
		return nil, nil
	case model.IsPool(kind):
		return checkPoolSize(ctx, req)
	case kind == kinds.MachinePool:
		return checkMachinePoolSize(ctx, req)
	default:
		return checkTopologySize(ctx, req)
	}
}

func isZero(v object.Value) bool {
	n, ok := v.Int()
	return ok && n == 0
}

func wantsNoNodes(m model.MachinePool) bool {
	return isZero(m.Get("spec.replicas")) && !m.ExternallyScaled()
}

func noNodes(path, pool string) rule.Finding {
	return rule.Denyf(path, "0 would leave System pool %s with no nodes, which AKS refuses", object.Quote(pool)).
		Fix("keep at least 1, or first make it a User pool")
}

func checkPoolSize(ctx context.Context, req *rule.Request) (findings rule.Findings, err error) {
	pool := model.Pool{Object: req.Object}
	if !pool.System() {
		return nil, nil
	}
	if on, minimum, _ := pool.Autoscaling(); on && isZero(minimum.Value) {
		findings.Add(rule.Denyf(minimum.Path(), "0 would let System pool %s autoscale to no nodes, which AKS refuses", object.Quote(pool.Name)).
			Fix("set a minimum of at least 1"))
	}
	if count := aks.Patched(pool.Object, "count", pool.Settings().At("count")); isZero(count.Value) {
		findings.Add(noNodes(count.Path(), pool.Name))
	}
	if (model.Pool{Object: req.Old}).System() {
		return findings, nil
	}
	surroundings := req.Surroundings
	if req.Old != nil {
		surroundings = req.Live() // A User pool may have been scaled to zero a moment ago.
	}
	place, err := surroundings.Place(ctx)
	// The topology controller promotes a pool before it scales the MachinePool.
	planned, _ := place.Cluster.TopologyPool(pool.Label(model.TopologyPoolLabel)).Field("replicas").Int()
	if wantsNoNodes(place.MachinePool) && planned == 0 {
		findings.Add(rule.Denyf(pool.Mode().Path(), "MachinePool %s has 0 replicas, and AKS refuses a System pool with no nodes",
			object.Quote(place.MachinePool.Name)).Fix("first raise its replicas to at least 1").RelatedTo(place.MachinePool.Ref))
	}
	return findings, err
}

func checkMachinePoolSize(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	machinePool := model.MachinePool{Object: req.Object}
	if !wantsNoNodes(machinePool) {
		return nil, nil
	}
	// The pool is read live, since its promotion may be too new for the cache.
	pool, err := model.PoolOf(ctx, req.Live(), machinePool)
	if err != nil || !pool.System() || pool.Terminating() {
		return nil, err
	}
	return rule.Findings{noNodes("spec.replicas", pool.Name).RelatedTo(pool.Ref)}, nil
}

func checkTopologySize(ctx context.Context, req *rule.Request) (findings rule.Findings, err error) {
	cluster, expander := model.Cluster{Object: req.Object}, topology.NewExpander(req)
	var made topology.Objects
	for _, entry := range model.FieldOf(req.Object, model.TopologyPoolsPath).Each() {
		if !isZero(entry.Get("replicas")) {
			continue
		}
		if made == nil {
			if made, err = topology.Made(ctx, req, cluster); err != nil {
				return nil, err
			}
		}
		name := entry.Get("name").Text()
		pool, err := expandPool(ctx, expander, cluster, made, name)
		if err != nil {
			return nil, err
		}
		pool.Object = cmp.Or(pool.Object, made[topology.Part{Role: topology.Pool, Entry: name}])
		if pool.System() && !(model.MachinePool{Object: made[topology.Part{Role: topology.MachinePool, Entry: name}]}).ExternallyScaled() {
			findings.Add(noNodes(entry.At("replicas").Path(), name))
		}
	}
	return findings, nil
}
