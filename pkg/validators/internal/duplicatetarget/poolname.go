package duplicatetarget

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/azure/identity"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// PoolRefPath is where a MachinePool refers to its pool.
const PoolRefPath = "spec.template.spec.infrastructureRef"

// PoolName warns when a pool takes the Azure name of another in its cluster, and denies it if a topology
// is about to delete the other. The request is for the pool or for its MachinePool, whichever joins the two.
func PoolName(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	pool, path := model.Pool{Object: req.Object}, PoolRefPath+".name"
	if req.Kind() == kinds.MachinePool {
		machinePool := model.MachinePool{Object: req.Object}
		if machinePool.InfrastructureRef() == (model.MachinePool{Object: req.Old}).InfrastructureRef() {
			return nil, nil
		}
		var err error
		if pool, err = model.PoolOf(ctx, req, machinePool); err != nil || pool.Object == nil {
			return nil, err
		}
	} else {
		name := pool.AzureName()
		if req.Old != nil && name.Equal(model.Pool{Object: req.Old}.AzureName().Value) {
			return nil, nil
		}
		path = name.Path()
	}
	name := pool.AzureName()
	place, err := req.Place(ctx)
	if err != nil || name.Text() == "" {
		return nil, err
	}
	members, err := model.Members(ctx, req, pool.Namespace, place.ClusterName)
	var findings rule.Findings
	for _, member := range members {
		other := member.Pool
		if other.Object == nil || other.Ref == pool.Ref || member.Terminating() ||
			topology.IsLeftover(other.Object, model.Place{MachinePool: member.MachinePool}) || !identity.SamePool(other, pool) {
			continue
		}
		// The topology controller writes the pool first, so its MachinePool need not be refused as well.
		if entry := member.TopologyName(); req.Kind() != kinds.MachinePool && topology.Owns(pool.Object) && isDropped(place.Cluster, entry) {
			return rule.Findings{rule.Denyf(path, "%s also has the Azure name %s, and its entry %s is dropped, so its deletion would delete this pool in Azure too", other.Ref, name.Value, object.Quote(entry)).
				Fix("keep the old entry's name, or give the new pool another name in Azure").RelatedTo(other.Ref)}, nil
		}
		if findings == nil {
			findings.Add(rule.Warnf(path, "%s also has the Azure name %s, so both manage one node pool and deleting either deletes it", other.Ref, name.Value).
				Fix("give each pool a name of its own").RelatedTo(other.Ref))
		}
	}
	return findings, err
}

// isDropped reports whether a Cluster's topology no longer has an entry that a pool was made from.
func isDropped(cluster model.Cluster, entry string) bool {
	return entry != "" && cluster.Get("spec.topology").Exists() && !cluster.TopologyPool(entry).Exists()
}
