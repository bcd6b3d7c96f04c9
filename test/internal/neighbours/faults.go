package neighbours

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// UntilEnded is the number of failures that lasts until Fault.End.
const UntilEnded = math.MaxInt

// Choice picks the requests that a Fault fails.
type Choice func(*admissionv1.AdmissionRequest) bool

// Writes picks a user's requests of one operation on one kind, but for dry runs.
// A server-side apply counts as a CREATE or an UPDATE.
func Writes(user string, operation admissionv1.Operation, kind string) Choice {
	return func(r *admissionv1.AdmissionRequest) bool {
		return r.UserInfo.Username == user && r.Operation == operation && r.Kind.Kind == kind && !*r.DryRun
	}
}

// Fault is an outage for some requests.
type Fault struct {
	left, failed atomic.Int64
}

// Fail fails the next chosen requests in a namespace, up to a number of times.
// They get a 500 before any validating webhook sees them, whether or not the
// chart is asked about them. It sees the objects of Cluster API and CAPZ, but
// not their subresources.
func (m *Management) Fail(tb testing.TB, namespace string, times int, chosen Choice) *Fault {
	tb.Helper()
	f := &Fault{}
	f.left.Store(int64(times))
	remove, err := stack.AddMutatingWebhook(tb.Context(), m.ControlPlane, registrationv1.MutatingWebhook{
		Name:              rand.String(8) + ".outage.test",
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.OperationAll},
			Rule:       registrationv1.Rule{APIGroups: []string{clusterv1.GroupVersion.Group, capzGroup}, APIVersions: []string{"*"}, Resources: []string{"*"}},
		}},
	}, func(_ context.Context, request admission.Request) admission.Response {
		if !chosen(&request.AdmissionRequest) || f.left.Add(-1) < 0 {
			return admission.Allowed("")
		}
		f.failed.Add(1)
		return admission.Errored(http.StatusInternalServerError, errors.New("the test has caused an outage"))
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		f.End()
		if err := remove(); err != nil {
			tb.Error(err)
		}
	})
	return f
}

// Failed returns how many requests have failed.
func (f *Fault) Failed() int {
	return int(f.failed.Load())
}

// Await waits until a number of requests have failed.
func (f *Fault) Await(ctx context.Context, failures int) error {
	return Await(ctx, "requests to fail", func(context.Context) error {
		if f.Failed() < failures {
			return errors.New("too few have")
		}
		return nil
	})
}

// End lets every request pass again.
func (f *Fault) End() {
	f.left.Store(0)
}
