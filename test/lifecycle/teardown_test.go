package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// awaitTeardown plays the controllers until the objects are gone: it drops their
// finalizers from whatever is terminating, and leaves the garbage collector's.
func (s *side) awaitTeardown(t *testing.T, objs samples.Objects) {
	t.Helper()
	must(t, stack.Await(t.Context(), "the teardown", func(ctx context.Context) error {
		left, err := s.stored(ctx, objs)
		if err != nil || len(left) == 0 {
			return err
		}
		for _, obj := range left {
			kept := slices.DeleteFunc(obj.GetFinalizers(), func(name string) bool { return name != metav1.FinalizerDeleteDependents })
			if obj.GetDeletionTimestamp() != nil && len(kept) < len(obj.GetFinalizers()) {
				obj.SetFinalizers(kept)
				err = errors.Join(err, s.Client.Update(ctx, obj))
			}
		}
		return errors.Join(fmt.Errorf("%q remain", names(left)), err)
	}))
}

func (s *side) awaitGone(t *testing.T, obj client.Object) {
	t.Helper()
	must(t, stack.Await(t.Context(), obj.GetName()+" to go", func(ctx context.Context) error {
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("it is still there: %v", obj), err)
		}
		return nil
	}))
}

func only(objs samples.Objects, keep func(*unstructured.Unstructured) bool) samples.Objects {
	return slices.DeleteFunc(slices.Clone(objs), func(obj *unstructured.Unstructured) bool { return !keep(obj) })
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func crdNamed(name string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func TestTheGarbageCollectorFinishes(t *testing.T) {
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationForeground, metav1.DeletePropagationBackground} {
		t.Run(string(policy), func(t *testing.T) {
			inBothAPIs(t, strings.ToLower(string(policy)), func(t *testing.T, sample, namespace string) {
				objs := home.provision(t, sample, namespace)
				wantDenied(t, home.Client.Delete(t.Context(), objs.Find("MachinePool", systemPool), client.DryRunAll), "system-pool")
				must(t, home.Client.Delete(t.Context(), objs.Find("Cluster", clusterName), client.PropagationPolicy(policy)))
				// An identity has no owner, and outlives its clusters.
				home.awaitTeardown(t, only(objs, func(obj *unstructured.Unstructured) bool { return obj.GetKind() != "AzureClusterIdentity" }))
				home.wantNoDenials(t, namespace)
			})
		})
	}
}

// Cluster API keeps the Cluster until it has deleted the rest, kind by kind.
func TestATeardownInClusterAPIsOrderFinishes(t *testing.T) {
	inBothAPIs(t, "ordered", func(t *testing.T, sample, namespace string) {
		objs := home.provision(t, sample, namespace)
		stem := strings.TrimSuffix(poolKinds[sample], "MachinePool")
		for _, kinds := range [][]string{{"Cluster"}, {"MachinePool", stem + "MachinePool"}, {stem + "ControlPlane"}, {stem + "Cluster"}} {
			for _, kind := range kinds {
				for _, obj := range only(objs, func(obj *unstructured.Unstructured) bool { return obj.GetKind() == kind }) {
					must(t, home.Client.Delete(t.Context(), obj))
				}
			}
			if kinds[0] != "Cluster" {
				home.awaitTeardown(t, only(objs, func(obj *unstructured.Unstructured) bool { return slices.Contains(kinds, obj.GetKind()) }))
			}
		}
		home.awaitTeardown(t, samples.Objects{objs.Find("Cluster", clusterName)})
	})
}

func TestANamespaceGoesOnceItsClusterIsUnprotected(t *testing.T) {
	inBothAPIs(t, "namespace", func(t *testing.T, sample, namespace string) {
		objs := home.provisionProtected(t, sample, namespace)
		for _, obj := range []client.Object{objs.Find(poolKinds[sample], systemPool), objs.Find("Cluster", clusterName)} {
			wantDenied(t, home.Client.Delete(t.Context(), namespaceNamed(namespace)), "deletion-protection")
			home.patch(t, obj, `{"metadata":{"labels":{"`+protectLabel+`":null}}}`)
		}
		must(t, home.Client.Delete(t.Context(), namespaceNamed(namespace)))
		home.awaitTeardown(t, objs)
		home.awaitGone(t, namespaceNamed(namespace))
	})
}

func TestTheCRDsOfAProtectedClusterStay(t *testing.T) {
	inBothAPIs(t, "crds", func(t *testing.T, sample, namespace string) {
		objs := home.provisionProtected(t, sample, namespace)
		for _, obj := range only(objs, func(obj *unstructured.Unstructured) bool { return obj.GetKind() != "AzureClusterIdentity" }) {
			kind := obj.GroupVersionKind()
			wantDenied(t, home.Client.Delete(t.Context(), crdNamed(strings.ToLower(kind.Kind)+"s."+kind.Group)), "deletion-protection")
		}
		home.wantRunning(t, objs)
	})
}

func TestAnOutageStopsNoUnrelatedDeletion(t *testing.T) {
	ctx, objs := t.Context(), home.provisionProtected(t, samples.AKS, "outage")
	unrelated := []client.Object{namespaceNamed("unrelated")}
	// The second is of a group that the webhook is asked about.
	for _, group := range []string{"example.com", "example.cluster.x-k8s.io"} {
		crd := crdNamed("widgets." + group)
		crd.Spec = apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		}
		unrelated = append(unrelated, crd)
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "unrelated", Name: "token"}}
	for _, obj := range append(unrelated, secret) {
		must(t, home.Client.Create(ctx, obj))
	}

	replica := home.guard.Replicas()[0]
	replica.Kill()
	defer func() { must(t, replica.Start(ctx)) }()
	if err := home.Client.Delete(ctx, objs.Find("Cluster", clusterName)); err == nil || !strings.Contains(err.Error(), "failed calling webhook") {
		t.Fatalf("deleting a protected Cluster in the outage gave %v, want a failed call", err)
	}
	for _, obj := range unrelated {
		must(t, home.Client.Delete(ctx, obj))
		home.awaitGone(t, obj)
	}
}
