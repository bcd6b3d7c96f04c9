// Package deletionprotection holds the workings of the deletion-protection rule.
package deletionprotection

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const (
	// Label protects an object when it is "true". It is a label because a move wipes annotations.
	Label = "capz-guard/protect"
	// Condition is the match condition for the DELETE of an object that has the Label.
	Condition = "oldObject.metadata.?labels[?'" + Label + "'].orValue('') == 'true'"

	labelPath = "metadata.labels[" + Label + "]"
)

// Needs returns what the rule reads.
func Needs() model.Needs {
	needs := model.Needs{Indexes: []*model.Index{protectedByNamespace, protectedInFleet, byIdentity}}
	for _, kind := range protectable {
		needs.Reads = append(needs.Reads, model.Read{Kind: kind, Paths: []string{labelPath, "metadata.deletionTimestamp"}})
	}
	return needs
}

// protectable lists the kinds on which the Label means something.
var protectable = []schema.GroupKind{kinds.Cluster, kinds.MachinePool, kinds.ClassicPool, kinds.ASOPool, kinds.AzureMachinePool}

func labelled(o *object.Object) bool { return o.Get(labelPath).Is("true") }

// firstLabelled returns the first of the objects that has the Label, or nil.
func firstLabelled(objects ...*object.Object) *object.Object {
	if i := slices.IndexFunc(objects, labelled); i >= 0 {
		return objects[i]
	}
	return nil
}

// refuse denies an act because of the object that carries the Label.
func refuse(path, act string, protected *object.Object) rule.Finding {
	finding := rule.Denyf(path, "%s, and %s is labelled %s", act, protected.Ref, Label).
		Fix("if this is meant, remove that label in an earlier commit")
	finding.NoOverrideHint = true // Removing the label is simpler than any override.
	return finding
}

// CheckDelete judges the DELETE of a Cluster or of one of its parts.
func CheckDelete(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	o := req.Old
	if o.Kind == kinds.Cluster {
		return checkCluster(model.Cluster{Object: o}), nil
	}
	place, err := req.Place(ctx)
	// With no Cluster there is nothing to protect, and the garbage collector must finish.
	if err != nil || place.Cluster.Object == nil {
		return nil, err
	}
	var protected *object.Object
	act := "this would delete a node pool"
	switch {
	case o.Ref == place.Cluster.ControlPlaneRef() || o.Ref == place.Cluster.InfrastructureRef():
		protected, act = firstLabelled(place.Cluster.Object), "this would destroy the cluster"
	case o.Kind == kinds.MachinePool:
		pool, err := poolOf(ctx, req, place.MachinePool)
		if err != nil {
			return nil, err
		}
		protected = firstLabelled(o, pool)
	case model.IsPool(o.Kind) && topology.IsLeftover(o, place):
	case slices.Contains(protectable, o.Kind):
		protected = firstLabelled(o, place.MachinePool.Object)
	}
	if protected == nil || protected.Terminating() {
		return nil, nil
	}
	return rule.Findings{refuse("metadata.name", act, protected)}, nil
}

func checkCluster(cluster model.Cluster) rule.Findings {
	switch {
	case labelled(cluster.Object):
		return rule.Findings{refuse(labelPath, "this would destroy the cluster", cluster.Object)}
	case cluster.Paused():
		return warnPaused("spec.paused", cluster)
	case cluster.Annotation(model.PausedAnnotation).Exists():
		return warnPaused("metadata.annotations["+model.PausedAnnotation+"]", cluster)
	}
	return nil
}

func warnPaused(path string, cluster model.Cluster) rule.Findings {
	return rule.Findings{rule.Warnf(path, "%s is paused, so its deletion will wait and then destroy the cluster at unpause", cluster.Ref).
		Fix("to keep the cluster in Azure, leave it paused and remove the finalizers of its objects")}
}

// CheckTopology refuses to drop a protected pool from a topology. Refusing only the
// controller's DELETE would leave Git green and the controller failing in a loop.
func CheckTopology(ctx context.Context, req *rule.Request) (findings rule.Findings, err error) {
	old, next := model.Cluster{Object: req.Old}, model.Cluster{Object: req.Object}
	for _, entry := range old.Get(model.TopologyPoolsPath).Items() {
		name := entry.Field("name").Text()
		if next.TopologyPool(name).Exists() {
			continue
		}
		protected, err := protectedTopologyPool(ctx, req.Live(), old, name)
		if err != nil {
			return nil, err
		}
		if protected != nil {
			findings.Add(refuse(model.TopologyPoolsPath, fmt.Sprintf("dropping %s would delete a node pool", object.Quote(name)), protected))
		}
	}
	return findings, nil
}

// protectedTopologyPool returns the labelled half of the pool that a topology's entry stands for, or nil.
func protectedTopologyPool(ctx context.Context, view model.View, cluster model.Cluster, entry string) (*object.Object, error) {
	machinePools, err := model.MachinePools(ctx, view, cluster.Namespace, cluster.Name)
	if err != nil {
		return nil, err
	}
	for _, machinePool := range machinePools {
		pool, err := poolOf(ctx, view, machinePool)
		if err != nil {
			return nil, err
		}
		m := model.Member{Pool: model.Pool{Object: pool}, MachinePool: machinePool}
		if protected := firstLabelled(pool, machinePool.Object); protected != nil && m.TopologyName() == entry && !m.Terminating() {
			return protected, nil
		}
	}
	return nil, nil
}

// poolOf returns what a MachinePool refers to, if that exists and can have the Label.
func poolOf(ctx context.Context, view model.View, machinePool model.MachinePool) (*object.Object, error) {
	if ref := machinePool.InfrastructureRef(); slices.Contains(protectable, ref.Kind) {
		return view.Get(ctx, ref)
	}
	return nil, nil
}
