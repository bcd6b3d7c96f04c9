package engine_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	requestTimeout = 60 * time.Second
	reservationTTL = 75 * time.Second
)

var poolNames = []string{"a", "b", "c"}

// world is the API server of the interleaving test: one cluster's objects, its
// Lease and a clock, and a cache that sees a write only when told to.
type world struct {
	poolKind schema.GroupKind
	topology bool

	stored, cache *store.Store
	refs          []object.Ref
	version       int
	now           time.Time

	lease []engine.Reservation
	// leaseVersion is 0 while there is no Lease.
	leaseVersion int
}

// newWorld has the System pools a and b, and a pool c of the given mode.
func newWorld(needs model.Needs, poolKind schema.GroupKind, topology bool, thirdMode string) *world {
	w := &world{poolKind: poolKind, topology: topology, stored: store.New(needs), cache: store.New(needs), now: now}
	add := func(kind schema.GroupKind, name, metadata, rest string) {
		ref := w.ref(kind, name)
		w.refs = append(w.refs, ref)
		w.write(&object.Object{Ref: ref, Root: object.MustParse(fmt.Sprintf(
			`{"metadata":{"uid":"%s-%s","finalizers":["f"]%s},%s}`, kind.Kind, name, metadata, rest))})
	}
	var entries []string
	for i, mode := range []string{"System", "System", thirdMode} {
		name := poolNames[i]
		labels := fmt.Sprintf(`,"labels":{%q:"demo"}`, model.ClusterNameLabel)
		if topology {
			labels = fmt.Sprintf(`,"labels":{%q:"demo",%q:%q}`, model.ClusterNameLabel, model.TopologyPoolLabel, name)
			entries = append(entries, fmt.Sprintf(`{"name":%q,"class":"workers"}`, name))
		}
		spec := fmt.Sprintf(`{"mode":%q}`, mode)
		if poolKind == kinds.ASOPool {
			spec = fmt.Sprintf(`{"resources":[{"apiVersion":"%s/v1","kind":%q,"metadata":{"name":%q},"spec":%s}]}`,
				kinds.AgentPool.Group, kinds.AgentPool.Kind, name, spec)
		}
		owner := fmt.Sprintf(`,"ownerReferences":[{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"MachinePool","name":%q}]`, name)
		add(poolKind, name, labels+owner, `"status":{"replicas":1},"spec":`+spec)
		add(kinds.MachinePool, name, labels, fmt.Sprintf(
			`"spec":{"clusterName":"demo","template":{"spec":{"infrastructureRef":{"kind":%q,"name":%q}}}}`, poolKind.Kind, name))
	}
	if !topology {
		add(kinds.Cluster, "demo", "", `"spec":{}`)
	} else {
		add(kinds.Cluster, "demo", "", `"spec":{"topology":{"class":"k","workers":{"machinePools":[`+strings.Join(entries, ",")+`]}}}`)
		// So a pool that the topology would make anew is known to be no replacement.
		add(kinds.ClassicPoolTemplate, "t", "", `"spec":{"template":{"spec":{"mode":"User"}}}`)
		add(kinds.ClusterClass, "k", "", fmt.Sprintf(`"spec":{"workers":{"machinePools":[{"class":"workers",
			"infrastructure":{"templateRef":{"apiVersion":"%s/v1beta1","kind":%q,"name":"t"}}}]}}`, poolKind.Group, kinds.ClassicPoolTemplate.Kind))
	}
	for _, ref := range w.refs {
		w.refresh(ref)
	}
	return w
}

func (w *world) ref(kind schema.GroupKind, name string) object.Ref {
	return object.Ref{Kind: kind, Namespace: "fleet", Name: name}
}

func (w *world) get(ref object.Ref) *object.Object {
	o, err := w.stored.Get(context.Background(), ref)
	if err != nil {
		panic(err)
	}
	return o
}

func edited(o *object.Object, path string, value object.Value) *object.Object {
	o, _, err := o.Apply(object.Edit{Path: path, Value: value})
	if err != nil {
		panic(err)
	}
	return o
}

func (w *world) write(o *object.Object) {
	w.version++
	w.stored.Put(edited(o, "metadata.resourceVersion", object.Of(strconv.Itoa(w.version))))
}

func (w *world) refresh(ref object.Ref) {
	if o := w.get(ref); o != nil {
		w.cache.Put(o)
	} else {
		w.cache.Delete(ref)
	}
}

// advance moves the clock, and collects the Lease if all in it has expired.
func (w *world) advance(d time.Duration) {
	if w.now = w.now.Add(d); len(w.unexpired()) == 0 {
		w.lease, w.leaseVersion = nil, 0
	}
}

func (w *world) unexpired() []engine.Reservation {
	return slices.DeleteFunc(slices.Clone(w.lease), func(r engine.Reservation) bool { return !w.now.Before(r.Expires) })
}

// survivors names the System pools that are here to stay. It does not ask the rule.
func (w *world) survivors() (names []string) {
	cluster := model.Cluster{Object: w.get(w.ref(kinds.Cluster, "demo"))}
	for _, name := range poolNames {
		pool := model.Pool{Object: w.get(w.ref(w.poolKind, name))}
		machinePool := model.MachinePool{Object: w.get(w.ref(kinds.MachinePool, name))}
		if pool.System() && !pool.Terminating() && !machinePool.Terminating() &&
			machinePool.InfrastructureRef().Name == name && (!w.topology || cluster.TopologyPool(name).Exists()) {
			names = append(names, name)
		}
	}
	return names
}

// replica is one request's way to the world. It pauses before each call, so that others can come first.
type replica struct {
	*world
	pause func(step string)
}

func (r replica) state(reserving bool) *engine.State {
	state := &engine.State{
		View: r.cache,
		Live: func() model.View { return &liveView{r, map[object.Ref]*object.Object{}} },
		Now:  func() time.Time { return r.now },
	}
	if reserving {
		state.Ledger = r
	}
	return state
}

func (r replica) Read(context.Context, string, string) (engine.Page, error) {
	r.pause("reads the Lease")
	return leasePage{r, r.unexpired(), r.leaseVersion}, nil
}

type leasePage struct {
	replica
	entries []engine.Reservation
	read    int
}

func (p leasePage) Reservations() []engine.Reservation { return p.entries }
func (leasePage) BusyUntil() time.Time                 { return time.Time{} }

func (p leasePage) Write(_ context.Context, kept []engine.Reservation, added engine.Reservation) error {
	p.pause("writes the Lease")
	if p.leaseVersion != p.read {
		return engine.ErrConflict
	}
	p.version++
	added.Expires = p.now.Add(reservationTTL)
	p.lease, p.leaseVersion = append(slices.Clone(kept), added), p.version
	return nil
}

// liveView reads each object once, and finds only those that the cache or a sweep points to.
type liveView struct {
	replica
	read map[object.Ref]*object.Object
}

func (v *liveView) Get(_ context.Context, ref object.Ref) (*object.Object, error) {
	if _, ok := v.read[ref]; !ok {
		v.pause("reads " + ref.String())
		v.read[ref] = v.get(ref)
	}
	return v.read[ref], nil
}

func (v *liveView) Find(ctx context.Context, query model.Query) ([]*object.Object, error) {
	candidates, err := v.cache.Find(ctx, query)
	if err != nil {
		return nil, err
	}
	if query.Sweep != nil {
		for _, kind := range query.Sweep.Kinds {
			v.pause("lists " + kind.Kind)
			for _, ref := range v.stored.Refs(kind) {
				if _, ok := v.read[ref]; !ok {
					v.read[ref] = v.get(ref)
				}
			}
		}
	}
	for _, candidate := range candidates {
		if _, err := v.Get(ctx, candidate.Ref); err != nil {
			return nil, err
		}
	}
	found := slices.DeleteFunc(slices.Collect(maps.Values(v.read)), func(o *object.Object) bool {
		return o == nil || !slices.Contains(query.Index.Kinds, o.Kind) || !slices.Contains(query.Index.Keys(o), query.Key)
	})
	slices.SortFunc(found, func(a, b *object.Object) int { return store.CompareRefs(a.Ref, b.Ref) })
	return found, nil
}
