package check

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const (
	lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"
	runningVersionPath    = "status.version"
	terminatingPath       = "metadata.deletionTimestamp"
	clusterLabelPath      = "metadata.labels[" + model.ClusterNameLabel + "]"
	autoscaledPath        = "metadata.annotations[" + model.ReplicasManagedByAnnotation + "]"
)

// serverSide is what a dump has and a manifest cannot set.
var serverSide = []string{
	"status", "metadata.uid", "metadata.resourceVersion", "metadata.generation", "metadata.creationTimestamp",
	"metadata.managedFields", "metadata.selfLink", "metadata.annotations[" + lastAppliedAnnotation + "]",
}

func isDump(o *object.Object) bool {
	return slices.ContainsFunc(serverSide, func(path string) bool { return !o.Get(path).Empty() })
}

func without(o *object.Object, paths ...string) (*object.Object, error) {
	edits := make([]object.Edit, len(paths))
	for i, path := range paths {
		edits[i].Path = path
	}
	o, _, err := o.Apply(edits...)
	return o, err
}

// running returns what the API server would hold for a manifest of the old tree
// once the controllers have done their work.
func running(ctx context.Context, o *object.Object, before, after model.View) (*object.Object, error) {
	o, err := without(o, serverSide...)
	if err != nil {
		return nil, err
	}
	place, err := model.Locate(ctx, before, &model.Change{Operation: rule.Update, Object: o, Old: o}, false)
	if err != nil {
		return nil, err
	}
	var edits []object.Edit
	if place.ClusterName != "" && o.Kind != kinds.Cluster && o.Label(model.ClusterNameLabel) == "" {
		edits = append(edits, object.Edit{Path: clusterLabelPath, Value: object.Of(place.ClusterName)})
	}
	switch {
	case model.IsPool(o.Kind):
		edits = append(edits, object.Edit{Path: "status.replicas", Value: object.Of(1)})
	case o.Kind == kinds.MachinePool && !place.MachinePool.ExternallyScaled():
		manager, err := autoscaler(ctx, place.MachinePool, before, after)
		if err != nil {
			return nil, err
		}
		edits = append(edits, object.Edit{Path: autoscaledPath, Value: manager})
	}
	if o, _, err = o.Apply(edits...); err != nil {
		return nil, err
	}
	if o, err = defaults.Apply(o); err != nil || !model.IsControlPlane(o.Kind) {
		return o, err
	}
	o, _, err = o.Apply(object.Edit{Path: runningVersionPath, Value: model.ControlPlane{Object: o}.Version().Value})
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

// applied returns what applying the manifest next makes of a stored object: what
// the manifest was had is replaced, and what others wrote stays. For a create,
// stored and was are nil.
func applied(stored, was, next *object.Object) (*object.Object, error) {
	editedDump := isDump(next)
	next, err := without(next, append([]string{terminatingPath}, serverSide...)...)
	if err != nil || stored == nil {
		return next, err
	}
	if was, err = lastApplied(was, editedDump); err != nil {
		return nil, err
	}
	root, err := object.Parse(appendMerged(nil, stored.Root, was.Root, next.Root, ""))
	return &object.Object{Ref: next.Ref, Root: root}, err
}

// controllerWritten is what a dump holds although no manifest said it. Defaults
// that are worked out the same way each time need not be listed.
var controllerWritten = map[schema.GroupKind][]string{
	kinds.Cluster:             {"spec.controlPlaneRef", "spec.infrastructureRef"},
	kinds.MachinePool:         {"spec.replicas"},
	kinds.ClassicPool:         {"spec.subnetName"},
	kinds.ClassicControlPlane: {"spec.subscriptionID"},
	kinds.AzureCluster:        {"spec.networkSpec.vnet.id", "spec.networkSpec.vnet.tags"},
	kinds.AzureMachine:        {"spec.sshPublicKey", "spec.networkInterfaces", "spec.systemAssignedIdentityRole"},
	kinds.AzureMachinePool:    {"spec.template.sshPublicKey", "spec.template.networkInterfaces", "spec.systemAssignedIdentityRole"},
}

var controllerWrittenEverywhere = []string{
	"metadata.finalizers", "metadata.ownerReferences", clusterLabelPath, autoscaledPath,
	"spec.controlPlaneEndpoint", "spec.providerID", "spec.providerIDList",
}

// lastApplied returns the part of an old manifest that its author wrote, and so
// removes by leaving it out. Whoever edits a dump is the author of all of it.
func lastApplied(was *object.Object, editedDump bool) (*object.Object, error) {
	unset := append([]string{terminatingPath}, serverSide...)
	if isDump(was) && !editedDump {
		if recorded, err := object.Decode([]byte(was.Annotation(lastAppliedAnnotation).Text())); err == nil {
			return without(recorded, unset...)
		}
		unset = slices.Concat(unset, controllerWrittenEverywhere, controllerWritten[was.Kind])
	}
	return without(was, unset...)
}

// appendMerged appends the JSON of a three-way merge, in which lists are replaced whole.
func appendMerged(out []byte, stored, was, next object.Value, path string) []byte {
	if stored.Type() != object.Map || (next.Exists() && next.Type() != object.Map) {
		return append(out, next.Raw()...)
	}
	out = append(out, '{')
	start := len(out)
	member := func(name string) {
		if len(out) > start {
			out = append(out, ',')
		}
		out = append(append(out, object.Of(name).Raw()...), ':')
	}
	kept, had := membersOf(stored), membersOf(was)
	for name, value := range next.Fields() {
		if value.Exists() {
			member(name)
			out = appendMerged(out, kept[name], had[name], value, path+"."+name)
			delete(kept, name)
		}
	}
	for name, value := range stored.Fields() {
		switch child := path + "." + name; {
		case !kept[name].Exists():
		case !had[name].Exists():
			member(name)
			out = append(out, value.Raw()...)
		case value.Type() == object.Map && (child == ".metadata.labels" || child == ".metadata.annotations" || child == ".spec"):
			// These are shared with controllers, so they outlive the manifest's last entry.
			member(name)
			out = appendMerged(out, value, had[name], object.Value{}, child)
		}
	}
	return append(out, '}')
}

func membersOf(v object.Value) map[string]object.Value {
	members := map[string]object.Value{}
	for name, value := range v.Fields() {
		members[name] = value
	}
	return members
}
