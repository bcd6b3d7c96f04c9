package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

var (
	now     = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	errDown = errors.New("down")
)

// build reads the members of an example of the classic cluster, written on one line.
func build(t *testing.T, members string) (*store.Store, model.Change) {
	t.Helper()
	examples, err := example.Parse(strings.NewReplacer(
		"POOL", "AzureManagedMachinePool/demo-sys",
		"PAUSE", "Cluster/demo: {spec.paused: true}",
		"GOING", `metadata.deletionTimestamp: "2030-01-01T00:00:00Z"`,
		"MARK", `"metadata.annotations[`+model.DeleteForMoveAnnotation+`]": ""`,
		"OVERRIDE", `"metadata.annotations[`+engine.OverrideAnnotation+`]"`,
	).Replace("- {given: [classic], " + members + "}"))
	if err != nil {
		t.Fatal(err)
	}
	objects, change, err := examples[0].Build()
	if err != nil {
		t.Fatal(err)
	}
	view := store.New(model.BaseNeeds())
	view.Put(objects...)
	return view, change
}

func stateOf(view model.View) *engine.State {
	return &engine.State{View: view, Now: func() time.Time { return now }}
}

func newEngine(t *testing.T, policy engine.Policy, rules ...rule.Rule) *engine.Engine {
	t.Helper()
	e, err := engine.New(rules, policy)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// judge sums up a verdict as "action:rule:problem", "skipped:rule" and "failed:rule".
func judge(t *testing.T, e *engine.Engine, state *engine.State, change model.Change) string {
	t.Helper()
	verdict, err := e.Validate(t.Context(), state, change)
	if failure := new(engine.Failure); errors.As(err, &failure) {
		return "failed:" + failure.Rule
	} else if err != nil {
		t.Fatalf("%v is not a Failure", err)
	}
	var words []string
	for _, r := range verdict.Results {
		words = append(words, fmt.Sprintf("%s:%s:%s", r.Action, r.Rule, r.Problem))
	}
	for _, failure := range verdict.Skipped {
		words = append(words, "skipped:"+failure.Rule)
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\ngot  %q\nwant %q", got, want)
	}
}

type validator struct {
	rule.Info
	validate func(context.Context, *rule.Request) (rule.Findings, error)
}

func (v *validator) Describe() rule.Info { return v.Info }
func (v *validator) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	return v.validate(ctx, req)
}

func onPools(id string, validate func(context.Context, *rule.Request) (rule.Findings, error)) *validator {
	targets := []rule.Target{{Kind: kinds.ClassicPool, Operations: rule.On(rule.Create, rule.Update, rule.Delete)}}
	return &validator{rule.Info{ID: id, Targets: targets}, validate}
}

// faults denies each item of a pool's spec.bad, and warns of each of spec.odd.
func faults(id string) *validator {
	return onPools(id, func(_ context.Context, req *rule.Request) (findings rule.Findings, _ error) {
		for _, item := range model.FieldOf(req.Subject(), "spec.bad").Each() {
			findings.Add(rule.Denyf(item.Path(), "%s", item.Text()))
		}
		for _, item := range model.FieldOf(req.Subject(), "spec.odd").Each() {
			findings.Add(rule.Warnf(item.Path(), "%s", item.Text()))
		}
		return findings, nil
	})
}

// frozen denies any write to a pool while its Cluster has spec.frozen.
func frozen(failOpen bool) *validator {
	v := onPools("frozen", func(ctx context.Context, req *rule.Request) (rule.Findings, error) {
		cluster, err := req.Get(ctx, object.Ref{Kind: kinds.Cluster, Namespace: example.Namespace, Name: "demo"})
		if !cluster.Get("spec.frozen").True() {
			return nil, err
		}
		return rule.Findings{rule.Denyf("spec", "frozen")}, nil
	})
	v.Targets[0].FailOpen = failOpen
	return v
}

func panicking() *validator {
	return onPools("panics", func(context.Context, *rule.Request) (rule.Findings, error) { panic("oops") })
}

type mutator struct {
	rule.Info
	mutate func(*rule.Request) []object.Edit
}

func (m *mutator) Describe() rule.Info { return m.Info }
func (m *mutator) Mutate(_ context.Context, req *rule.Request) ([]object.Edit, error) {
	return m.mutate(req), nil
}

func editsPools(id string, mutate func(*rule.Request) []object.Edit) *mutator {
	targets := []rule.Target{{Kind: kinds.ClassicPool, Operations: rule.On(rule.Create, rule.Update), Fields: []string{"spec", "metadata"}}}
	return &mutator{rule.Info{ID: id, Targets: targets}, mutate}
}

// down is a View whose every read fails.
type down struct{}

func (down) Get(context.Context, object.Ref) (*object.Object, error)     { return nil, errDown }
func (down) Find(context.Context, model.Query) ([]*object.Object, error) { return nil, errDown }
