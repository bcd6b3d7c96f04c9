// Package ruletest runs a rule's examples as tests.
package ruletest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/config"
	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Run checks a rule's documented examples, which must show it both acting and
// standing aside, and the further ones in testdata/<id>.yaml if there are any.
func Run(t *testing.T, newRule func() rule.Rule, beside ...func() rule.Rule) {
	t.Helper()
	info := newRule().Describe()
	documented, err := example.Parse(info.Examples)
	if err != nil {
		t.Fatalf("the examples of %s: %v", info.ID, err)
	}
	acts := func(e example.Example) bool { return len(e.Messages)+len(e.Edits) > 0 }
	if !slices.ContainsFunc(documented, acts) || !slices.ContainsFunc(documented, func(e example.Example) bool { return !acts(e) }) {
		t.Errorf("%s needs an example with messages or edits, and one without", info.ID)
	}
	if info.Summary == "" || info.Description == "" {
		t.Errorf("%s needs a summary and a description", info.ID)
	}
	text, err := os.ReadFile("testdata/" + info.ID + ".yaml")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	further, err := example.Parse(string(text))
	if err != nil {
		t.Fatalf("testdata/%s.yaml: %v", info.ID, err)
	}
	for _, e := range slices.Concat(documented, further) {
		t.Run(e.Name, func(t *testing.T) { Check(t, newRule, e, beside...) })
	}
}

// Check runs one example with the rule, and those beside it: once on whole objects, and once
// behind a cache that holds only what the rule declares. An example that denies or
// warns must list its messages. One that ends in "..." need only begin the real one.
func Check(t *testing.T, newRule func() rule.Rule, e example.Example, beside ...func() rule.Rule) {
	t.Helper()
	eng := Engine(t, e, newRule().Describe().ID, func() []rule.Rule {
		rules := []rule.Rule{newRule()}
		for _, newOther := range beside {
			rules = append(rules, newOther())
		}
		return rules
	})
	objects, change, err := e.Build()
	if err != nil {
		t.Fatal(err)
	}
	for _, view := range []string{"whole objects", "the cache"} {
		state := State(t, eng, objects, view == "the cache")
		if eng.Rules()[0].Mutates() {
			err = checkMutation(t.Context(), eng, state, change, e)
		} else {
			err = checkVerdict(t.Context(), eng, state, change, e)
		}
		if err != nil {
			t.Fatalf("from %s: %v", view, err)
		}
	}
}

// Engine returns an engine in which one of the rules is on and has the example's settings.
func Engine(t testing.TB, e example.Example, id string, rules config.Rules) *engine.Engine {
	t.Helper()
	all := rules()
	r := all[slices.IndexFunc(all, func(r rule.Rule) bool { return r.Describe().ID == id })]
	mode := object.Edit{Path: "mode", Value: object.Of((&engine.Entry{Rule: r}).Modes()[0])}
	settings, _, err := (&object.Object{Root: object.MustParse("{}")}).Apply(append(example.Edits{mode}, e.Settings...)...)
	if err != nil {
		t.Fatal(err)
	}
	text := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"rules":{%q:%s}}`, config.APIVersion, config.Kind, id, settings.Root.Raw())
	eng, err := config.Parse("settings", text, rules)
	if err != nil {
		t.Fatal(err)
	}
	return eng
}

// State returns the objects as an engine's state, if asked behind a trimmed cache as in the server.
func State(t testing.TB, eng *engine.Engine, objects []*object.Object, cached bool) *engine.State {
	t.Helper()
	needs := eng.Needs()
	whole := store.New(needs)
	whole.Put(objects...)
	if !cached {
		return &engine.State{View: whole}
	}
	trimmed, err := store.NewTrimmed(needs)
	if err != nil {
		t.Fatal(err)
	}
	trimmed.Put(objects...)
	return &engine.State{
		View: declared{View: trimmed, whole: whole, cache: trimmed, needs: needs},
		Live: func() model.View { return declared{View: whole, whole: whole, cache: trimmed, needs: needs} },
	}
}

// declared refuses to read a kind that no rule declares, as RBAC would.
type declared struct {
	model.View
	whole, cache *store.Store
	needs        model.Needs
}

func (d declared) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	switch {
	case slices.Contains(d.cache.Kinds(), ref.Kind):
		return d.View.Get(ctx, ref)
	case slices.ContainsFunc(d.needs.Reads, func(r model.Read) bool { return r.Kind == ref.Kind }):
		return d.whole.Get(ctx, ref)
	}
	return nil, fmt.Errorf("no rule declares that it reads %s", ref.Kind.Kind)
}

// Outcome sums a verdict up as an example does.
func Outcome(verdict engine.Verdict) (outcome string, messages []string) {
	outcome = example.Allow
	for _, result := range verdict.Results {
		outcome, messages = example.Warn, append(messages, result.String())
	}
	if verdict.Denied() {
		outcome = example.Deny
	}
	return outcome, messages
}

func checkVerdict(ctx context.Context, eng *engine.Engine, state *engine.State, change model.Change, e example.Example) error {
	verdict, err := eng.Validate(ctx, state, change)
	if err != nil {
		return err
	}
	if len(verdict.Skipped) > 0 {
		return verdict.Skipped[0]
	}
	outcome, messages := Outcome(verdict)
	if e.Want != example.Allow && len(e.Messages) == 0 {
		return fmt.Errorf("an example that wants %q must list its messages; it gets:\n  %s", e.Want, strings.Join(messages, "\n  "))
	}
	matches := func(got, want string) bool {
		prefix, open := strings.CutSuffix(want, "...")
		return got == want || (open && strings.HasPrefix(got, prefix))
	}
	if outcome != e.Want || !slices.EqualFunc(messages, e.Messages, matches) {
		return fmt.Errorf("\ngot  %s: %s\nwant %s: %s", outcome, strings.Join(messages, "\n  "), e.Want, strings.Join(e.Messages, "\n  "))
	}
	for _, result := range verdict.Results {
		if result.Path == "" || result.Problem == "" || result.Remedy == "" {
			return fmt.Errorf("a finding needs a path, a problem and a remedy: %s", result)
		}
	}
	return nil
}

func checkMutation(ctx context.Context, eng *engine.Engine, state *engine.State, change model.Change, e example.Example) error {
	want, _, err := change.Object.Apply(e.Edits...)
	if err != nil {
		return err
	}
	if len(e.Edits) > 0 && want.Root.Equal(change.Object.Root) {
		return errors.New("the example's edits change nothing")
	}
	mutation, err := eng.Mutate(ctx, state, change)
	switch {
	case err != nil:
		return err
	case len(mutation.Skipped) > 0:
		return mutation.Skipped[0]
	case !mutation.Object.Root.Equal(want.Root):
		return fmt.Errorf("\ngot  %s\nwant %s", mutation.Object.Root.Raw(), want.Root.Raw())
	}
	change.Object = mutation.Object
	if again, err := eng.Mutate(ctx, state, change); err != nil || len(again.Patch) > 0 {
		return errors.Join(err, fmt.Errorf("a second call is not a no-op: %s", again.Patch))
	}
	return nil
}
