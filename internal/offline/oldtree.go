package offline

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	runningVersionPath = "status.version"
	clusterLabelPath   = "metadata.labels[" + model.ClusterNameLabel + "]"
	autoscaledPath     = "metadata.annotations[" + model.ReplicasManagedByAnnotation + "]"
)

// trees is the two sides of a commit as they are written, and what is known of the old one.
type trees struct {
	old, next         map[object.Ref]*object.Object
	oldView, nextView *State
	// embedded holds the ASO objects in the old tree's spec.resources.
	embedded map[object.Ref]bool

	// refused holds the old manifests that CAPZ would not have stored, with its reason.
	refused map[object.Ref]*engine.Result
	// notCreated holds the objects and Clusters of the old tree that Azure cannot have created.
	notCreated map[object.Ref]bool
}

func newTrees(e *engine.Engine, before, after []manifest.Document) *trees {
	t := &trees{
		old: map[object.Ref]*object.Object{}, next: map[object.Ref]*object.Object{}, oldView: NewState(e), nextView: NewState(e),
		embedded: map[object.Ref]bool{}, refused: map[object.Ref]*engine.Result{}, notCreated: map[object.Ref]bool{},
	}
	for _, d := range before {
		t.old[d.Object.Ref] = d.Object
		t.oldView.Put(d.Object)
		for _, resource := range model.Resources(d.Object) {
			ref := resource.Ref()
			ref.Namespace = d.Object.Namespace
			t.embedded[ref] = true
		}
	}
	for _, d := range after {
		t.next[d.Object.Ref] = d.Object
		t.nextView.Put(d.Object)
	}
	return t
}

// unchanged reports whether an object has the same manifest in both trees.
func (t *trees) unchanged(ref object.Ref) bool {
	return t.old[ref] != nil && t.next[ref] != nil && t.old[ref].Root.Equal(t.next[ref].Root)
}

// storeOldTree fills Before with what the API server holds for the old tree.
func (c *Commit) storeOldTree(ctx context.Context, t *trees, before []manifest.Document) error {
	places := make([]model.Place, len(before))
	for i, d := range before {
		var err error
		if places[i], err = model.LocateStored(ctx, t.oldView, d.Object); err == nil {
			err = c.weighEvidence(ctx, t, d.Object, places[i])
		}
		if err != nil {
			return d.Wrap(err)
		}
	}
	for i, d := range before {
		if t.refused[d.Object.Ref] != nil {
			continue
		}
		o, err := t.stored(ctx, d.Object, places[i])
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
