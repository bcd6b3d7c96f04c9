package preflight

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// node is an object on the source.
type node struct {
	*object.Object
	resource   *resource
	dependents []*node
	// waiting counts the owners that are not in the sequence.
	waiting int
	// cluster names the nearest Cluster among the object and its owners.
	cluster string
	// wanted is set if clusterctl selects the object for the move. moves is set if all its owners move too.
	wanted, moves bool
	// tenant is set at and below the root of a hierarchy that moves. global is set if that root is cluster-scoped.
	tenant, global bool
}

func (n *node) clusterScoped() bool { return n.resource.Scope == meta.RESTScopeRoot }

func (n *node) labelled(key string) bool {
	return has(n.Get("metadata.labels"), key) || has(n.resource.labels, key)
}

// graph follows clusterctl in choosing and ordering the objects of a move.
type graph struct {
	nodes      []*node
	byRef      map[object.Ref]*node
	discovered map[schema.GroupKind]bool
	// machinePools is keyed by cluster name.
	machinePools map[string][]*node
	// sequence holds the objects that move, owners first.
	sequence []*node
}

// secretPurposes end the names of the Secrets that belong to a Cluster without an owner reference.
var secretPurposes = []string{"kubeconfig", "ca", "etcd", "sa", "proxy", "apiserver-etcd-client"}

func (g *graph) link() {
	g.machinePools = map[string][]*node{}
	byUID := make(map[string]*node, len(g.nodes))
	for _, n := range g.nodes {
		byUID[n.Get("metadata.uid").Text()] = n
		if cluster := n.Get("spec.clusterName").Text(); n.Kind == kinds.MachinePool {
			g.machinePools[cluster] = append(g.machinePools[cluster], n)
		}
	}
	for _, n := range g.nodes {
		for _, reference := range n.Get("metadata.ownerReferences").Items() {
			n.waiting++
			if owner := byUID[reference.Field("uid").Text()]; owner != nil {
				owner.dependents = append(owner.dependents, n)
			}
		}
		if owner := g.byRef[impliedOwner(n)]; owner != nil {
			n.waiting++
			owner.dependents = append(owner.dependents, n)
		}
	}
}

func impliedOwner(n *node) object.Ref {
	cluster := object.Ref{Kind: kinds.Cluster, Namespace: n.Namespace}
	switch n.Kind {
	case kinds.Cluster:
		return topology.ClassRef(n.Object)
	case bindingKind:
		cluster.Name = n.Get("spec.clusterName").Text()
	case kinds.Secret:
		for _, purpose := range secretPurposes {
			if name, ok := strings.CutSuffix(n.Name, "-"+purpose); ok && n.Get("metadata.ownerReferences").Empty() {
				cluster.Name = name
			}
		}
	}
	return cluster
}

func (g *graph) order() {
	for _, n := range g.nodes {
		if n.Kind == kinds.Cluster || n.Kind == kinds.ClusterClass || n.Kind == resourceSetKind || n.labelled(moveHierarchyLabel) {
			n.claim("", n.clusterScoped())
		}
		n.wanted = n.wanted || n.labelled(moveLabel)
	}
	for _, n := range g.nodes {
		if n.wanted && n.waiting == 0 {
			g.sequence = append(g.sequence, n)
		}
	}
	for i := 0; i < len(g.sequence); i++ {
		g.sequence[i].moves = true
		for _, dependent := range g.sequence[i].dependents {
			if dependent.waiting--; dependent.wanted && dependent.waiting == 0 {
				g.sequence = append(g.sequence, dependent)
			}
		}
	}
}

// claim marks a node and all that it owns for the move.
func (n *node) claim(cluster string, global bool) {
	if n.Kind == kinds.Cluster {
		cluster = n.Name
	}
	if n.tenant && (n.cluster != "" || cluster == "") && (n.global || !global) {
		return
	}
	n.wanted, n.tenant, n.global, n.cluster = true, true, n.global || global, cmp.Or(n.cluster, cluster)
	for _, dependent := range n.dependents {
		dependent.claim(n.cluster, n.global)
	}
}
