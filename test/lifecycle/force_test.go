package lifecycle

import (
	"context"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

func TestFluxWithForceDeletesNothingOnADenial(t *testing.T) {
	t.Parallel()
	const namespace, userPool = "force", clusterName + "-pool1"
	git, err := samples.Load(samples.AKS, samples.Options{Name: clusterName, Namespace: namespace})
	must(t, err)
	k := home.kustomization(t, namespace)
	k.Force = true
	must(t, k.Sync(t.Context(), git))
	uid := func() types.UID { return home.converged(t, namespace).Pools[userPool].Object.GetUID() }
	first, pool := uid(), git.Find(classicPool, userPool)
	original := pool.DeepCopy()

	*pool = *edited(t, original, "spec.sku: Standard_D8s_v5")
	wantDenied(t, k.Sync(t.Context(), git), "immutable-fields")
	if uid() != first {
		t.Fatal("Flux has deleted the pool")
	}

	// As a control, Flux does delete the pool when a webhook refuses in CAPZ's words.
	remove, err := stack.AddWebhook(t.Context(), home.ControlPlane, registrationv1.ValidatingWebhook{
		Name:              "force.example.com",
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Update},
			Rule:       registrationv1.Rule{APIGroups: []string{pool.GroupVersionKind().Group}, APIVersions: []string{"*"}, Resources: []string{"azuremanagedmachinepools"}},
		}},
	}, func(_ context.Context, req admission.Request) admission.Response {
		labelled := func(raw []byte) bool { return strings.Contains(string(raw), `"nodeLabels"`) }
		return admission.ValidationResponse(labelled(req.Object.Raw) == labelled(req.OldObject.Raw), "field is immutable")
	})
	must(t, err)
	defer func() { must(t, remove()) }()
	*pool = *edited(t, original, "spec.nodeLabels: {team: web}")
	must(t, k.Sync(t.Context(), git))
	if uid() == first {
		t.Error("Flux has kept the pool, so force was not on")
	}
}
