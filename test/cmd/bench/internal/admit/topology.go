package admit

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/fleet"
)

// TopologyEdit raises the largest size of every pool of a cluster, by a variable.
func (r *Requests) TopologyEdit(ctx context.Context, c client.Client, cluster fleet.Cluster) (Request, error) {
	old := &unstructured.Unstructured{}
	old.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("Cluster"))
	if err := c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name}, old); err != nil {
		return Request{}, err
	}
	return r.replace(ctx, c, old, "/spec/topology/variables/1/value", "9")
}

// ClassEdits returns two edits of the fleet's class that reach every pool. The sound
// one changes a tag. The harmful one changes maxPods, and its denial must count all the clusters.
func (r *Requests) ClassEdits(ctx context.Context, c client.Client, clusters int) (sound, harmful Request, err error) {
	old := &unstructured.Unstructured{}
	old.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("ClusterClass"))
	if err := c.Get(ctx, fleet.Class, old); err != nil {
		return sound, harmful, err
	}
	const patches = "/spec/patches/0/definitions/0/jsonPatches/"
	sound, errSound := r.replace(ctx, c, old, patches+"1/value", `"production"`)
	harmful, errHarmful := r.replace(ctx, c, old, patches+"0/value", "60")
	harmful.DeniedBy, harmful.Saying = FrozenRule, fmt.Sprintf("in %d clusters", clusters)
	return sound, harmful, errors.Join(errSound, errHarmful)
}
