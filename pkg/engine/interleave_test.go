package engine_test

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators"
)

var rounds = flag.Uint64("rounds", 600, "how many seeded interleavings of removals to try")

// route is a way to take a pool away, or to promote one.
type route struct {
	name string
	kind schema.GroupKind
	// edit is nil for a DELETE.
	edit func(old *object.Object, pool string) *object.Object
}

func setMode(mode string) func(*object.Object, string) *object.Object {
	return func(old *object.Object, _ string) *object.Object {
		if field := (model.Pool{Object: old}).Mode(); field.Exists() {
			return edited(old, field.Path(), object.Of(mode))
		}
		return old
	}
}

func (w *world) routes() []route {
	routes := []route{
		{"delete pool", w.poolKind, nil},
		{"demote", w.poolKind, setMode("User")},
		{"delete MachinePool", kinds.MachinePool, nil},
		{"repoint", kinds.MachinePool, func(old *object.Object, _ string) *object.Object {
			return edited(old, "spec.template.spec.infrastructureRef.name", object.Of("elsewhere"))
		}},
	}
	if w.poolKind == kinds.ASOPool {
		routes = append(routes, route{"drop ASO entry", w.poolKind, func(old *object.Object, _ string) *object.Object {
			return edited(old, "spec.resources", object.MustParse("[]"))
		}})
	}
	if w.topology {
		routes = append(routes, route{"drop topology entry", kinds.Cluster, func(old *object.Object, pool string) *object.Object {
			for _, entry := range model.FieldOf(old, model.TopologyPoolsPath).Each() {
				if entry.Get("name").Is(pool) {
					return edited(old, entry.Path(), object.Value{})
				}
			}
			return old
		}})
	}
	return routes
}

// round is a few concurrent writes to one cluster. Its seed decides everything in it.
type round struct {
	*world
	engine    *engine.Engine
	random    *rand.Rand
	reserving bool
	// faulty lets admitted writes be refused or time out, and reservations expire.
	faulty bool

	trace []string
	// landed names the routes of the removals that were stored.
	landed []string
}

func (r *round) oneIn(n int) bool { return r.random.IntN(n) == 0 }

// request is the API server's handling of one write. It returns how that ended.
func (r *round) request(ctx context.Context, by route, pool string, pause func(string)) string {
	ref, deadline := r.ref(by.kind, pool), r.now.Add(requestTimeout)
	if by.kind == kinds.Cluster {
		ref.Name = "demo"
	}
	for {
		change := model.Change{Operation: rule.Delete, Old: r.get(ref)}
		if change.Old == nil {
			return "not found"
		}
		if by.edit != nil {
			change.Operation, change.Object = rule.Update, by.edit(change.Old, pool)
		}
		verdict, err := r.engine.Validate(ctx, replica{r.world, pause}.state(r.reserving), change)
		if err != nil {
			panic(err) // No read fails here, and no list is busy enough to exhaust the retries.
		} else if verdict.Denied() {
			return "denied"
		}
		pause("tries to store the admitted write")
		switch {
		case !r.now.Before(deadline):
			return "timed out"
		case r.faulty && r.oneIn(5):
			return "refused by another webhook"
		case !r.get(ref).Get("metadata.resourceVersion").Equal(change.Old.Get("metadata.resourceVersion")):
			continue
		case by.edit != nil:
			r.write(change.Object)
		case r.oneIn(2):
			r.write(edited(change.Old, "metadata.deletionTimestamp", object.Of("soon")))
		default:
			r.stored.Delete(ref)
		}
		return "landed"
	}
}

// start returns the function that lets a request take its next step, and reports whether it has more.
func (r *round) start(ctx context.Context, by route, pool string) func() bool {
	name := by.name + " " + pool
	next, _ := iter.Pull(func(yield func(string) bool) {
		outcome := r.request(ctx, by, pool, func(step string) {
			yield(step)
			r.trace = append(r.trace, name+": "+step)
		})
		r.trace = append(r.trace, name+": "+outcome)
		if outcome == "landed" && by.name != "promote" {
			r.landed = append(r.landed, by.name)
		}
	})
	return func() bool { _, more := next(); return more }
}

// disturb is all else that goes on: controllers' writes, the cache's progress, and time.
func (r *round) disturb() {
	switch ref := r.refs[r.random.IntN(len(r.refs))]; {
	case r.oneIn(2):
		r.refresh(ref)
	case r.faulty && r.oneIn(4):
		r.advance(40 * time.Second)
		r.trace = append(r.trace, "40s pass")
	case r.get(ref) != nil:
		r.write(r.get(ref))
		r.trace = append(r.trace, "a controller writes "+ref.String())
	}
}

// play runs the round of a seed, and returns the promise that it broke, if any.
func play(ctx context.Context, e *engine.Engine, seed uint64, reserving bool) (r *round, broken string) {
	r = &round{engine: e, random: rand.New(rand.NewPCG(seed, 0)), reserving: reserving}
	r.faulty = r.oneIn(2)
	thirdMode := []string{"System", "User"}[r.random.IntN(2)]
	r.world = newWorld(e.Needs(), []schema.GroupKind{kinds.ClassicPool, kinds.ASOPool}[r.random.IntN(2)], r.oneIn(2), thirdMode)

	var running []func() bool
	routes := r.routes()
	for _, pool := range append(slices.Clone(poolNames), poolNames[r.random.IntN(3)]) {
		running = append(running, r.start(ctx, routes[r.random.IntN(len(routes))], pool))
	}
	if thirdMode == "User" {
		running = append(running, r.start(ctx, route{"promote", r.poolKind, setMode("System")}, "c"))
	}
	// Runs of several steps reach the orders in which one request is far ahead of another.
	for at, run := 0, 1+r.random.IntN(8); len(running) > 0; {
		if at >= len(running) || r.oneIn(run) {
			at = r.random.IntN(len(running))
		}
		if r.oneIn(6) {
			r.disturb()
		}
		if !running[at]() {
			running = slices.Delete(running, at, at+1)
		}
		if len(r.survivors()) == 0 {
			broken = "no System pool survives"
		}
	}
	if broken == "" && !r.faulty && len(r.landed) == 0 {
		broken = "every removal was refused"
	}
	r.advance(reservationTTL)
	r.faulty = false
	if left := r.survivors(); len(left) > 1 && r.request(ctx, routes[0], left[0], func(string) {}) != "landed" {
		broken = "the cluster is still blocked after the expiry"
	}
	return r, broken
}

func systemPoolEngine(t *testing.T) *engine.Engine {
	return newEngine(t, engine.Policy{}, slices.DeleteFunc(validators.All(), func(r rule.Rule) bool { return r.Describe().ID != "system-pool" })...)
}

func TestNoInterleavingLosesTheLastSystemPool(t *testing.T) {
	// In the bubble, the engine's back-off after a conflict takes no time.
	synctest.Test(t, func(t *testing.T) {
		e, landed := systemPoolEngine(t), map[string]int{}
		for seed := range *rounds {
			r, broken := play(t.Context(), e, seed, true)
			if broken != "" {
				t.Fatalf("seed %d: %s:\n%s", seed, broken, strings.Join(r.trace, "\n"))
			}
			for _, name := range r.landed {
				landed[name]++
			}
		}
		if len(landed) != 6 {
			t.Errorf("not all six routes were taken: %v", landed)
		}
	})
}

func TestInterleavingLosesItWithoutReservations(t *testing.T) {
	e := systemPoolEngine(t)
	for seed := range uint64(100) {
		if r, broken := play(t.Context(), e, seed, false); broken == "no System pool survives" {
			again, _ := play(t.Context(), e, seed, false)
			expect(t, fmt.Sprint(again.trace), fmt.Sprint(r.trace))
			return
		}
	}
	t.Error("no seed found the race, so the test with reservations shows nothing")
}
