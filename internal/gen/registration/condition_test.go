package registration

import (
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func TestWhichUpdatesAreSent(t *testing.T) {
	const held, released = "{metadata: {finalizers: [a, b]}}", "{metadata: {finalizers: [a]}}"
	for name, tc := range map[string]struct {
		rule          rule.Rule
		fields        string
		failOpen      bool
		before, after string
		want          bool
	}{
		"one of two siblings":        {fields: "spec.a spec.b", before: "{}", after: "{spec: {b: 1}}", want: true},
		"beside two siblings":        {fields: "spec.a spec.b", before: "{spec: null}", after: "{spec: {c: 1}}"},
		"the outer of two fields":    {fields: "spec.a.b spec.a", before: "{}", after: "{spec: {a: {c: 1}}}", want: true},
		"a name that extends one":    {fields: "spec.a spec.ab", before: "{}", after: "{spec: {ab: 1}}", want: true},
		"a keyword and a quoted key": {fields: `spec.in.namespace[a."b"]`, before: "{}", after: `{spec: {in: {namespace: {'a."b"': 1}}}}`, want: true},
		"an item of a list":          {fields: "spec.a[0].b", before: "{spec: {a: [{b: 1}]}}", after: "{spec: {a: [{b: 2}]}}", want: true},

		"a new finalizer":                       {fields: "metadata", before: released, after: held, want: true},
		"finalizer removal with another change": {fields: "metadata", before: held, after: "{metadata: {labels: {a: b}}}", want: true},
		"finalizer removal, validator":          {fields: "metadata.finalizers", failOpen: true, before: held, after: released},
		"finalizer removal, closed mutator":     {rule: &mutator{}, fields: "metadata.finalizers", before: held, after: released},
		"finalizer removal, not asked for":      {rule: &mutator{}, fields: "metadata", failOpen: true, before: held, after: released},
		"finalizer removal, asked for":          {rule: &mutator{}, fields: "metadata.finalizers", failOpen: true, before: held, after: released, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			text := condition(&engine.Entry{Rule: tc.rule}, rule.Target{Fields: strings.Fields(tc.fields), FailOpen: tc.failOpen}, rule.Update)
			if got := holds(t, text, tc.before, tc.after); got != tc.want {
				t.Errorf("got %v from %s", got, text)
			}
		})
	}
}

// holds evaluates a condition on an update between two objects in YAML.
func holds(t *testing.T, condition, before, after string) bool {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", condition, err)
		}
	}
	variables := map[string]any{}
	options := []cel.EnvOption{cel.OptionalTypes()}
	for name, text := range map[string]string{"request": "{operation: UPDATE}", "oldObject": before, "object": after} {
		value := map[string]any{"metadata": map[string]any{}}
		must(yaml.Unmarshal([]byte(text), &value))
		variables[name], options = value, append(options, cel.Variable(name, cel.DynType))
	}
	env, err := cel.NewEnv(options...)
	must(err)
	ast, issues := env.Compile(condition)
	must(issues.Err())
	program, err := env.Program(ast)
	must(err)
	result, _, err := program.Eval(variables)
	must(err)
	return result.Value() == true
}
