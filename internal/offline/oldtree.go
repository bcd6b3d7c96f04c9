package offline

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	runningVersionPath = "status.version"
	clusterLabelPath   = "metadata.labels[" + model.ClusterNameLabel + "]"
	autoscaledPath     = "metadata.annotations[" + model.ReplicasManagedByAnnotation + "]"
)

// storeOldTree fills Before with what the API server holds for the old tree.
func (c *Commit) storeOldTree(ctx context.Context, t *trees) error {
	before := t.oldDocuments
	places := make([]model.Place, len(before))
	for i, d := range before {
		var err error
		if places[i], err = model.LocateStored(ctx, t.oldView, t.old[d.Object.Ref]); err == nil {
			err = c.weighEvidence(ctx, t, t.old[d.Object.Ref], places[i])
		}
		if err != nil {
			return d.Wrap(err)
		}
	}
	for i, d := range before {
		if t.refused[d.Object.Ref] != nil {
			continue
		}
		o, err := t.stored(ctx, t.old[d.Object.Ref], places[i])
		if err != nil {
			return d.Wrap(err)
		}
		c.Before.Put(o)
	}
	return nil
}

// stored returns an old manifest with the providers' defaults and what their controllers write.
func (t *trees) stored(ctx context.Context, written *object.Object, place model.Place) (*object.Object, error) {
	var edits []object.Edit
	for _, path := range serverMetadata {
		edits = append(edits, object.Edit{Path: path})
	}
	if place.ClusterName != "" && written.Kind != kinds.Cluster && written.Label(model.ClusterNameLabel) == "" {
		edits = append(edits, object.Edit{Path: clusterLabelPath, Value: object.Of(place.ClusterName)})
	}
	if written.Kind == kinds.MachinePool && !place.MachinePool.ExternallyScaled() {
		manager, err := autoscaler(ctx, place.MachinePool, t.oldView, t.nextView)
		if err != nil {
			return nil, err
		}
		edits = append(edits, object.Edit{Path: autoscaledPath, Value: manager})
	}
	o, _, err := written.Apply(edits...)
	if err != nil {
		return nil, err
	}
	if o, err = defaults.Apply(o); err != nil || reportsStatus(written) {
		return o, err
	}
	cluster := object.Ref{Kind: kinds.Cluster, Namespace: o.Namespace, Name: place.ClusterName}
	return withAssumedStatus(o, !t.notCreated[o.Ref] && !t.notCreated[cluster])
}

// reportsStatus reports whether an object was read from an API server after a controller had seen it.
func reportsStatus(o *object.Object) bool { return wasStored(o) && !o.Get("status").Empty() }

func wasStored(o *object.Object) bool {
	return !o.Get("metadata.uid").Empty() || !o.Get("metadata.resourceVersion").Empty()
}

// withAssumedStatus gives an object the status by which rules tell whether Azure has created it.
func withAssumedStatus(o *object.Object, created bool) (*object.Object, error) {
	plane := model.ControlPlane{Object: o}
	status := object.MustParse(`{}`)
	if o.Get("status").Type() == object.Map {
		status = o.Get("status")
	}
	edits := []object.Edit{{Path: "status", Value: status}, {Path: "status.ready", Value: object.Of(created)}}
	switch {
	case !model.IsPool(o.Kind) && !model.IsControlPlane(o.Kind) && o.Kind != kinds.ASOCluster:
		return o, nil
	case created && model.IsPool(o.Kind) && !(model.Pool{Object: o}).HasNodes():
		edits = append(edits, object.Edit{Path: "status.replicas", Value: object.Of(1)})
	case created && model.IsControlPlane(o.Kind) && plane.RunningVersion() == "":
		edits = append(edits, object.Edit{Path: runningVersionPath, Value: plane.Version().Value})
	}
	o, _, err := o.Apply(edits...)
	return o, err
}

// autoscaler returns the annotation that CAPZ keeps on a MachinePool whose pool
// autoscales in every one of the views. It is absent for any other.
func autoscaler(ctx context.Context, machinePool model.MachinePool, views ...model.View) (object.Value, error) {
	for _, view := range views {
		pool, err := model.PoolOf(ctx, view, machinePool)
		if on, _, _ := pool.Autoscaling(); err != nil || !on {
			return object.Value{}, err
		}
	}
	if machinePool.InfrastructureRef().Kind == kinds.ASOPool {
		return object.Of("aks"), nil
	}
	return object.Of("true"), nil
}
