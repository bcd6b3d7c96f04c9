package duplicatetarget

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/azure/identity"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// PoolRefPath is where a MachinePool refers to its pool.
const PoolRefPath = "spec.template.spec.infrastructureRef"

// PoolName warns when a pool takes the Azure name of another in its cluster. The
// request is for the pool or for its MachinePool, whichever joins the two.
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
	for _, member := range members {
		if other := member.Pool; other.Object != nil && other.Ref != pool.Ref && !member.Terminating() &&
			!topology.IsLeftover(other.Object, model.Place{MachinePool: member.MachinePool}) && identity.SamePool(other, pool) {
			return rule.Findings{rule.Warnf(path, "%s also has the Azure name %s, so both manage one node pool and deleting either deletes it", other.Ref, name.Value).
				Fix("give each pool a name of its own").RelatedTo(other.Ref)}, nil
		}
	}
	return nil, err
}
