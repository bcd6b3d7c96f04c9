package fleet

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Kind is a kind that a fleet holds.
type Kind struct {
	schema.GroupVersionKind
	// finalizer is the one that its controller adds, if any.
	finalizer string
}

var capz = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1"}

var (
	clusterKind     = Kind{clusterv1.GroupVersion.WithKind("Cluster"), clusterv1.ClusterFinalizer}
	machinePoolKind = Kind{clusterv1.GroupVersion.WithKind("MachinePool"), clusterv1.MachinePoolFinalizer}

	classic = api{
		Infrastructure: Kind{capz.WithKind("AzureManagedCluster"), ""},
		ControlPlane:   Kind{capz.WithKind("AzureManagedControlPlane"), "azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io"},
		Pool:           Kind{capz.WithKind("AzureManagedMachinePool"), "azurecluster.infrastructure.cluster.x-k8s.io"},
	}
	aso = api{
		Infrastructure: Kind{capz.WithKind("AzureASOManagedCluster"), clusterv1.ClusterFinalizer},
		ControlPlane:   Kind{capz.WithKind("AzureASOManagedControlPlane"), "azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io"},
		Pool:           Kind{capz.WithKind("AzureASOManagedMachinePool"), clusterv1.ClusterFinalizer},
	}

	kinds = []Kind{clusterKind, machinePoolKind, classic.Infrastructure, classic.ControlPlane, classic.Pool, aso.Infrastructure, aso.ControlPlane, aso.Pool}
)

// api holds the kinds of one of CAPZ's two APIs.
type api struct {
	Infrastructure, ControlPlane, Pool Kind
}

func (c Cluster) api() api {
	if c.ASO {
		return aso
	}
	return classic
}

// PoolKind returns the kind of the cluster's pools.
func (c Cluster) PoolKind() schema.GroupVersionKind {
	return c.api().Pool.GroupVersionKind
}

func (k Kind) resource() string {
	return strings.ToLower(k.Kind) + "s"
}

// path is that of the collection, in every namespace if namespace is empty.
func (k Kind) path(namespace string) string {
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join("/apis", k.Group, k.Version, namespace, k.resource())
}
