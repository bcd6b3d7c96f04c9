package preflight

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	clusterctlLabel     = "clusterctl.cluster.x-k8s.io"
	moveLabel           = clusterctlLabel + "/move"
	moveHierarchyLabel  = clusterctlLabel + "/move-hierarchy"
	blockMoveAnnotation = clusterctlLabel + "/block-move"
)

var (
	machineKind     = schema.GroupKind{Group: kinds.Cluster.Group, Kind: "Machine"}
	resourceSetKind = schema.GroupKind{Group: "addons.cluster.x-k8s.io", Kind: "ClusterResourceSet"}
	bindingKind     = schema.GroupKind{Group: resourceSetKind.Group, Kind: "ClusterResourceSetBinding"}
)

// resource is a kind that clusterctl looks at, in the version that it reads and writes.
type resource struct {
	meta.RESTMapping
	// labels are those of the CRD.
	labels object.Value
}

func newResource(kind schema.GroupKind, version, plural string) *resource {
	served := kind.WithVersion(version)
	return &resource{RESTMapping: meta.RESTMapping{GroupVersionKind: served, Resource: served.GroupVersion().WithResource(plural), Scope: meta.RESTScopeNamespace}}
}

func (r *resource) kind() schema.GroupKind { return r.GroupVersionKind.GroupKind() }
func (r *resource) apiVersion() string     { return r.Resource.GroupVersion().String() }

func storageVersion(crd *object.Object) string {
	for _, version := range crd.Get("spec.versions").Items() {
		if version.Field("storage").True() {
			return version.Field("name").Text()
		}
	}
	return ""
}

// discover reads what clusterctl would, and works out which of it moves.
func discover(ctx context.Context, client *kube.Client, namespace string, providers []provider) (*graph, error) {
	secrets := newResource(kinds.Secret, "v1", "secrets")
	resources := []*resource{secrets, newResource(schema.GroupKind{Kind: "ConfigMap"}, "v1", "configmaps")}
	_, err := client.List(ctx, kinds.CRD, kube.Scope{Selector: clusterctlLabel}, func(crd *object.Object) error {
		kind := schema.GroupKind{Group: crd.Get("spec.group").Text(), Kind: crd.Get("spec.names.kind").Text()}
		r := newResource(kind, storageVersion(crd), crd.Get("spec.names.plural").Text())
		if r.labels = crd.Get("metadata.labels"); crd.Get("spec.scope").Is("Cluster") {
			r.Scope = meta.RESTScopeRoot
		}
		resources = append(resources, r)
		return nil
	})
	if err != nil {
		return nil, err
	}

	g := &graph{byRef: map[object.Ref]*node{}, discovered: map[schema.GroupKind]bool{}}
	for _, r := range resources {
		g.discovered[r.kind()] = true
		if err := g.read(ctx, client, r, namespace); err != nil {
			return nil, err
		}
	}
	// A cluster-scoped identity keeps its Secret beside its provider.
	searched := []string{namespace}
	for _, p := range providers {
		if p.role != infrastructureRole || slices.Contains(searched, p.namespace) || !slices.ContainsFunc(g.nodes, (*node).clusterScoped) {
			continue
		}
		searched = append(searched, p.namespace)
		if err := g.read(ctx, client, secrets, p.namespace); err != nil {
			return nil, err
		}
	}
	g.link()
	g.order()
	return g, nil
}

// read adds a resource's objects to the graph. Like clusterctl, it passes over one that is not served.
func (g *graph) read(ctx context.Context, client *kube.Client, r *resource, namespace string) error {
	_, err := client.List(ctx, r.kind(), kube.Scope{Namespace: namespace, Mapping: &r.RESTMapping}, func(o *object.Object) error {
		n := &node{Object: o, resource: r}
		g.nodes, g.byRef[o.Ref] = append(g.nodes, n), n
		return nil
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
