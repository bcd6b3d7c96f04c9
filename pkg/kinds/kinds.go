// Package kinds names the Kubernetes kinds that capz-guard knows, and says how
// the API server serves them.
package kinds

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	capi  = "cluster.x-k8s.io"
	infra = "infrastructure.cluster.x-k8s.io"
)

// Kubernetes' own kinds.
var (
	Namespace = schema.GroupKind{Kind: "Namespace"}
	Secret    = schema.GroupKind{Kind: "Secret"}
	CRD       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Cluster API's kinds.
var (
	Cluster      = schema.GroupKind{Group: capi, Kind: "Cluster"}
	ClusterClass = schema.GroupKind{Group: capi, Kind: "ClusterClass"}
	MachinePool  = schema.GroupKind{Group: capi, Kind: "MachinePool"}
)

// CAPZ's classic AKS API.
var (
	ClassicCluster              = schema.GroupKind{Group: infra, Kind: "AzureManagedCluster"}
	ClassicClusterTemplate      = schema.GroupKind{Group: infra, Kind: "AzureManagedClusterTemplate"}
	ClassicControlPlane         = schema.GroupKind{Group: infra, Kind: "AzureManagedControlPlane"}
	ClassicControlPlaneTemplate = schema.GroupKind{Group: infra, Kind: "AzureManagedControlPlaneTemplate"}
	ClassicPool                 = schema.GroupKind{Group: infra, Kind: "AzureManagedMachinePool"}
	ClassicPoolTemplate         = schema.GroupKind{Group: infra, Kind: "AzureManagedMachinePoolTemplate"}
)

// CAPZ's ASO API.
var (
	ASOCluster              = schema.GroupKind{Group: infra, Kind: "AzureASOManagedCluster"}
	ASOClusterTemplate      = schema.GroupKind{Group: infra, Kind: "AzureASOManagedClusterTemplate"}
	ASOControlPlane         = schema.GroupKind{Group: infra, Kind: "AzureASOManagedControlPlane"}
	ASOControlPlaneTemplate = schema.GroupKind{Group: infra, Kind: "AzureASOManagedControlPlaneTemplate"}
	ASOPool                 = schema.GroupKind{Group: infra, Kind: "AzureASOManagedMachinePool"}
	ASOPoolTemplate         = schema.GroupKind{Group: infra, Kind: "AzureASOManagedMachinePoolTemplate"}
)

// CAPZ's identity and its kinds for self-managed clusters.
var (
	AzureClusterIdentity    = schema.GroupKind{Group: infra, Kind: "AzureClusterIdentity"}
	AzureCluster            = schema.GroupKind{Group: infra, Kind: "AzureCluster"}
	AzureClusterTemplate    = schema.GroupKind{Group: infra, Kind: "AzureClusterTemplate"}
	AzureMachine            = schema.GroupKind{Group: infra, Kind: "AzureMachine"}
	AzureMachineTemplate    = schema.GroupKind{Group: infra, Kind: "AzureMachineTemplate"}
	AzureMachinePool        = schema.GroupKind{Group: infra, Kind: "AzureMachinePool"}
	AzureMachinePoolMachine = schema.GroupKind{Group: infra, Kind: "AzureMachinePoolMachine"}
)

// Azure Service Operator's kinds, which the ASO API embeds in spec.resources.
var (
	ManagedCluster = schema.GroupKind{Group: "containerservice.azure.com", Kind: "ManagedCluster"}
	AgentPool      = schema.GroupKind{Group: "containerservice.azure.com", Kind: "ManagedClustersAgentPool"}
	ResourceGroup  = schema.GroupKind{Group: "resources.azure.com", Kind: "ResourceGroup"}
)

// The kinds of Cluster API Provider AWS that can need repair after a move.
var (
	AWSCluster             = schema.GroupKind{Group: infra, Kind: "AWSCluster"}
	AWSMachine             = schema.GroupKind{Group: infra, Kind: "AWSMachine"}
	AWSMachineTemplate     = schema.GroupKind{Group: infra, Kind: "AWSMachineTemplate"}
	AWSMachinePool         = schema.GroupKind{Group: infra, Kind: "AWSMachinePool"}
	AWSManagedControlPlane = schema.GroupKind{Group: "controlplane.cluster.x-k8s.io", Kind: "AWSManagedControlPlane"}
)

// API says how a kind is served.
type API struct {
	Kind schema.GroupKind
	// Resource is the plural name in URLs, RBAC and webhook rules.
	Resource string
	// Versions lists the versions that the rules can read, preferred first.
	// It is ["*"] where any will do.
	Versions      []string
	ClusterScoped bool
}

var catalog = buildCatalog()

func buildCatalog() map[schema.GroupKind]API {
	apis := map[schema.GroupKind]API{}
	add := func(versions []string, kinds ...schema.GroupKind) {
		for _, kind := range kinds {
			api := guess(kind)
			api.Versions, api.ClusterScoped = versions, kind == Namespace || kind == CRD
			apis[kind] = api
		}
	}
	add([]string{"v1"}, Namespace, Secret, CRD)
	add([]string{"v1beta2", "v1beta1"}, Cluster, ClusterClass, MachinePool,
		AWSCluster, AWSMachine, AWSMachineTemplate, AWSMachinePool, AWSManagedControlPlane)
	add([]string{"v1beta1"}, ClassicCluster, ClassicClusterTemplate, ClassicControlPlane, ClassicControlPlaneTemplate,
		ClassicPool, ClassicPoolTemplate, AzureClusterIdentity, AzureCluster, AzureClusterTemplate,
		AzureMachine, AzureMachineTemplate, AzureMachinePool, AzureMachinePoolMachine)
	add([]string{"v1beta1", "v1alpha1"}, ASOCluster, ASOClusterTemplate, ASOControlPlane, ASOControlPlaneTemplate,
		ASOPool, ASOPoolTemplate)
	add([]string{"*"}, ManagedCluster, AgentPool, ResourceGroup)
	return apis
}

var vowelAndY = regexp.MustCompile(`[aeiou]y$`)

func guess(kind schema.GroupKind) API {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	if name := strings.ToLower(kind.Kind); vowelAndY.MatchString(name) {
		// The library would make "gatewaies" of Gateway.
		plural.Resource = name + "s"
	}
	return API{Kind: kind, Resource: plural.Resource, Versions: []string{"*"}}
}

// APIOf describes a kind. One that is not known is taken to be namespaced, with
// the usual English plural, in any version.
func APIOf(kind schema.GroupKind) API {
	if api, ok := catalog[kind]; ok {
		return api
	}
	return guess(kind)
}

// Known lists the kinds named in this package, sorted by name.
func Known() []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(catalog), func(a, b schema.GroupKind) int { return strings.Compare(a.Kind, b.Kind) })
}
