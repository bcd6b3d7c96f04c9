package immutablefields

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// value reads YAML. The empty text is an absent value.
func value(t testing.TB, text string) object.Value {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return object.MustParse(string(data))
}

// build returns an object of one of CAPZ's kinds named "demo", given the YAML of its other members.
func build(t testing.TB, kind, members string) *object.Object {
	t.Helper()
	o, err := object.New(value(t, fmt.Sprintf("{apiVersion: %s/v1beta1, kind: %s, metadata: {name: demo}, %s}", kinds.ASOPool.Group, kind, members)))
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func with(t testing.TB, o *object.Object, path, text string) *object.Object {
	t.Helper()
	edited, _, err := o.Apply(object.Edit{Path: path, Value: value(t, text)})
	if err != nil {
		t.Fatal(err)
	}
	return edited
}

func changeOf(old, now *object.Object) *model.Change {
	return &model.Change{Operation: rule.Update, Old: old, Object: now}
}

// expect checks that there are no findings, or else that all have one severity and lie at or below a path.
func expect(t *testing.T, what string, findings rule.Findings, want rule.Severity, path string) {
	t.Helper()
	if (len(findings) == 0) != (want == "") {
		t.Errorf("%s: got %v, want %q", what, findings, want)
		return
	}
	for _, f := range findings {
		rest, below := strings.CutPrefix(f.Path, path)
		if f.Severity != want || !below || (rest != "" && rest[0] != '.' && rest[0] != '[') || f.Problem == "" || f.Remedy == "" {
			t.Errorf("%s: got %+v, want %s at %s", what, f, want, path)
		}
	}
}
