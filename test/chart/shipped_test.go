package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/guard"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func shippedRules(t *testing.T) []*engine.Entry {
	t.Helper()
	e, err := engine.New(guard.Rules(), engine.Policy{})
	must(t, err)
	return e.Rules()
}

// inModes returns values that put each validator in one mode, and each mutator in another.
func inModes(t *testing.T, validators, mutators engine.Mode) string {
	t.Helper()
	values := "config:\n  rules:\n"
	for _, entry := range shippedRules(t) {
		mode := validators
		if entry.Mutates() {
			mode = mutators
		}
		if !entry.Fixed() {
			values += fmt.Sprintf("    %s: {mode: %s}\n", entry.ID, mode)
		}
	}
	return values
}

// TestShippedRules holds the product's own declarations, opt-in ones too, to what the chart promises.
func TestShippedRules(t *testing.T) {
	t.Parallel()
	var apis []kinds.API
	seen := map[schema.GroupKind]bool{kinds.Namespace: true, kinds.CRD: true, kinds.Secret: true}
	for _, entry := range shippedRules(t) {
		for _, target := range entry.Targets {
			if !seen[target.Kind] {
				seen[target.Kind], apis = true, append(apis, kinds.APIOf(target.Kind))
			}
		}
	}
	r := startRecorder(t)
	r.serve(t, apis...)
	r.register(t, render(t, shippedChart, inModes(t, engine.Deny, engine.On)))

	// send also fails the test if a match condition does not evaluate.
	send := func(t *testing.T, req request) []string {
		t.Helper()
		got := r.send(t, req)
		for _, route := range []string{".validate", ".mutate"} {
			if strings.Count(strings.Join(got, " "), route) > 1 {
				t.Errorf("%.60s reached %v", req.do, got)
			}
		}
		return got
	}

	for _, api := range apis {
		t.Run(api.Kind.Kind, func(t *testing.T) {
			for _, body := range []string{"{}", "{spec: {}}"} {
				for _, do := range []string{"create", "delete", one, "{spec: null}", override} {
					send(t, request{kind: api.Kind, object: body, do: do})
				}
			}
			for _, req := range []request{
				{object: held, do: "status {status: {replicas: 3}}"},
				{object: held, do: "{metadata: {finalizers: null}}"},
				{object: "{metadata: {finalizers: [example.com/a], labels: {capz-guard/machine-pool: a, capz-guard/protect: 'true'}}}", do: "{metadata: {finalizers: null}}"},
				{object: held, do: "{metadata: {annotations: {note: a}}}"},
				{object: one, terminating: true, do: "{metadata: {finalizers: null}}"},
				{object: one, terminating: true, do: "delete"},
			} {
				req.kind = api.Kind
				if got := send(t, req); len(got) > 0 {
					t.Errorf("%s reached %v", req.do, got)
				}
			}
		})
	}

	t.Run("large objects", func(t *testing.T) {
		for _, kind := range []schema.GroupKind{kinds.MachinePool, kinds.ClassicPool, kinds.ASOPool, kinds.ASOControlPlane} {
			send(t, request{kind: kind, object: largeSpec("a"), do: largeSpec("b")})
		}
	})

	t.Run("unrelated objects", func(t *testing.T) {
		r.expect(t, []request{
			{name: "Secret created", kind: kinds.Secret, object: "{}", do: "create"},
			{name: "Secret changed", kind: kinds.Secret, object: "{}", do: "{data: {a: YQ==}}"},
			{name: "Namespace created", kind: kinds.Namespace, object: "{}", do: "create"},
		})
		crd := newObject(t, kinds.CRD, "", "{}")
		crd.SetName("clusters.cluster.x-k8s.io")
		must(t, r.cp.Client.Delete(t.Context(), crd, client.DryRunAll))
	})

	t.Run("a System pool loses its finalizers", func(t *testing.T) {
		r.expect(t, []request{{
			name: "move-release alone is told", kind: kinds.ClassicPool, want: "advise.mutate",
			object: "{metadata: {finalizers: [example.com/a]}, spec: {mode: System}}", do: "{metadata: {finalizers: null}}",
		}})
	})

	t.Run("only a scale to zero fails closed", func(t *testing.T) {
		r.expect(t, []request{
			{name: "up", kind: kinds.MachinePool, object: one, do: "scale " + two, want: advise},
			{name: "from zero", kind: kinds.MachinePool, object: "{spec: {replicas: 0}}", do: "scale " + one, want: advise},
			{name: "to zero", kind: kinds.MachinePool, object: one, do: "scale {spec: {replicas: 0}}", want: enforce},
		})
	})

	for _, entry := range shippedRules(t) {
		t.Run("every target of "+entry.ID, func(t *testing.T) {
			for _, target := range entry.Targets {
				want := ".validate"
				if entry.Mutates() {
					want = ".mutate"
				}
				if !target.FailOpen {
					want = "enforce" + want
				}
				for _, req := range requestsFor(t, target) {
					if got := send(t, req); !slices.ContainsFunc(got, func(name string) bool { return strings.HasSuffix(name, want) }) {
						t.Errorf("%s: %s reached %v, want %s", target.Kind.Kind, req.do, got, want)
					}
				}
			}
		})
	}
}

// requestsFor returns a request for each operation and field of a namespaced target that has no condition.
func requestsFor(t *testing.T, target rule.Target) []request {
	t.Helper()
	if target.Condition != "" || kinds.APIOf(target.Kind).ClusterScoped {
		return nil
	}
	var requests []request
	add := func(do string) { requests = append(requests, request{kind: target.Kind, object: one, do: do}) }
	if target.Scale && target.ScaleCondition == "" {
		add("scale " + two)
	}
	for _, operation := range target.Operations {
		if operation != rule.Update {
			add(strings.ToLower(string(operation)))
			continue
		}
		if len(target.Fields) == 0 {
			add(two)
		}
		for _, field := range target.Fields {
			add(patchOf(t, field))
		}
	}
	return requests
}

// patchOf returns a merge patch that sets a field to something that the API server accepts there.
func patchOf(t *testing.T, field string) string {
	t.Helper()
	patch, special := map[string]string{
		"spec": "{a: b}", "spec.replicas": "2", "metadata.labels": "{a: b}", "metadata.annotations": "{a: b}",
		"metadata.finalizers":      "[example.com/a]",
		"metadata.ownerReferences": "[{apiVersion: v1, kind: A, name: a, uid: a}]",
	}[field]
	if !special {
		patch = "text"
	}
	steps, err := object.Steps(field)
	must(t, err)
	for _, step := range slices.Backward(steps) {
		patch = fmt.Sprintf("{%q: %s}", step, patch)
	}
	return patch
}
