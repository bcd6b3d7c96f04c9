package immutablefields

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func compileAndCheck(t *testing.T, e ExtraRow, old, now string) rule.Findings {
	t.Helper()
	tables, err := Compile([]ExtraRow{e})
	if err != nil {
		t.Fatal(err)
	}
	base := build(t, e.Kind, "")
	findings, err := tables[0].Check(changeOf(with(t, base, e.Path, old), with(t, base, e.Path, now)))
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func TestExtraRules(t *testing.T) {
	for name, denied := range map[string]string{"fixed": "add change drop", "once": "change drop", "keep": "drop", "both": "change"} {
		for transition, values := range map[string][2]string{"add": {"", "a"}, "change": {"a", "b"}, "drop": {"a", ""}} {
			want := rule.Severity("")
			if strings.Contains(denied, transition) {
				want = rule.Deny
			}
			e := ExtraRow{Group: kinds.AzureMachine.Group, Kind: "AzureMachine", Path: "metadata.labels[example.com/team]", Rule: name}
			findings := compileAndCheck(t, e, values[0], values[1])
			expect(t, name+" "+transition, findings, want, e.Path)
			if len(findings) > 0 && findings[0].Final {
				t.Errorf("%v cannot be overridden", findings)
			}
		}
	}
}

func TestExtraRowsShowNoSecret(t *testing.T) {
	findings := compileAndCheck(t, ExtraRow{Kind: "Secret", Path: "data", Rule: "fixed"}, "{key: hunter2}", "{key: hunter3}")
	if len(findings) != 1 || strings.Contains(fmt.Sprint(findings), "hunter") {
		t.Errorf("got %v, want one finding without the values", findings)
	}
}

func TestExtraTargets(t *testing.T) {
	tables, err := Compile([]ExtraRow{
		{Group: "example.com", Kind: "Goose", Path: "spec.wings[0].span", Rule: "fixed"},
		{Group: "example.com", Kind: "Goose", Resource: "geese", Path: "spec.wings[1].span", Rule: "once"},
	})
	if err != nil || len(tables) != 1 {
		t.Fatalf("got %d tables and %v", len(tables), err)
	}
	want := []rule.Target{{Kind: schema.GroupKind{Group: "example.com", Kind: "Goose"}, Resource: "geese", Operations: rule.On(rule.Update), Fields: []string{"spec.wings"}}}
	if got := tables[0].Targets(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBadExtraRows(t *testing.T) {
	good := ExtraRow{Group: "example.com", Kind: "Goose", Resource: "geese", Path: "spec.a", Rule: "fixed"}
	for want, spoil := range map[string]func(*ExtraRow){
		`kind is ""`:                  func(e *ExtraRow) { e.Kind = "" },
		`kind is "geese"`:             func(e *ExtraRow) { e.Kind = "geese" },
		"without a version":           func(e *ExtraRow) { e.Group = "example.com/v1" },
		"group is missing":            func(e *ExtraRow) { e.Group, e.Kind = "", "AzureMachine" },
		"in lower case":               func(e *ExtraRow) { e.Resource = "Geese" },
		`but an earlier row of Goose`: func(e *ExtraRow) { e.Resource = "gooses" },
		"the path is empty":           func(e *ExtraRow) { e.Path = "" },
		"malformed":                   func(e *ExtraRow) { e.Path = "spec..a" },
		"must name one value":         func(e *ExtraRow) { e.Path = "spec.a[].b" },
		"must begin with a field":     func(e *ExtraRow) { e.Path = "[0].a" },
		"is in the status":            func(e *ExtraRow) { e.Path = "status.ready" },
		"only labels and annotations": func(e *ExtraRow) { e.Path = "metadata.finalizers" },
		"keep one of them":            func(e *ExtraRow) { e.Path = "spec.a" },
		"fixed, once, keep or both":   func(e *ExtraRow) { e.Rule = "frozen" },
	} {
		bad := good
		bad.Path = "spec.b"
		spoil(&bad)
		if _, err := Compile([]ExtraRow{good, bad}); err == nil || !strings.HasPrefix(err.Error(), "extraRows[1]: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about extraRows[1] with %q", err, want)
		}
	}
}
