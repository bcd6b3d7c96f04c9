package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/config"
	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/guard"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// configurable returns every rule but those that the engine brings for overrides.
func configurable(t *testing.T) []*engine.Entry {
	t.Helper()
	e, err := config.Load("", guard.Rules)
	must(t, err)
	return slices.DeleteFunc(e.Rules(), (*engine.Entry).Fixed)
}

// valuesFor returns the Helm values under which a rule is on and has an example's settings.
func valuesFor(t *testing.T, rule *engine.Entry, e example.Example) string {
	t.Helper()
	if !rule.Off && len(e.Settings) == 0 {
		return defaults
	}
	mode := object.Edit{Path: "mode", Value: object.Of(rule.Modes()[0])}
	section, _, err := (&object.Object{Root: object.MustParse("{}")}).Apply(append(example.Edits{mode}, e.Settings...)...)
	must(t, err)
	return fmt.Sprintf("config: {rules: {%s: %s}}", rule.ID, section.Root.Raw())
}

// requestOf returns an example's request, less its subject, and the subject's name.
func requestOf(t *testing.T, e example.Example) (r request, subject string) {
	t.Helper()
	r = request{set: e.Set, dryRun: e.DryRun, as: master(t, cmp.Or(e.User, "admin"))}
	for verb, name := range map[verb]string{create: e.Create, update: e.Update, scale: e.Scale, remove: e.Delete} {
		if name != "" {
			r.verb, subject = verb, name
		}
	}
	return r, subject
}

// verify sends a request and checks what one rule made of it: the answer, what is stored, and the counters.
func verify(t *testing.T, rule *engine.Entry, e example.Example, r request) answer {
	t.Helper()
	id := rule.ID
	if len(e.Messages) > 0 {
		// A finding of topology-edit has the ID of the rule that found it.
		id, _, _ = strings.Cut(strings.TrimPrefix(e.Messages[0], "["), "]")
	}
	check, counts, want := verdictCheck(id, e), "capz_guard_denials_total", e.Want == example.Deny
	labels := []string{"rule", id}
	if rule.Mutates() {
		check, counts, want = patchCheck(t, rule.ID, e), "capz_guard_mutations_total", len(e.Edits) > 0
	} else if want {
		operation := strings.Replace(string(r.verb), string(scale), string(update), 1)
		labels = append(labels, "kind", r.subject.GetKind(), "operation", operation, "namespace", r.subject.GetNamespace(), "dry_run", fmt.Sprint(r.dryRun))
	}
	r.settle(t, check)

	counted := counter(t, counts, labels...)
	a := r.send(t)
	must(t, check(a))
	if got := counted(); (want && got != 1) || (!want && got != 0) {
		t.Errorf("%s%q grew by %v", counts, labels, got)
	}
	if rule.Mutates() && !r.dryRun {
		a.result = stored(t, a.result)
		must(t, check(a))
	}
	return a
}

func verdictCheck(rule string, e example.Example) func(answer) error {
	matches := func(got, want string) bool {
		prefix, open := strings.CutSuffix(want, "...")
		return got == want || (open && strings.HasPrefix(got, prefix))
	}
	return func(a answer) error {
		verdict, messages, err := a.of(rule)
		if err == nil && (verdict != e.Want || !slices.EqualFunc(messages, e.Messages, matches)) {
			return fmt.Errorf("after %d calls of the webhook\ngot  %s %q\nwant %s %q", len(a.exchanges), verdict, messages, e.Want, e.Messages)
		}
		return err
	}
}

// patchCheck compares the fields that the example sets and those that the rule should.
func patchCheck(t *testing.T, rule string, e example.Example) func(answer) error {
	return func(a answer) error {
		if a.err != nil {
			return a.err
		}
		if patched := slices.Contains(a.audited("mutated-by"), rule); patched != (len(e.Edits) > 0) {
			return fmt.Errorf("after %d calls of the webhook, patched is %t", len(a.exchanges), patched)
		}
		got, want := view(t, a.result), view(t, edited(t, a.sent, e.Edits))
		for _, edit := range slices.Concat(e.Set, e.Edits) {
			if got, want := got.Get(edit.Path), want.Get(edit.Path); !got.Equal(want) {
				return fmt.Errorf("%s is %s, want %s", edit.Path, got.Raw(), want.Raw())
			}
		}
		return nil
	}
}
