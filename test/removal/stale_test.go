package removal

import (
	"context"
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
)

type step func(context.Context, *cluster) error

func takes(r route, pool string) step {
	return func(ctx context.Context, c *cluster) error { return c.do(ctx, r, pool) }
}

func merge(ctx context.Context, obj client.Object, patch string) error {
	return cp.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// staleCase is a cluster whose change, from before to after, one replica's cache never sees.
type staleCase struct {
	name          string
	modes         []string
	topology      bool
	before, after step
	// survivor is the pool that makes it safe to remove pool a, if any does.
	survivor string
}

func staleCases() []staleCase {
	one, two := []string{system}, []string{system, system}
	cases := []staleCase{
		{name: "the survivor was promoted", modes: []string{system, user}, after: takes(promote, "b"), survivor: "b"},
		{name: "the survivor is new", modes: one, survivor: "b", after: func(ctx context.Context, c *cluster) error {
			return c.addPool(ctx, "b", system)
		}},
		{name: "the last pool was promoted", modes: []string{user, system}, after: takes(afterPromoting("a", demote), "b")},
		{name: "the last pool is new", after: func(ctx context.Context, c *cluster) error { return c.addPool(ctx, "a", system) }},
		{name: "a move was abandoned", modes: one, before: beginMove, after: func(ctx context.Context, c *cluster) error {
			return merge(ctx, c.root(), `{"spec":{"paused":null}}`)
		}},
		{
			name: "a terminating Cluster was made again", modes: one,
			before: func(ctx context.Context, c *cluster) error { return cp.Client.Delete(ctx, c.root()) },
			after: func(ctx context.Context, c *cluster) error {
				return errors.Join(samples.RemoveFinalizers(ctx, cp.Client, c.root()), c.addCluster(ctx))
			},
		},
		{name: "a terminating Namespace was made again", modes: one, before: deleteNamespace, after: remakeNamespace},
	}
	for _, r := range []route{deletePool, demote, deleteMachinePool, repoint, dropFromTopology} {
		cases = append(cases, staleCase{name: "the survivor went by " + r.name, modes: two, topology: r.topology, after: takes(r, "b")})
	}
	return cases
}

func beginMove(ctx context.Context, c *cluster) error {
	const mark = `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`
	return errors.Join(merge(ctx, c.pool("a"), mark), merge(ctx, c.machinePool("a"), mark), merge(ctx, c.root(), `{"spec":{"paused":true}}`))
}

func (c *cluster) namespaceObject() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}
}

func deleteNamespace(ctx context.Context, c *cluster) error {
	return cp.Client.Delete(ctx, c.namespaceObject())
}

// remakeNamespace keeps the Namespace's contents, as no namespace controller runs.
func remakeNamespace(ctx context.Context, c *cluster) error {
	namespace := c.namespaceObject()
	return errors.Join(cp.Client.SubResource("finalize").Update(ctx, namespace), cp.Client.Create(ctx, c.namespaceObject()))
}

func TestAStaleCache(t *testing.T) {
	ctx, cases := t.Context(), staleCases()
	clusters := map[api][]*cluster{}
	for _, api := range apis {
		for _, s := range cases {
			c := newCluster(t, shape{api: api, modes: s.modes, topology: s.topology})
			if s.before != nil {
				must(t, s.before(ctx, c))
			}
			clusters[api] = append(clusters[api], c)
		}
	}
	shrunk := newCluster(t, shape{api: classic, modes: []string{system, user}})
	stale := startBehind(t, frozenWatches)
	cached := metric(t, stale, "capz_guard_cache_objects")

	for _, api := range apis {
		for i, s := range cases {
			t.Run(api.name+"/"+s.name, func(t *testing.T) {
				c := clusters[api][i]
				must(t, s.after(ctx, c))
				c.sendTo(stale)
				for _, r := range slices.Concat(api.removals(), []route{zeroReplicas, zeroByScale}) {
					if r.topology && !c.topology {
						continue
					}
					safe := s.survivor != "" && r.name != zeroReplicas.name && r.name != zeroByScale.name
					if err := c.try(ctx, r, "a"); safe && err != nil || !safe && !denied(err) {
						t.Errorf("%s: got %v, want it admitted: %t", r.name, err, safe)
					}
				}
				if s.survivor == "" {
					wantDenied(t, c.do(ctx, demote, "a"), lastPool)
					c.wantSystemPools(t, "a")
				} else {
					must(t, c.do(ctx, demote, "a"))
					c.wantSystemPools(t, s.survivor)
				}
			})
		}
	}

	t.Run("the whole cluster is new", func(t *testing.T) {
		c := newCluster(t, shape{api: aso, modes: twoPools.modes, topology: true})
		c.sendTo(stale)
		must(t, c.do(ctx, demote, "b"))
		for _, r := range c.api.removals() {
			wantDenied(t, c.do(ctx, r, "a"), lastPool)
		}
	})
	t.Run("the pool to promote was scaled to zero", func(t *testing.T) {
		must(t, shrunk.do(ctx, zeroByScale, "b"))
		shrunk.sendTo(stale)
		wantDenied(t, shrunk.do(ctx, promote, "b"), "has 0 replicas")
	})
	if now := metric(t, stale, "capz_guard_cache_objects"); now != cached || now == 0 {
		t.Errorf("the cache went from %v objects to %v, want it filled and frozen", cached, now)
	}
}
