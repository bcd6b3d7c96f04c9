// Package aks holds what the rules about AKS's limits share: how to tell that an
// object belongs to an AKS cluster, and what a ClusterClass says about one.
package aks

import (
	"bytes"
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Match conditions that keep other providers' objects from the webhook.
const (
	MachinePoolCondition = "object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in " +
		"['AzureManagedMachinePool', 'AzureASOManagedMachinePool']"
	ClusterCondition = "object.?spec.?controlPlaneRef.?kind.orValue('') in " +
		"['AzureManagedControlPlane', 'AzureASOManagedControlPlane']"
)

// ClassRead declares what ClassOf reads.
var ClassRead = model.Read{Kind: kinds.ClusterClass, OnDemand: true}

// ClassOf returns a Cluster's ClusterClass, or nil. It asks the API server.
func ClassOf(ctx context.Context, view model.View, cluster model.Cluster) (*object.Object, error) {
	topology := cluster.Get("spec.topology")
	name := topology.Get("classRef.name").Or(topology.Field("class")).Text()
	if name == "" {
		return nil, nil
	}
	namespace := topology.Get("classRef.namespace").Or(topology.Field("classNamespace")).Text()
	return view.Get(ctx, object.Ref{Kind: kinds.ClusterClass, Namespace: cmp.Or(namespace, cluster.Namespace), Name: name})
}

// Is reports whether an entry of spec.resources is of a kind. It does not allocate.
func Is(entry object.Value, kind schema.GroupKind) bool {
	if !entry.Field("kind").Is(kind.Kind) {
		return false
	}
	raw, end := entry.Field("apiVersion").Raw(), 1+len(kind.Group)
	return (len(raw) > end && raw[end] == '/' && string(raw[1:end]) == kind.Group) || object.KindOf(entry) == kind
}

// Patches reports whether the ASO patches of a classic pool or control plane
// mention a word. What they set in Azure need not be what the spec says.
func Patches(spec object.Value, word string) bool {
	patches := spec.Field("asoManagedClusterPatches").Or(spec.Field("asoManagedClustersAgentPoolPatches"))
	return bytes.Contains(patches.Raw(), []byte(word))
}

// Owns reports whether an embedded agent pool is in a control plane's cluster,
// which it is unless it names another ManagedCluster as its owner.
func Owns(controlPlane model.ControlPlane, agentPool object.Value) bool {
	owner := agentPool.Get("spec.owner.name")
	name := model.FirstResource(controlPlane.Object, kinds.ManagedCluster).Get("metadata.name")
	return !owner.Exists() || !name.Exists() || owner.Equal(name)
}
