package model

import (
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Phase is where an object's cluster stands.
type Phase string

// The phases. Identities, Namespaces and CRDs belong to no one cluster, and are Absent.
const (
	// Absent: there is no Cluster, so only rules about the object itself apply.
	Absent Phase = "Absent"
	// Deleting: the Cluster, the object or its MachinePool is terminating.
	Deleting Phase = "Deleting"
	// MovingOut: clusterctl is removing the object from a paused cluster.
	MovingOut Phase = "MovingOut"
	// Arriving: the object is being created by a move or a restore.
	Arriving Phase = "Arriving"
	// Paused: the change will take effect at unpause.
	Paused Phase = "Paused"
	// Active: none of the above.
	Active Phase = "Active"
)

// Leaving reports whether the object is on its way out, which nothing may hold up.
func (p Phase) Leaving() bool { return p == Deleting || p == MovingOut }

func phaseOf(change *Change, place Place) Phase {
	subject, cluster := change.Subject(), place.Cluster
	creating := change.Operation == admissionv1.Create
	mayArrive := creating && !change.Has(NotAMove)
	switch {
	case mayArrive && subject.Label(VeleroRestoreLabel) != "":
		return Arriving
	case !creating && subject.Terminating():
		// This is tested before Absent, since the garbage collector works after the Cluster has gone.
		return Deleting
	case cluster.Object == nil:
		return Absent
	case cluster.Terminating() || place.MachinePool.Terminating():
		return Deleting
	case mayArrive && cluster.Paused():
		return Arriving
	case !creating && cluster.Paused() && markedForMove(change):
		// A CREATE is left out, since a second attempt at a move copies the first one's annotations.
		return MovingOut
	case cluster.Paused() || subject.Annotation(PausedAnnotation).Exists():
		return Paused
	}
	return Active
}

// markedForMove looks for clusterctl's annotation or, as releases before v1.5
// have none, for a DELETE of an object whose finalizers have been stripped.
func markedForMove(change *Change) bool {
	subject := change.Subject()
	if subject.Annotation(DeleteForMoveAnnotation).Exists() {
		return true
	}
	return change.Operation == admissionv1.Delete && !change.Has(Manifests) &&
		finalized[subject.Kind] && subject.Get("metadata.finalizers").Len() == 0
}

// finalized holds the kinds that carry a finalizer once their controller has seen them.
var finalized = map[schema.GroupKind]bool{
	kinds.Cluster: true, kinds.MachinePool: true,
	kinds.ClassicControlPlane: true, kinds.ClassicPool: true,
	kinds.ASOCluster: true, kinds.ASOControlPlane: true, kinds.ASOPool: true,
	kinds.AzureCluster: true, kinds.AzureMachine: true, kinds.AzureMachinePool: true, kinds.AzureMachinePoolMachine: true,
}

// phaseless reports whether objects of a kind stand outside any one cluster.
func phaseless(o *object.Object) bool {
	return o.Kind == kinds.AzureClusterIdentity || o.Kind == kinds.Namespace || o.Kind == kinds.CRD
}
