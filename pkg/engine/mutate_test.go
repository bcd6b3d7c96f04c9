package engine_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func TestMutate(t *testing.T) {
	copies := func(id, from, to string) rule.Rule {
		return editsPools(id, func(req *rule.Request) []object.Edit { return []object.Edit{{Path: to, Value: req.Object.Get(from)}} })
	}
	panics := func(failOpen bool) rule.Rule {
		m := editsPools("panics", func(*rule.Request) []object.Edit { panic("oops") })
		m.Targets[0].FailOpen = failOpen
		return m
	}
	first, second := copies("first", "spec.name", "spec.a"), copies("second", "spec.a", "spec.b")
	const addA, addB = `{"op":"add","path":"/spec/a","value":"sys"}`, `{"op":"add","path":"/spec/b","value":"sys"}`
	for _, c := range []struct {
		name, example string
		rules         []rule.Rule
		modes         modes
		want          string
	}{
		{"each on the last one's output", "create: POOL", []rule.Rule{first, second}, nil, "[first second] [" + addA + "," + addB + "] [] <nil>"},
		{"an edit that changes nothing", "create: POOL", []rule.Rule{second, first}, nil, "[first] [" + addA + "] [] <nil>"},
		{"off", "create: POOL", []rule.Rule{first}, modes{"first": engine.Off}, "[] null [] <nil>"},
		{"a DELETE", "delete: POOL", []rule.Rule{first}, nil, "[] null [] <nil>"},
		{"failing closed", "create: POOL", []rule.Rule{first, panics(false)}, nil, "[] null [] rule panics could not finish: it panicked: oops"},
		{"failing open", "create: POOL", []rule.Rule{panics(true), first}, nil, "[first] [" + addA + "] [rule panics could not finish: it panicked: oops] <nil>"},
		{"dropping finalizers always passes", "update: POOL, set: {metadata.finalizers: null}", []rule.Rule{panics(false)}, nil,
			"[] null [rule panics could not finish: it panicked: oops] <nil>"},
		{"a mistyped object is left to its schema", "create: POOL, set: {spec.a: [1]}", []rule.Rule{copies("deep", "spec.name", "spec.a.x")}, nil, "[] null [] <nil>"},
		{"an impossible edit", "create: POOL", []rule.Rule{copies("deep", "spec.name", "spec.a[0]")}, nil,
			"[] null [] rule deep could not finish: editing spec.a[0]: there is no list to hold item 0"},
		{"an arriving override is dropped", "with: {PAUSE}, create: POOL, set: {OVERRIDE: x}", []rule.Rule{faults("a")}, nil,
			`[override-drop] [{"op":"remove","path":"/metadata/annotations/capz-guard~1override"}] [] <nil>`},
		{"any other is kept", "create: POOL, set: {OVERRIDE: x}", []rule.Rule{faults("a")}, nil, "[] null [] <nil>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			view, change := build(t, c.example)
			mutation, err := newEngine(t, engine.Policy{Modes: c.modes}, c.rules...).Mutate(t.Context(), stateOf(view), change)
			patch, _ := json.Marshal(mutation.Patch)
			expect(t, fmt.Sprintf("%v %s %v %v", mutation.Rules, patch, mutation.Skipped, err), c.want)
		})
	}
}
