package object_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capz-guard/capz-guard/pkg/object"
)

const sample = `{"labels":{"0":"zero","a.b/c~":"x"},"list":[{"a":1},null,"s"],"n":1,"null":null}`

func TestGet(t *testing.T) {
	root := object.MustParse(sample)
	for path, want := range map[string]string{
		"labels[a.b/c~]": `"x"`, "labels[0]": `"zero"`, "list[0].a": "1", "[list][2]": `"s"`,
		"list[3]": "", "list[-1]": "", "list[+0]": "", "list[00]": "", "list[]": "", "list.0": "", "n.a": "", "null.a": "",
		"n.": "", ".n": "", "list.[0]": "", "list[0": "", "list[0]a": "", "n]": "",
	} {
		if got := string(root.Get(path).Raw()); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

var edits = []struct{ path, value, want string }{
	{"n", `2`, `[{"op":"replace","path":"/n","value":2}]`},
	{"n", `1.0`, `null`},
	{"n", `null`, `[{"op":"remove","path":"/n"}]`},
	{"gone.deep", `null`, `null`},
	{"labels[a.b/c~]", `null`, `[{"op":"remove","path":"/labels/a.b~1c~0"}]`},
	{"new.labels[a/b]", `"v"`, `[{"op":"add","path":"/new","value":{"labels":{"a/b":"v"}}}]`},
	{"null.a", `1`, `[{"op":"add","path":"/null","value":{"a":1}}]`},
	{"list[0].b", `[]`, `[{"op":"add","path":"/list/0/b","value":[]}]`},
	{"list[1].b", `1`, `[{"op":"replace","path":"/list/1","value":{"b":1}}]`},
	{"list[2]", `null`, `[{"op":"remove","path":"/list/2"}]`},
	{"list[3]", `1`, "editing list[3]: the list has no item /list/3"},
	{"list.0", `1`, "editing list.0: /list is a list, which has no fields"},
	{"list[+0]", `1`, "editing list[+0]: the list has no item /list/+0"},
	{"new[0].a", `1`, "editing new[0].a: there is no list to hold item 0"},
	{"n.a", `1`, "editing n.a: /n is a number, which has no fields"},
	{"list[].a", `1`, `editing list[].a: path "list[].a" has an empty [], but must name one value`},
	{"a..b", `1`, `editing a..b: path "a..b" is malformed at ".b"; write it like spec.subnets[0].name or metadata.labels[example.com/team]`},
}

func TestApply(t *testing.T) {
	for _, e := range edits {
		o := &object.Object{Root: object.MustParse(sample)}
		_, patch, err := o.Apply(object.Edit{Path: e.path, Value: object.MustParse(e.value)})
		got, _ := json.Marshal(patch)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != e.want {
			t.Errorf("%s = %s:\ngot  %s\nwant %s", e.path, e.value, got, e.want)
		}
		if string(o.Root.Raw()) != sample {
			t.Errorf("%s = %s changed the receiver", e.path, e.value)
		}
	}
}

// FuzzApply holds an edit to its promise: the path reads back as what was set, the
// patch leads to the same object, and other members are left alone.
func FuzzApply(f *testing.F) {
	for _, e := range edits {
		f.Add([]byte(sample), e.path, []byte(e.value))
	}
	f.Fuzz(func(t *testing.T, data []byte, path string, valueText []byte) {
		root, errRoot := object.Parse(data)
		value, errValue := object.Parse(valueText)
		if errRoot != nil || errValue != nil || root.Type() != object.Map || !utf8.ValidString(path) {
			return
		}
		steps, err := object.Steps(path)
		if err != nil {
			if path != "" && root.Get(path).Exists() {
				t.Fatalf("the malformed path %q leads to a value", path)
			}
			return
		}
		// Objects come from the API server, which repeats no names.
		data, _ = json.Marshal(decoded(t, data))
		root = object.MustParse(string(data))
		edited, patch, err := (&object.Object{Root: root}).Apply(object.Edit{Path: path, Value: value})
		if err != nil {
			return
		}
		// The next item takes the place of one that is removed from a list.
		if got := edited.Get(path); !got.Equal(value) && (value.Exists() || !strings.HasSuffix(path, "]")) {
			t.Fatalf("%s of %s is %s after being set to %s", path, data, got, value)
		}
		for name, member := range root.Fields() {
			if name != steps[0] && !edited.Root.Field(name).Equal(member) {
				t.Fatalf("setting %s of %s changed %q", path, data, name)
			}
		}
		text, _ := json.Marshal(patch)
		standard, err := jsonpatch.DecodePatch(text)
		if err == nil {
			data, err = standard.Apply(data)
		}
		if err != nil || !object.MustParse(string(data)).Equal(edited.Root) {
			t.Fatalf("the patch %s gives %s (%v), not %s", text, data, err, edited.Root.Raw())
		}
	})
}
