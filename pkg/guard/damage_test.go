package guard_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/example/ruletest"
	"github.com/capz-guard/capz-guard/internal/webhook/review"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/guard"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

var variants = flag.Int("variants", 12, "how many damaged forms of each example and case to try")

// allOn returns an engine with the rules that are opt-in switched on too.
func allOn(rules []rule.Rule) *engine.Engine {
	modes := map[string]engine.Mode{}
	for _, r := range rules {
		modes[r.Describe().ID] = (&engine.Entry{Rule: r}).Modes()[0]
	}
	return must(engine.New(rules, engine.Policy{Modes: modes}))
}

type scenario struct {
	name    string
	objects []*object.Object
	change  model.Change
}

// scenarios returns every documented example, and every case that some rule wants.
func scenarios(t *testing.T, e *engine.Engine) (all []scenario) {
	for _, entry := range e.Rules() {
		for _, ex := range must(example.Parse(entry.Examples)) {
			objects, change, err := ex.Build()
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, scenario{entry.ID + "/" + ex.Name, objects, change})
		}
	}
	empty := ruletest.State(t, e, nil, false)
	for _, c := range cases(t) {
		answer := must(review.Judge(t.Context(), e, empty, review.Mutate, new(object.Parser), must(json.Marshal(c.Review))))
		s := scenario{name: c.Name, change: answer.Change}
		for _, root := range c.State {
			s.objects = append(s.objects, must(object.New(root)))
		}
		if s.change.Subject() != nil {
			all = append(all, s)
		}
	}
	return all
}

// eachVariant checks every scenario of a kind that an engine handles: as it is, and
// then with seeded damage to the request and to other objects.
func eachVariant(t *testing.T, of *engine.Engine, check func(*testing.T, *engine.State, model.Change)) {
	e := allOn(guard.Rules())
	for _, s := range scenarios(t, e) {
		if !of.Handles(s.change.Kind()) {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			seed := fnv.New64()
			_, _ = seed.Write([]byte(s.name))
			random := rand.New(rand.NewPCG(seed.Sum64(), 0))
			intact := ruletest.State(t, e, s.objects, true)
			check(t, intact, s.change)
			for i := 0; i < *variants && !t.Failed(); i++ {
				state, change := intact, s.change
				if change.Object = damaged(random, change.Object); change.Object == nil || random.IntN(2) == 0 {
					change.Old = damaged(random, change.Old)
				}
				if objects := slices.Clone(s.objects); len(objects) > 0 && random.IntN(3) == 0 {
					for range 3 {
						at := random.IntN(len(objects))
						objects[at] = damaged(random, objects[at])
					}
					state = ruletest.State(t, e, objects, true)
				}
				if check(t, state, change); t.Failed() {
					t.Logf("variant %d\nobject: %s\nold: %s", i, change.Object.Get("").Raw(), change.Old.Get("").Raw())
				}
			}
		})
	}
}

var wrongValues = []string{
	`null`, `true`, `0`, `-1`, `1.5`, `9223372036854775807`, `""`, `"v1"`, `"1.33"`, `"/"`, `"System"`,
	`"x is immutable\nimmutable field"`, `[]`, `[null]`, `[[],7,"x",{}]`, `{}`, `{"name":7}`,
}

// damaged removes, nulls or mistypes up to three values, at any depth.
func damaged(random *rand.Rand, o *object.Object) *object.Object {
	if o == nil {
		return nil
	}
	for range 1 + random.IntN(3) {
		paths := pathsIn(o.Root, "")
		if len(paths) == 0 {
			break
		}
		edit := object.Edit{Path: paths[random.IntN(len(paths))]}
		if random.IntN(4) > 0 {
			edit.Value = object.MustParse(wrongValues[random.IntN(len(wrongValues))])
		}
		if string(edit.Value.Raw()) == "null" {
			// Apply takes null to mean removal, so put one in the place of a marker.
			edit.Value = object.Of(nullMarker)
		}
		edited, _, err := o.Apply(edit)
		o = withNulls(must(edited, err))
	}
	return o
}

const nullMarker = "null-marker"

func withNulls(o *object.Object) *object.Object {
	data := bytes.ReplaceAll(o.Root.Raw(), []byte(strconv.Quote(nullMarker)), []byte("null"))
	return &object.Object{Ref: o.Ref, Root: must(object.Parse(data))}
}

// pathsIn leaves out what the API server itself vouches for.
func pathsIn(v object.Value, parent string) (paths []string) {
	add := func(step string, child object.Value) {
		path := parent + "[" + step + "]"
		if !slices.Contains([]string{"[apiVersion]", "[kind]", "[metadata]"}, path) {
			paths = append(paths, path)
		}
		if step != "managedFields" {
			paths = append(paths, pathsIn(child, path)...)
		}
	}
	for name, member := range v.Fields() {
		add(name, member)
	}
	for i, item := range v.Items() {
		add(strconv.Itoa(i), item)
	}
	return paths
}
