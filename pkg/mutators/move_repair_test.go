package mutators

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/example/ruletest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func moveRepairWith(t *testing.T, rows string) *moveRepair {
	t.Helper()
	m := &moveRepair{}
	if err := json.Unmarshal([]byte("["+rows+"]"), &m.ExtraRows); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMoveRepairRefusesBadRows(t *testing.T) {
	const box = `{"group":"example.com","kind":"Box",`
	for rows, want := range map[string]string{
		`{"kind":"Box","path":"spec.a"}`:                                             `extraRows[0]: group is missing`,
		`{"group":"example.com","kind":"*","path":"spec.a"}`:                         `extraRows[0]: kind is "*"`,
		`{"group":"example.com","kind":"box","path":"spec.a"}`:                       `extraRows[0]: kind is "box"`,
		box + `"resource":"*","path":"spec.a"}`:                                      `extraRows[0]: resource is "*"`,
		box + `"path":"spec..a"}`:                                                    "is malformed",
		box + `"path":"spec.a[].b"}`:                                                 "must name one value",
		box + `"path":"spec"}`:                                                       "is not below spec",
		box + `"path":"metadata.name"}`:                                              "is not below spec",
		box + `"path":"spec.a[0]"}`:                                                  "can be set but not removed",
		box + `"path":"spec.a","when":[{}]}`:                                         "when[0]: the path is empty",
		box + `"path":"spec.a","when":[{"path":"spec.b","equals":1,"notEquals":2}]}`: "not both",
		box + `"path":"spec.a"},` + box + `"resource":"boxen","path":"spec.b"}`:      "extraRows[1]: resource",
	} {
		if err := moveRepairWith(t, rows).Prepare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rows, err, want)
		}
	}
}

func TestMoveRepairTargetsExtraRows(t *testing.T) {
	const box = `{"group":"example.com","kind":"Box","resource":"boxen",`
	m := moveRepairWith(t, box+`"path":"spec.a[0].b"},`+box+`"path":"metadata.labels[a/b]"}`)
	if err := m.Prepare(); err != nil {
		t.Fatal(err)
	}
	targets := m.Describe().Targets
	got := targets[len(targets)-1]
	const want = `object[?"spec"][?"a"].hasValue() || object[?"metadata"][?"labels"][?"a/b"].hasValue()`
	if got.Kind.String() != "Box.example.com" || got.Resource != "boxen" || !got.FailOpen || got.Condition != want {
		t.Errorf("got %+v", got)
	}
}

// mutateBehindEmptyCache runs a mutator whose cache has seen none of the example's objects.
func mutateBehindEmptyCache(t *testing.T, newRule func() rule.Rule, text string) (mutation engine.Mutation, wentLive bool) {
	t.Helper()
	examples, err := example.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	objects, change, err := examples[0].Build()
	if err != nil {
		t.Fatal(err)
	}
	eng := ruletest.Engine(t, examples[0], newRule().Describe().ID, func() []rule.Rule { return []rule.Rule{newRule()} })
	state := ruletest.State(t, eng, nil, true)
	state.Live = func() model.View {
		wentLive = true
		return ruletest.State(t, eng, objects, false).View
	}
	if mutation, err = eng.Mutate(t.Context(), state, change); err != nil || len(mutation.Skipped) > 0 {
		t.Fatal(err, mutation.Skipped)
	}
	return mutation, wentLive
}

func TestMoveRepairReadsLiveOnlyToRepair(t *testing.T) {
	for subnet, want := range map[string]bool{"a.b": true, "a-b": false} {
		mutation, wentLive := mutateBehindEmptyCache(t, newMoveRepair, `
- given: [classic]
  with: {Cluster/demo: {spec.paused: true}, AzureManagedControlPlane/demo: {spec.virtualNetwork.subnet.name: `+subnet+`}}
  create: AzureManagedMachinePool/demo-sys
  set: {spec.subnetName: `+subnet+`}`)
		if repaired := len(mutation.Patch) > 0; repaired != want || wentLive != want {
			t.Errorf("subnet %s: repaired %t, read live %t; want both %t", subnet, repaired, wentLive, want)
		}
	}
}
