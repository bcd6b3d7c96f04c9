package preflight

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	kind            schema.GroupKind
	version, plural string
	clusterScoped   bool
	// labels are those of the CRD.
	labels object.Value
}

func (r *resource) path(namespace string) string {
	path := "/apis/" + r.kind.Group + "/" + r.version
	if r.kind.Group == "" {
		path = "/api/" + r.version
	}
	if !r.clusterScoped {
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	return path + "/" + r.plural
}

func (r *resource) apiVersion() string { return r.kind.WithVersion(r.version).GroupVersion().String() }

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
	secrets := &resource{kind: kinds.Secret, version: "v1", plural: "secrets"}
	resources := []*resource{secrets, {kind: schema.GroupKind{Kind: "ConfigMap"}, version: "v1", plural: "configmaps"}}
	_, err := client.List(ctx, kinds.CRD, kube.Scope{Selector: clusterctlLabel}, func(crd *object.Object) error {
		resources = append(resources, &resource{
			kind:          schema.GroupKind{Group: crd.Get("spec.group").Text(), Kind: crd.Get("spec.names.kind").Text()},
			version:       storageVersion(crd),
			plural:        crd.Get("spec.names.plural").Text(),
			clusterScoped: crd.Get("spec.scope").Is("Cluster"),
			labels:        crd.Get("metadata.labels"),
		})
		return nil
	})
	if err != nil {
		return nil, err
	}

	g := &graph{byRef: map[object.Ref]*node{}, discovered: map[schema.GroupKind]bool{}}
	for _, r := range resources {
		g.discovered[r.kind] = true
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

// read lists a resource by its own plural and storage version, which kube.Client.List would have to guess.
func (g *graph) read(ctx context.Context, client *kube.Client, r *resource, namespace string) error {
	for query := (url.Values{"limit": {"200"}}); ; {
		page, err := get(ctx, client, r.path(namespace)+"?"+query.Encode())
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("listing %s: %w", r.plural, err)
		}
		for _, item := range page.Field("items").Items() {
			ref := object.Ref{Kind: r.kind, Namespace: item.Get("metadata.namespace").Text(), Name: item.Get("metadata.name").Text()}
			n := &node{Object: &object.Object{Ref: ref, Root: item}, resource: r}
			g.nodes, g.byRef[ref] = append(g.nodes, n), n
		}
		next := page.Get("metadata.continue").Text()
		if next == "" {
			return nil
		}
		query.Set("continue", next)
	}
}

func get(ctx context.Context, client *kube.Client, path string) (object.Value, error) {
	data, err := client.Do(ctx, http.MethodGet, path, nil)
	if err != nil {
		return object.Value{}, err
	}
	return object.Parse(data)
}
