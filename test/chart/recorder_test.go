package chart

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/certs/issue"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/test/internal/controlplane"
)

const (
	validating = "ValidatingWebhookConfiguration"
	mutating   = "MutatingWebhookConfiguration"
)

// entries returns the entries of both configurations, in the fields that they share.
func entries(t *testing.T, m manifests) []registrationv1.MutatingWebhook {
	t.Helper()
	return slices.Concat(
		find[registrationv1.MutatingWebhookConfiguration](t, m, mutating, release).Webhooks,
		find[registrationv1.MutatingWebhookConfiguration](t, m, validating, release).Webhooks)
}

// recorder is a webhook that admits everything, and notes which entry sent it.
type recorder struct {
	cp  *controlplane.ControlPlane
	url string
	ca  []byte

	mu    sync.Mutex
	calls []string
}

func startRecorder(t *testing.T) *recorder {
	t.Helper()
	secret, err := issue.Serving("127.0.0.1")
	must(t, err)
	pair, err := tls.X509KeyPair(secret.Cert, secret.Key)
	must(t, err)
	r := &recorder{ca: secret.CA}
	server := httptest.NewUnstartedServer(r)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	t.Cleanup(server.Close)
	r.url, r.cp = server.URL, controlplane.ForTest(t, controlplane.Options{NoCRDs: true})
	return r
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	r.calls = append(r.calls, strings.TrimSuffix(req.URL.Path[1:], ".capz-guard"))
	r.mu.Unlock()
	review.Response, review.Request = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}, nil
	_ = json.NewEncoder(w).Encode(review)
}

// take returns the entries that have called since it last did, sorted, each once:
// the API server may repeat admission while it retries a write.
func (r *recorder) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := slices.Compact(slices.Sorted(slices.Values(r.calls)))
	r.calls = nil
	return calls
}

// register sends the rendered entries to the recorder until the test ends. All are
// made to fail closed, so that an error in a match condition cannot pass unseen.
func (r *recorder) register(t *testing.T, m manifests) {
	t.Helper()
	for _, kind := range []string{mutating, validating} {
		config := find[registrationv1.MutatingWebhookConfiguration](t, m, kind, release)
		marker := "marker." + rand.String(8) + ".test"
		config.Webhooks = append(config.Webhooks, registrationv1.MutatingWebhook{
			Name: marker, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"serviceaccounts"}},
			}},
		})
		for i := range config.Webhooks {
			entry := &config.Webhooks[i]
			entry.ClientConfig = registrationv1.WebhookClientConfig{URL: new(r.url + "/" + entry.Name), CABundle: r.ca}
			entry.FailurePolicy, entry.TimeoutSeconds = new(registrationv1.Fail), new(int32(30))
		}
		text, err := json.Marshal(config)
		must(t, err)
		// The last registration stays in force until this one replaces it.
		must(t, r.cp.Client.Patch(t.Context(), parse(t, string(text))[0], client.RawPatch("application/apply-patch+yaml", text), client.FieldOwner("test")))
		eventually(t, "the registration to take effect", func() error {
			account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "marker"}}
			if err := r.cp.Client.Create(t.Context(), account, client.DryRunAll); err != nil || slices.Contains(r.take(), marker) {
				return err
			}
			return errors.New("its last entry has not been called")
		})
	}
}

// serve installs CRDs that store whatever they are given, with /status and /scale.
func (r *recorder) serve(t *testing.T, apis ...kinds.API) {
	t.Helper()
	for _, api := range apis {
		must(t, r.cp.Client.Create(t.Context(), &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: api.Resource + "." + api.Kind.Group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: api.Kind.Group, Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: api.Kind.Kind, Plural: api.Resource},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: versionOf(api.Kind), Served: true, Storage: true,
					Schema: &apiextensionsv1.CustomResourceValidation{
						OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
					},
					Subresources: &apiextensionsv1.CustomResourceSubresources{
						Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
						Scale:  &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas"},
					},
				}},
			},
		}))
	}
	// For its first seconds, the API server delays each create of a new kind. Wait them out together.
	var group sync.WaitGroup
	for _, api := range apis {
		eventually(t, api.Resource, func() error {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(api.Kind.WithVersion(versionOf(api.Kind)))
			return r.cp.Client.List(t.Context(), list)
		})
		object := newObject(t, api.Kind, "default", "{}")
		group.Go(func() {
			if err := r.cp.Client.Create(t.Context(), object, client.DryRunAll); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func (r *recorder) addNamespaces(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		must(t, r.cp.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
}

func versionOf(kind schema.GroupKind) string {
	return strings.Replace(kinds.APIOf(kind).Versions[0], "*", "v1", 1)
}

// newObject gives a kind and a fresh name to a body, which is YAML in flow style.
func newObject(t *testing.T, kind schema.GroupKind, namespace, body string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	must(t, json.Unmarshal(toJSON(t, body), &object.Object))
	object.SetGroupVersionKind(kind.WithVersion(versionOf(kind)))
	object.SetNamespace(namespace)
	object.SetName("o-" + rand.String(8))
	return object
}
