package cli

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/samples"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) { return holds(), nil })
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

// register sends a webhook the writes to Cluster API's objects and to Secrets.
func register(t *testing.T, cp *controlplane.ControlPlane, name, url string, ca []byte) {
	t.Helper()
	configuration := &registration.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registration.ValidatingWebhook{{
			Name:                    name + ".example.com",
			ClientConfig:            registration.WebhookClientConfig{URL: &url, CABundle: ca},
			SideEffects:             new(registration.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.OperationAll},
				Rule:       registration.Rule{APIGroups: []string{"cluster.x-k8s.io", "infrastructure.cluster.x-k8s.io"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}, {
				Operations: []registration.OperationType{registration.Create},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}},
	}
	must(t, cp.Client.Create(t.Context(), configuration))
	t.Cleanup(func() { must(t, cp.Client.Delete(context.WithoutCancel(t.Context()), configuration)) })
}

// awaitRefusal waits until the API server asks a webhook that refuses a System pool which can scale to zero.
func awaitRefusal(t *testing.T, cp *controlplane.ControlPlane, name, words string) {
	t.Helper()
	probe := load(t, samples.AKS, "default", name).Find(poolKinds[samples.AKS], name+"-pool0")
	set(t, probe, "spec.scaling", `{"minSize":0,"maxSize":1}`)
	eventually(t, "the webhook answers", func() bool {
		err := cp.Client.Create(t.Context(), probe.DeepCopy(), client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), words)
	})
}

// serveStub runs a webhook that refuses a CREATE with whatever words refuse returns for it.
func serveStub(t *testing.T, cp *controlplane.ControlPlane, refuse func(*object.Object) string) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		var words string
		if o, err := object.Decode(review.Request.Object.Raw); err == nil && o.Name == "stub-pool0" {
			words = "probed"
		} else if err == nil && review.Request.Operation == admissionv1.Create {
			words = refuse(o)
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: words == "", Result: &metav1.Status{Message: words}}
		review.Request = nil
		if err := json.NewEncoder(w).Encode(review); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	register(t, cp, "stub", server.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	awaitRefusal(t, cp, "stub", "probed")
}
