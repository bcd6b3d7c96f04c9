package availability

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/internal/state/live"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// versions says how a CRD serves v1beta1 and v1beta2. It always serves v1beta1.
type versions struct {
	stored     string
	onlyOld    bool
	conversion *apiextensionsv1.CustomResourceConversion
}

// apply changes the CRDs of some kinds. Both versions get the schema of v1beta2.
func (v versions) apply(t *testing.T, plane *controlplane.ControlPlane, changed ...schema.GroupKind) {
	t.Helper()
	for _, kind := range changed {
		must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			crd := &apiextensionsv1.CustomResourceDefinition{}
			must(t, plane.Client.Get(t.Context(), client.ObjectKey{Name: kinds.APIOf(kind).Resource + "." + kind.Group}, crd))
			newer := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == "v1beta2" })]
			older := *newer.DeepCopy()
			newer.Served, newer.Storage = !v.onlyOld, v.stored == "v1beta2"
			older.Name, older.Served, older.Storage = "v1beta1", true, v.stored == "v1beta1"
			crd.Spec.Versions, crd.Spec.Conversion = []apiextensionsv1.CustomResourceDefinitionVersion{newer, older}, v.conversion
			return plane.Client.Update(t.Context(), crd)
		}))
		await(t, "discovery to follow the CRD", func(context.Context) error { return v.discovered(plane, kind) })
	}
}

func (v versions) discovered(plane *controlplane.ControlPlane, kind schema.GroupKind) error {
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(plane.Config).WithLegacy().ServerGroupsAndResources()
	served := map[string]bool{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			served[list.GroupVersion] = served[list.GroupVersion] || resource.Kind == kind.Kind
		}
	}
	if !served[kind.Group+"/v1beta1"] || served[kind.Group+"/v1beta2"] == v.onlyOld {
		return errors.Join(err, errors.New("it has other versions"))
	}
	return nil
}

// brokenConversion names a conversion webhook that fails every call.
func brokenConversion(t *testing.T) *apiextensionsv1.CustomResourceConversion {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(server.Close)
	return &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"},
		ClientConfig: &apiextensionsv1.WebhookClientConfig{
			URL: new(server.URL), CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
	}}
}

func TestTheConversionWebhookIsDown(t *testing.T) {
	// The test changes CRDs, so it has a control plane of its own.
	plane, down := controlplane.ForTest(t, controlplane.Options{}), brokenConversion(t)
	in := func(kind schema.GroupKind, version, namespace string) dynamic.ResourceInterface {
		resource := schema.GroupVersionResource{Group: kind.Group, Version: version, Resource: kinds.APIOf(kind).Resource}
		return dynamic.NewForConfigOrDie(plane.Config).Resource(resource).Namespace(namespace)
	}
	awaitUnreadable := func(t *testing.T, ref object.Ref, version string) {
		t.Helper()
		await(t, "the conversion to fail", func(ctx context.Context) error {
			_, err := in(ref.Kind, version, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
			return refused(err, "conversion webhook")
		})
	}

	t.Run("a replica follows Cluster API from v1beta1 to v1beta2", func(t *testing.T) {
		ctx := t.Context()
		provision := func(namespace string) samples.Objects {
			objs, err := samples.Provision(ctx, plane.Client, samples.AKS, samples.Options{Name: clusterName, Namespace: namespace})
			must(t, err)
			return objs
		}
		versions{stored: "v1beta1", onlyOld: true}.apply(t, plane, kinds.Cluster, kinds.MachinePool)
		replica := stack.ForTest(t, plane, stack.Options{Values: patient}).Replicas()[0]
		versions{stored: "v1beta2"}.apply(t, plane, kinds.Cluster, kinds.MachinePool)
		objs := provision("upgraded")
		must(t, plane.Client.Patch(ctx, objs.Find(classicPool, userPool), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"mode":"System"}}`))))

		versions{stored: "v1beta2", conversion: down}.apply(t, plane, kinds.Cluster, kinds.MachinePool)
		awaitUnreadable(t, object.Ref{Kind: kinds.Cluster, Namespace: "upgraded", Name: clusterName}, "v1beta1")
		awaitUnreadable(t, object.Ref{Kind: kinds.MachinePool, Namespace: "upgraded", Name: systemPool}, "v1beta1")

		await(t, "a removal", func(ctx context.Context) error { return plane.Client.Delete(ctx, objs.Find(classicPool, systemPool)) })
		must(t, refused(plane.Client.Delete(ctx, objs.Find(classicPool, userPool)), "would leave cluster"))
		awaitMetric(t, replica, "capz_guard_cache_stale_seconds", 0)
		provision("later")
		awaitMetric(t, replica, "capz_guard_clusters", 2)
	})

	create := func(t *testing.T, kind schema.GroupKind, version, name string) object.Ref {
		t.Helper()
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(kind.WithVersion(version))
		obj.SetName(name)
		await(t, "the object to be stored", func(ctx context.Context) error {
			_, err := in(kind, version, "default").Create(ctx, obj, metav1.CreateOptions{})
			return err
		})
		return object.Ref{Kind: kind, Namespace: "default", Name: name}
	}
	readAs := func(ctx context.Context, get func(context.Context, object.Ref) (*object.Object, error), ref object.Ref, version string) error {
		o, err := get(ctx, ref)
		if err == nil && (o == nil || !o.Get("apiVersion").Is(ref.Kind.Group+"/"+version)) {
			return fmt.Errorf("got %v, want %s in %s", o, ref, version)
		}
		return err
	}
	api, err := kube.New(plane.Config)
	must(t, err)

	t.Run("the stored version is not the preferred one", func(t *testing.T) {
		kind := kinds.AWSCluster
		versions{stored: "v1beta1", conversion: down}.apply(t, plane, kind)
		awaitUnreadable(t, create(t, kind, "v1beta1", "listed"), "v1beta2")
		cache, err := live.NewCache(api, model.Needs{Reads: []model.Read{{Kind: kind, Paths: []string{"apiVersion"}}}})
		must(t, err)
		go cache.Run(t.Context())
		await(t, "a watch", func(context.Context) error {
			if stale := cache.Staleness(kind); stale > 0 {
				return fmt.Errorf("there has been none for %s", stale)
			}
			return nil
		})
		ref := create(t, kind, "v1beta1", "watched")
		must(t, readAs(t.Context(), api.Get, ref, "v1beta1"))
		await(t, "the cache", func(ctx context.Context) error { return readAs(ctx, cache.Get, ref, "v1beta1") })
	})

	t.Run("a kind that is not watched is upgraded, and only some objects are migrated", func(t *testing.T) {
		kind := kinds.AWSMachine
		versions{stored: "v1beta1", onlyOld: true}.apply(t, plane, kind)
		before := create(t, kind, "v1beta1", "before")
		must(t, readAs(t.Context(), api.Get, before, "v1beta1"))

		versions{stored: "v1beta2", conversion: down}.apply(t, plane, kind)
		awaitUnreadable(t, before, "v1beta2")
		after := create(t, kind, "v1beta2", "after")
		awaitUnreadable(t, after, "v1beta1")
		must(t, readAs(t.Context(), api.Get, after, "v1beta2"))
		must(t, readAs(t.Context(), api.Get, before, "v1beta1"))

		// No one version has both objects, and half a list would be a wrong answer.
		_, err := api.List(t.Context(), kind, kube.Scope{}, func(*object.Object) error { return nil })
		must(t, refused(err, "conversion webhook"))
	})
}
