package model_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// api fills in the words of a test's YAML for one of CAPZ's APIs.
type api struct{ given, pool, controlPlane, infra, spec string }

var apis = []api{
	{"classic", "AzureManagedMachinePool", "AzureManagedControlPlane", "AzureManagedCluster", "spec"},
	{"aso", "AzureASOManagedMachinePool", "AzureASOManagedControlPlane", "AzureASOManagedCluster", "spec.resources[0].spec"},
}

// build reads the members of an example, written on one line.
func (a api) build(t *testing.T, members string) ([]*object.Object, model.Change) {
	t.Helper()
	examples, err := example.Parse(strings.NewReplacer(
		"POOL", a.pool, "PLANE", a.controlPlane, "INFRA", a.infra,
		"PAUSE", "Cluster/demo: {spec.paused: true}",
		"GOING", `metadata.deletionTimestamp: "2030-01-01T00:00:00Z"`,
		"MARK", `"metadata.annotations[`+model.DeleteForMoveAnnotation+`]": ""`,
		"LABEL", `"metadata.labels[`+model.ClusterNameLabel+`]"`,
		"BARE", "metadata.labels: null, metadata.ownerReferences: null",
	).Replace("- {given: [" + a.given + "], " + members + "}"))
	if err != nil {
		t.Fatal(err)
	}
	objects, change, err := examples[0].Build()
	if err != nil {
		t.Fatal(err)
	}
	return objects, change
}

// asV1beta1 rewrites a Cluster or MachinePool as Cluster API's older version serves it.
func asV1beta1(o *object.Object) *object.Object {
	if o == nil {
		return nil
	}
	text := strings.NewReplacer("cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1",
		`"apiGroup":"infrastructure.cluster.x-k8s.io"`, `"apiVersion":"infrastructure.cluster.x-k8s.io/v1beta1","namespace":"fleet"`,
	).Replace(string(o.Root.Raw()))
	return &object.Object{Ref: o.Ref, Root: object.MustParse(text)}
}

// everywhere runs a check in both APIs, both versions of Cluster API, and on whole and cached objects.
func everywhere(t *testing.T, members string, check func(*testing.T, model.View, *model.Change)) {
	for _, a := range apis {
		for _, version := range []string{"v1beta2", "v1beta1"} {
			objects, change := a.build(t, members)
			if version == "v1beta1" {
				for i, o := range objects {
					objects[i] = asV1beta1(o)
				}
				change.Object, change.Old = asV1beta1(change.Object), asV1beta1(change.Old)
			}
			cache, err := store.NewTrimmed(model.BaseNeeds())
			if err != nil {
				t.Fatal(err)
			}
			for name, view := range map[string]*store.Store{"whole": store.New(model.BaseNeeds()), "cached": cache} {
				view.Put(objects...)
				t.Run(a.given+"/"+version+"/"+name, func(t *testing.T) { check(t, view, &change) })
			}
		}
	}
}

func TestLocate(t *testing.T) {
	const ownPause = `"metadata.annotations[cluster.x-k8s.io/paused]": ""`
	for _, c := range []struct {
		name, example string
		phase         model.Phase
		cluster       string
	}{
		{"running", "update: POOL/demo-sys", model.Active, "demo"},
		{"a Cluster is its own", "create: Cluster/new", model.Active, "new"},
		{"the mark alone is a leftover", "with: {POOL/demo-sys: {MARK}}, delete: POOL/demo-sys", model.Active, "demo"},
		{"no finalizers, but no pause", "with: {POOL/demo-sys: {metadata.finalizers: null}}, delete: POOL/demo-sys", model.Active, "demo"},
		{"the Cluster's annotation does not pause its pools", "with: {Cluster/demo: {" + ownPause + "}}, update: POOL/demo-sys", model.Active, "demo"},

		{"no Cluster", "without: [Cluster/demo], delete: POOL/demo-sys", model.Absent, "demo"},
		{"no link", "create: POOL/new", model.Absent, ""},
		{"a Cluster of another namespace", "create: other/POOL/demo-sys, set: {LABEL: demo}", model.Absent, "demo"},
		{"an identity has no phase", "with: {PAUSE}, create: AzureClusterIdentity/new, set: {LABEL: demo}", model.Absent, ""},

		{"Cluster terminating", "with: {Cluster/demo: {GOING}}, delete: PLANE/demo", model.Deleting, "demo"},
		{"MachinePool terminating", "with: {MachinePool/demo-sys: {GOING}}, delete: POOL/demo-sys", model.Deleting, "demo"},
		{"object terminating", "with: {POOL/demo-sys: {GOING}}, update: POOL/demo-sys", model.Deleting, "demo"},
		{"terminating outranks a pause", "with: {Cluster/demo: {GOING, spec.paused: true}}, create: POOL/demo-sys", model.Deleting, "demo"},
		{"a sibling terminating", "with: {MachinePool/demo-apps: {GOING}}, delete: POOL/demo-sys", model.Active, "demo"},

		{"marked", "with: {PAUSE, POOL/demo-sys: {MARK}}, delete: POOL/demo-sys", model.MovingOut, "demo"},
		{"being marked", "with: {PAUSE}, update: MachinePool/demo-sys, set: {MARK}", model.MovingOut, "demo"},
		{"a marked Cluster", "with: {Cluster/demo: {spec.paused: true, MARK}}, delete: Cluster/demo", model.MovingOut, "demo"},
		{"finalizers stripped", "with: {PAUSE, POOL/demo-sys: {metadata.finalizers: []}}, delete: POOL/demo-sys", model.MovingOut, "demo"},

		{"created under a pause", "with: {PAUSE}, create: POOL/demo-sys", model.Arriving, "demo"},
		{"a paused Cluster", "with: {PAUSE}, create: Cluster/demo", model.Arriving, "demo"},
		{"the mark of an earlier attempt", "with: {PAUSE}, create: POOL/demo-sys, set: {MARK}", model.Arriving, "demo"},
		{"restored before its Cluster", `without: [Cluster/demo], create: PLANE/demo, set: {"metadata.labels[velero.io/restore-name]": r}`, model.Arriving, "demo"},
		{"restored long ago", `update: PLANE/demo, set: {"metadata.labels[velero.io/restore-name]": r}`, model.Active, "demo"},

		{"paused", "with: {PAUSE}, delete: POOL/demo-sys", model.Paused, "demo"},
		{"the mark is on the Cluster only", "with: {Cluster/demo: {spec.paused: true, MARK}}, delete: POOL/demo-sys", model.Paused, "demo"},
		{"no finalizers on an update", "with: {PAUSE, POOL/demo-sys: {metadata.finalizers: null}}, update: POOL/demo-sys", model.Paused, "demo"},
		{"a kind that never has a finalizer", "with: {PAUSE, AzureManagedCluster/x: {LABEL: demo}}, delete: AzureManagedCluster/x", model.Paused, "demo"},
		{"its own pause and a mark", "with: {POOL/demo-sys: {MARK, " + ownPause + "}}, delete: POOL/demo-sys", model.Paused, "demo"},

		{"by spec.clusterName", "with: {MachinePool/demo-sys: {BARE}}, delete: MachinePool/demo-sys", model.Active, "demo"},
		{"by its MachinePool", "with: {POOL/demo-sys: {BARE}}, delete: POOL/demo-sys", model.Active, "demo"},
		{"by controlPlaneRef", "with: {PLANE/demo: {BARE}}, delete: PLANE/demo", model.Active, "demo"},
		{"by infrastructureRef", "with: {INFRA/demo: {BARE}}, update: INFRA/demo", model.Active, "demo"},
		{"by owner", "with: {Cluster/demo: {spec: {}}, PLANE/demo: {metadata.labels: null}}, delete: PLANE/demo", model.Active, "demo"},
		{"by label", "without: [MachinePool/demo-sys], delete: POOL/demo-sys", model.Active, "demo"},
		{"by a label being added", "create: POOL/new, set: {LABEL: demo}", model.Active, "demo"},
		{"a MachinePool outranks a label", "with: {Cluster/idle: {GOING}, POOL/demo-sys: {LABEL: idle}}, delete: POOL/demo-sys", model.Active, "demo"},
		{"label being edited", "with: {Cluster/idle: {GOING}}, without: [MachinePool/demo-sys], update: POOL/demo-sys, set: {LABEL: idle}", model.Active, "demo"},
		{"label being removed", "without: [MachinePool/demo-sys], update: POOL/demo-sys, set: {BARE}", model.Active, "demo"},
		{"spec.clusterName being edited", "with: {Cluster/idle: {GOING}}, update: MachinePool/demo-sys, set: {spec.clusterName: idle}", model.Active, "demo"},
	} {
		t.Run(c.name, func(t *testing.T) {
			everywhere(t, c.example, func(t *testing.T, view model.View, change *model.Change) {
				for _, thorough := range []bool{false, true} {
					place, err := model.Locate(t.Context(), view, change, thorough)
					if err != nil || place.Phase != c.phase || place.ClusterName != c.cluster {
						t.Errorf("got %s in %q (%v), want %s in %q", place.Phase, place.ClusterName, err, c.phase, c.cluster)
					}
				}
			})
		})
	}
}

func TestFilesWithoutFinalizersAreNotAMove(t *testing.T) {
	everywhere(t, "with: {PAUSE, POOL/demo-sys: {metadata.finalizers: null}}, delete: POOL/demo-sys", func(t *testing.T, view model.View, change *model.Change) {
		change.FromFiles = true
		if place, err := model.Locate(t.Context(), view, change, true); err != nil || place.Phase != model.Paused {
			t.Errorf("got %s (%v), want Paused", place.Phase, err)
		}
	})
}

// behind is a live view whose cache has seen nothing: only a sweep finds objects.
type behind struct{ model.View }

func (b behind) Find(ctx context.Context, query model.Query) ([]*object.Object, error) {
	if query.Sweep == nil {
		return nil, nil
	}
	found, err := b.View.Find(ctx, query)
	return slices.DeleteFunc(found, func(o *object.Object) bool { return !slices.Contains(query.Sweep.Kinds, o.Kind) }), err
}

func TestLocateBehindAStaleIndex(t *testing.T) {
	for _, c := range []struct{ example, quick, thorough string }{
		{"with: {POOL/demo-sys: {metadata.labels: null}}, delete: POOL/demo-sys", "demo", "demo"},
		{"with: {POOL/demo-sys: {BARE}}, delete: POOL/demo-sys", "", "demo"},
		{"with: {PLANE/demo: {BARE}}, delete: PLANE/demo", "", "demo"},
	} {
		everywhere(t, c.example, func(t *testing.T, view model.View, change *model.Change) {
			for thorough, want := range map[bool]string{false: c.quick, true: c.thorough} {
				if place, err := model.Locate(t.Context(), behind{view}, change, thorough); err != nil || place.ClusterName != want {
					t.Errorf("%s, thorough %v: got %q (%v), want %q", c.example, thorough, place.ClusterName, err, want)
				}
			}
		})
	}
}

var errDown = errors.New("down")

type withoutClusters struct{ model.View }

func (w withoutClusters) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if ref.Kind == kinds.Cluster {
		return nil, errDown
	}
	return w.View.Get(ctx, ref)
}

func TestAFailedReadIsNotAnAbsentCluster(t *testing.T) {
	everywhere(t, "delete: POOL/demo-sys", func(t *testing.T, view model.View, change *model.Change) {
		if _, err := model.Locate(t.Context(), withoutClusters{view}, change, true); !errors.Is(err, errDown) {
			t.Errorf("got %v", err)
		}
	})
}

func TestMembers(t *testing.T) {
	const inTopology = `"metadata.labels[topology.cluster.x-k8s.io/pool-name]": t`
	for with, want := range map[string]string{
		"with: {}":                              "demo-apps/demo-apps demo-sys/demo-sys",
		"with: {POOL/demo-sys: {BARE}}":         "demo-apps/demo-apps demo-sys/demo-sys",
		"with: {POOL/demo-sys: {LABEL: other}}": "demo-apps/demo-apps demo-sys/demo-sys",
		"without: [POOL/demo-sys]":              "demo-apps/demo-apps -/demo-sys",
		"without: [MachinePool/demo-apps]":      "demo-sys/demo-sys demo-apps/-",

		"with: {MachinePool/demo-sys: {spec.clusterName: other}}":                                         "demo-apps/demo-apps",
		"with: {MachinePool/demo-sys: {" + inTopology + "}, POOL/new: {LABEL: demo, " + inTopology + "}}": "demo-apps/demo-apps demo-sys/demo-sys@t new/-@t",
	} {
		everywhere(t, with+", update: Cluster/demo", func(t *testing.T, view model.View, _ *model.Change) {
			members, err := model.Members(t.Context(), view, example.Namespace, "demo")
			name := func(o *object.Object) string {
				if o == nil {
					return "-"
				}
				return o.Name
			}
			var got []string
			for _, m := range members {
				got = append(got, strings.TrimSuffix(fmt.Sprintf("%s/%s@%s", name(m.Pool.Object), name(m.MachinePool.Object), m.TopologyName()), "@"))
			}
			if err != nil || strings.Join(got, " ") != want {
				t.Errorf("%s: got %v (%v), want %s", with, got, err, want)
			}
		})
	}
}
