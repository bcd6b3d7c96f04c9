package removal

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// shortTTL is for replicas whose admitted writes never land.
const shortTTL = 2 * time.Second

var withShortTTL = "--reservation-ttl=" + shortTTL.String()

// wantBlockedUntil tries to delete a pool until that is admitted, which must be
// for a block that expires between two times. A slow machine cannot fail it: it
// compares the end of the admitted try, and the start of each denied one.
func (c *cluster) wantBlockedUntil(t *testing.T, pool, reason string, earliest, latest time.Time) {
	t.Helper()
	for {
		began := time.Now()
		err := c.do(t.Context(), deletePool, pool)
		if err == nil {
			if early := time.Until(earliest); early > 0 {
				t.Fatalf("the removal was admitted %s before the expiry", early)
			}
			return
		}
		wantDenied(t, err, reason)
		wantError(t, err, "retry in ")
		if late := began.Sub(latest); late > 0 {
			t.Fatalf("the removal is still denied %s after the expiry: %v", late, err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// wantReservedInVain runs a removal of pool a that is reserved for shortTTL and
// then fails. Pool b must stay until the expiry, and no longer.
func (c *cluster) wantReservedInVain(t *testing.T, failure string) {
	t.Helper()
	c.awaitWatchCache(t, "a")
	before := time.Now()
	wantError(t, c.do(t.Context(), deletePool, "a"), failure)
	after := time.Now()
	c.sendTo(pair[1])
	c.wantBlockedUntil(t, "b", reserved, before.Add(shortTTL), after.Add(shortTTL))
	c.wantSystemPools(t, "a")
}

func TestReplicaKilledBetweenReservingAndAnswering(t *testing.T) {
	t.Parallel()
	var victim atomic.Pointer[stack.Replica]
	victim.Store(startBehind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !writesLease(r) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		victim.Load().Kill()
	}, withShortTTL))
	c := newCluster(t, twoPools)
	c.sendTo(victim.Load())
	c.wantReservedInVain(t, "failed calling webhook")
}

func TestTheReplyToALeaseWriteIsLost(t *testing.T) {
	t.Parallel()
	c := newCluster(t, twoPools)
	c.sendTo(startBehind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !writesLease(r) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		http.Error(w, "the reply was lost", http.StatusGatewayTimeout)
	}, withShortTTL))
	c.wantReservedInVain(t, "recording the removal")
}

func TestAnotherWebhookRefusesAnAdmittedWrite(t *testing.T) {
	const refusal = "not during the freeze"
	// refuseA refuses to delete pool a while it is set. The API server waits for every webhook's answer.
	start := func(t *testing.T, replica *stack.Replica) (c *cluster, refuseA *atomic.Bool) {
		c, refuseA = newCluster(t, twoPools), new(atomic.Bool)
		c.sendTo(replica)
		refuseA.Store(true)
		remove, err := stack.AddWebhook(t.Context(), cp, registrationv1.ValidatingWebhook{
			Name:              c.namespace + ".example.com",
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: c.namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Delete},
				Rule:       registrationv1.Rule{APIGroups: []string{infrastructure}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
		}, func(_ context.Context, req admission.Request) admission.Response {
			return admission.ValidationResponse(req.Name != "a" || !refuseA.Load(), refusal)
		})
		must(t, err)
		t.Cleanup(func() { must(t, remove()) })
		return c, refuseA
	}

	t.Run("the other pool waits for the expiry", func(t *testing.T) {
		c, _ := start(t, startReplica(t, withShortTTL))
		c.wantReservedInVain(t, refusal)
	})
	t.Run("the same removal need not wait", func(t *testing.T) {
		c, refuseA := start(t, pair[0])
		c.awaitWatchCache(t, "a")
		wantError(t, c.do(t.Context(), deletePool, "a"), refusal)
		wantDenied(t, c.do(t.Context(), deletePool, "b"), reserved)
		refuseA.Store(false)
		must(t, c.do(t.Context(), deletePool, "a"))
		c.wantSystemPools(t, "b")
	})
}

func TestTheLeaseIsOutOfReach(t *testing.T) {
	for name, affected := range map[string]func(*http.Request) bool{"writes fail": writesLease, "reads fail too": isLease} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			replica := startBehind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if affected(r) && !mended.Load() {
					http.Error(w, "etcd is full", http.StatusInternalServerError)
					return
				}
				next.ServeHTTP(w, r)
			})
			ctx, c := t.Context(), newCluster(t, shape{api: aso, modes: []string{system, system, user}, topology: true})
			c.sendTo(replica)
			for _, r := range c.api.removals() {
				// Never 409 or 422, on which Flux would delete the object and create it again.
				if err := c.do(ctx, r, "a"); !apierrors.IsServiceUnavailable(err) {
					t.Errorf("%s: got %v, want 503", r.name, err)
				}
			}
			c.wantSystemPools(t, "a", "b")
			if n := metric(t, replica, reservationsTotal, "result", "error"); n < float64(len(c.api.removals())) {
				t.Errorf("%v errors were counted, want one for each route", n)
			}

			// Neither other changes nor a teardown need the Lease.
			must(t, c.do(ctx, deletePool, "c"))
			doomed := newCluster(t, twoPools)
			doomed.sendTo(replica)
			must(t, cp.Client.Delete(ctx, doomed.root()))
			must(t, doomed.do(ctx, deleteMachinePool, "a"))
			must(t, doomed.do(ctx, deletePool, "b"))

			mended.Store(true)
			must(t, c.do(ctx, deletePool, "b"))
			c.wantSystemPools(t, "a")
		})
	}
}
