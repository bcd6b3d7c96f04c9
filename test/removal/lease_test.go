package removal

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const (
	clusterAnnotation  = "capz-guard/cluster"
	removalsAnnotation = "capz-guard/removals"
)

var threePools = shape{api: classic, modes: []string{system, system, system}}

// lease returns the cluster's Lease, or nil.
func (c *cluster) lease(t *testing.T) *coordinationv1.Lease {
	t.Helper()
	leases := &coordinationv1.LeaseList{}
	must(t, cp.Client.List(t.Context(), leases, client.InNamespace(guard.Namespace)))
	for _, lease := range leases.Items {
		if lease.Annotations[clusterAnnotation] == c.namespace+"/"+clusterName {
			return &lease
		}
	}
	return nil
}

func (c *cluster) mustHaveLease(t *testing.T) *coordinationv1.Lease {
	t.Helper()
	lease := c.lease(t)
	if lease == nil {
		t.Fatal("the cluster has no Lease")
	}
	return lease
}

func (c *cluster) removalsListed(t *testing.T) []json.RawMessage {
	t.Helper()
	var contents struct {
		Removals []json.RawMessage `json:"removals"`
	}
	must(t, json.Unmarshal([]byte(c.mustHaveLease(t).Annotations[removalsAnnotation]), &contents))
	return contents.Removals
}

// expireIn rewrites a Lease to last that much longer, and returns when it ends.
func expireIn(t *testing.T, lease *coordinationv1.Lease, d time.Duration) time.Time {
	t.Helper()
	now := time.Now().Truncate(time.Microsecond)
	lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = &metav1.MicroTime{Time: now}, new(int32(d.Seconds()))
	must(t, cp.Client.Update(t.Context(), lease))
	return now.Add(d)
}

func TestADryRunReservesNothing(t *testing.T) {
	for _, api := range apis {
		ctx, c := t.Context(), newCluster(t, shape{api: api, modes: twoPools.modes, topology: true})
		for _, r := range api.removals() {
			must(t, c.try(ctx, r, "a"))
			must(t, c.try(ctx, r, "b"))
		}
		if lease := c.lease(t); lease != nil {
			t.Fatalf("dry runs wrote a Lease: %v", lease.Annotations)
		}

		// It does heed a reservation.
		release := c.hold(t, deletePool, "a")
		for _, r := range api.removals() {
			wantDenied(t, c.try(ctx, r, "b"), reserved)
		}
		must(t, release())
		c.wantSystemPools(t, "b")
	}
}

func TestTheLeaseIsDeletedWithNoRemovalInFlight(t *testing.T) {
	ctx, c := t.Context(), newCluster(t, threePools)
	must(t, c.do(ctx, deletePool, "a"))
	must(t, cp.Client.Delete(ctx, c.mustHaveLease(t)))

	release := c.hold(t, deletePool, "b")
	wantDenied(t, c.do(ctx, deletePool, "c"), reserved)
	must(t, release())
	must(t, cp.Client.Delete(ctx, c.mustHaveLease(t)))
	wantDenied(t, c.do(ctx, deletePool, "c"), lastPool)
	c.wantSystemPools(t, "c")
}

// pauseOnce is a fault that stops the first matching request on its way to the API server, until resume.
func pauseOnce(matches func(*http.Request) bool) (f fault, reached <-chan struct{}, resume func()) {
	stopped, resumed := make(chan struct{}), make(chan struct{})
	var once sync.Once
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			once.Do(func() {
				close(stopped)
				select {
				case <-resumed:
				case <-time.After(stack.Patience):
				}
			})
		}
		next.ServeHTTP(w, r)
	}, stopped, func() { close(resumed) }
}

// A replica has read the Lease and found a survivor. Before it writes, the Lease
// is deleted and the survivor removed, which leaves no trace in any Lease.
func TestALeaseDeletedAfterItWasReadIsNotBroughtBack(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), newCluster(t, threePools)
	must(t, c.do(ctx, deletePool, "a"))
	pause, reached, resume := pauseOnce(writesLease)
	c.sendTo(startBehind(t, pause))
	result := make(chan error, 1)
	go func() { result <- c.do(ctx, deletePool, "b") }()
	select {
	case <-reached:
	case err := <-result:
		t.Fatalf("the removal ended without writing the Lease: %v", err)
	}

	c.sendTo(pair[0])
	must(t, c.do(ctx, deletePool, "c"))
	must(t, cp.Client.Delete(ctx, c.mustHaveLease(t)))
	resume()
	wantDenied(t, <-result, lastPool)
	c.wantSystemPools(t, "b")
}

func TestUnreadableContentsAreBusyUntilTheyExpire(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"cut short":        func(text string) string { return text[:len(text)/2] },
		"empty":            func(string) string { return "" },
		"a future version": func(text string) string { return strings.Replace(text, `"version":1`, `"version":2`, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, c, replica := t.Context(), newCluster(t, threePools), startReplica(t)
			c.sendTo(replica)
			must(t, c.do(ctx, deletePool, "a"))
			lease := c.mustHaveLease(t)
			lease.Annotations[removalsAnnotation] = damage(lease.Annotations[removalsAnnotation])
			expireIn(t, lease, time.Hour)

			wantDenied(t, c.do(ctx, deletePool, "b"), busy)
			wantDenied(t, c.do(ctx, demote, "c"), busy)
			if n := metric(t, replica, reservationsTotal, "result", "unreadable"); n == 0 {
				t.Error("no unreadable Lease was counted")
			}
			if !slices.ContainsFunc(strings.Split(replica.Log(), "\n"), func(line string) bool {
				return strings.Contains(line, "Cannot read a Lease") && strings.Contains(line, lease.Name) && strings.Contains(line, c.namespace)
			}) {
				t.Error("no log line names the Lease and its cluster")
			}

			expiry := expireIn(t, lease, time.Second)
			c.wantBlockedUntil(t, "b", busy, expiry, expiry)
			if n := len(c.removalsListed(t)); n != 1 {
				t.Errorf("the Lease lists %d removals, want 1", n)
			}
			c.wantSystemPools(t, "c")
		})
	}
}

func TestExpiredLeasesAreCollected(t *testing.T) {
	ctx, live, expiring := t.Context(), newCluster(t, twoPools), newCluster(t, twoPools)
	foreign := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: guard.Namespace, GenerateName: "foreign-"}}
	must(t, cp.Client.Create(ctx, foreign))
	expireIn(t, foreign, time.Second)
	must(t, live.do(ctx, deletePool, "a"))
	must(t, expiring.do(ctx, deletePool, "a"))
	lease := expiring.mustHaveLease(t)
	expireIn(t, lease, time.Second)

	startReplica(t, withShortTTL)
	must(t, stack.Await(ctx, "the Lease to be collected", func(ctx context.Context) error {
		if err := cp.Client.Get(ctx, client.ObjectKeyFromObject(lease), lease); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	}))
	live.mustHaveLease(t)
	must(t, cp.Client.Get(ctx, client.ObjectKeyFromObject(foreign), foreign))
}
