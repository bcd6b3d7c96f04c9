package removal

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// hold takes a route, and keeps the first replica's admission of it from the API
// server until release, which returns the request's result. Later requests go to the second replica.
func (c *cluster) hold(t *testing.T, r route, pool string) (release func() error) {
	t.Helper()
	admitted, released, result := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	var holding atomic.Bool
	c.intercept(func(ctx context.Context, call *stack.Call) bool {
		if holding.Load() {
			call.Replica = pair[1]
			return forward(ctx, call)
		}
		response, err := call.Forward(ctx)
		if err == nil && call.Route == "/validate" && response.Allowed {
			holding.Store(true)
			close(admitted)
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
		return err == nil
	})
	c.awaitWatchCache(t, pool)
	go func() { result <- c.do(t.Context(), r, pool) }()
	select {
	case <-admitted:
	case err := <-result:
		t.Fatalf("the %s of %s ended without being held: %v", r.name, pool, err)
	}
	return func() error {
		close(released)
		return <-result
	}
}

func (c *cluster) objects(pool string) []client.Object {
	return []client.Object{c.root(), c.machinePool(pool), c.pool(pool)}
}

// awaitWatchCache waits for the API server's own cache, from which it takes the
// version that it first shows a webhook.
func (c *cluster) awaitWatchCache(t *testing.T, pool string) {
	t.Helper()
	for _, obj := range c.objects(pool) {
		key := client.ObjectKeyFromObject(obj)
		must(t, cp.Client.Get(t.Context(), key, obj))
		must(t, cp.Client.Get(t.Context(), key, obj, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: obj.GetResourceVersion()}}))
	}
}

// touch gives an object a new version, as a controller's write would.
func touch(ctx context.Context, obj client.Object) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/touched":%q}}}`, rand.String(10))
	return cp.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch))
}

// inEveryShape runs a test on each route, in both APIs, with finalizers and without.
func inEveryShape(t *testing.T, routes func(api) []route, modes []string, test func(*testing.T, *cluster, route)) {
	for _, api := range apis {
		for _, r := range routes(api) {
			for _, finalizers := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s/%s/finalizers %t", api.name, r.name, finalizers), func(t *testing.T) {
					t.Parallel()
					test(t, newCluster(t, shape{api: api, modes: modes, topology: r.topology, noFinalizers: !finalizers}), r)
				})
			}
		}
	}
}

// demoteByUpdate and demoteByApply are the other verbs that can carry a change.
var (
	demoteByUpdate = route{name: "demotion by update", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			demoted, err := c.asUserPool(ctx, pool)
			if err != nil {
				return err
			}
			return as.Update(ctx, demoted)
		})
	}}
	demoteByApply = route{name: "demotion by apply", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		demoted, err := c.asUserPool(ctx, pool)
		if err != nil {
			return err
		}
		manifest := c.pool(pool)
		manifest.Object["spec"] = demoted.Object["spec"]
		return as.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner("git"), client.ForceOwnership)
	}}
)

// asUserPool reads a pool, and changes the mode of the copy.
func (c *cluster) asUserPool(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	pool := c.pool(name)
	if err := cp.Client.Get(ctx, client.ObjectKeyFromObject(pool), pool); err != nil {
		return nil, err
	}
	data, err := pool.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return pool, pool.UnmarshalJSON(bytes.Replace(data, []byte(`"mode":"System"`), []byte(`"mode":"User"`), 1))
}

// A reservation is void once its object has another version. That is safe only
// because the API server then asks again, and does not act on the first answer.
func TestAnAdmittedWriteLandsOnlyOnTheVersionShown(t *testing.T) {
	routes := func(a api) []route { return append(a.removals(), demoteByUpdate, demoteByApply) }
	inEveryShape(t, routes, twoPools.modes, func(t *testing.T, c *cluster, r route) {
		release := c.hold(t, r, "a")
		wantDenied(t, c.do(t.Context(), demote, "b"), reserved)
		for _, obj := range c.objects("a") {
			must(t, touch(t.Context(), obj))
		}
		must(t, c.do(t.Context(), demote, "b"))
		wantDenied(t, release(), lastPool)
		c.wantSystemPools(t, "a")
	})
}

// These routes do not write the pool, so its promotion does not have them judged again.
func TestAPoolPromotedOnItsWayOutIsNoSurvivor(t *testing.T) {
	routes := func(api) []route { return []route{deleteMachinePool, repoint, dropFromTopology} }
	inEveryShape(t, routes, []string{system, user}, func(t *testing.T, c *cluster, r route) {
		release := c.hold(t, r, "b")
		must(t, c.do(t.Context(), promote, "b"))
		wantDenied(t, c.do(t.Context(), deletePool, "a"), reserved)
		must(t, release())
		wantDenied(t, c.do(t.Context(), deletePool, "a"), lastPool)
		c.wantSystemPools(t, "a")
	})
}

// Scaling a User pool to zero reserves nothing, so a promotion can overtake it.
func TestRelyingOnAPoolPromotedAsItShrankDrawsAWarning(t *testing.T) {
	ctx, c := t.Context(), newCluster(t, shape{api: classic, modes: []string{system, user}})
	release := c.hold(t, zeroByScale, "b")
	must(t, c.do(ctx, promote, "b"))
	must(t, release())

	operator, err := stack.NewClient(cp, "")
	must(t, err)
	must(t, deletePool.take(ctx, operator, c, "a"))
	if warnings := operator.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "has 0 replicas") {
		t.Errorf("warnings %q, want one that the survivor has 0 replicas", warnings)
	}
}

// The API server judges a request again each time that its object changes under it.
func TestTheAPIServersRetriesDoNotBlockEachOther(t *testing.T) {
	const retries = 3
	routes := func(a api) []route { return a.removals() }
	inEveryShape(t, routes, []string{system, system, system}, func(t *testing.T, c *cluster, r route) {
		clients, err := racers()
		must(t, err)
		var calls atomic.Int64
		c.intercept(func(ctx context.Context, call *stack.Call) bool {
			if call.Route != "/validate" || call.Request.UserInfo.Username != racerName(0) {
				return forward(ctx, call)
			}
			n := calls.Add(1)
			call.Replica = pair[n%2]
			delivered := forward(ctx, call)
			return delivered && (n > retries || !slices.ContainsFunc(c.objects("a"), func(obj client.Object) bool { return touch(ctx, obj) != nil }))
		})
		must(t, r.take(t.Context(), clients[0], c, "a"))
		if calls.Load() <= retries {
			t.Fatalf("the request was judged %d times, want more than %d", calls.Load(), retries)
		}
		if n := len(c.removalsListed(t)); n != 1 {
			t.Errorf("the Lease lists %d removals, want 1", n)
		}
		must(t, c.do(t.Context(), deletePool, "b"))
		wantDenied(t, c.do(t.Context(), deletePool, "c"), lastPool)
		c.wantSystemPools(t, "c")
	})
}

func TestOneDeleteCollectionOfEveryPoolLeavesOne(t *testing.T) {
	kinds := func(api) []route {
		return []route{
			{name: "pools", take: func(ctx context.Context, as client.Client, c *cluster, _ string) error {
				return as.DeleteAllOf(ctx, c.pool(""), client.InNamespace(c.namespace))
			}},
			{name: "MachinePools", take: func(ctx context.Context, as client.Client, c *cluster, _ string) error {
				return as.DeleteAllOf(ctx, c.machinePool(""), client.InNamespace(c.namespace))
			}},
		}
	}
	inEveryShape(t, kinds, []string{system, system, system}, func(t *testing.T, c *cluster, r route) {
		wantDenied(t, c.do(t.Context(), r, ""), lastPool)
		c.wantSystemPools(t, "c")
	})
}
