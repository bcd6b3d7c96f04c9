package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	chart := filepath.Join("..", "..", "..", chartDir)
	files, err := generate(chart)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(chart, name)); err != nil {
			t.Errorf("%v; run `make generate`", err)
		} else if !bytes.Equal(got, want) {
			t.Errorf("%s/%s is stale; run `make generate`", chartDir, name)
		}
	}
}

const sampleValues = `
group:
  # A count,
  # of a|b.
  # @schema {minimum: 1}
  count: 2
  # Anything.
  # @schema {}
  free: {a: [b]}
`

func TestSchemaIsStrictButForFreeMaps(t *testing.T) {
	values, err := parseValues([]byte(sampleValues))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := schemaOf(values[0])
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"additionalProperties":false,"properties":{` +
		`"count":{"description":"A count, of a|b.","minimum":1,"type":"integer"},` +
		`"free":{"description":"Anything.","type":"object"}},"type":"object"}`
	if got, _ := json.Marshal(schema); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReferenceHasARowForEachSetting(t *testing.T) {
	values, err := parseValues([]byte(sampleValues))
	if err != nil {
		t.Fatal(err)
	}
	const want = "| `group.count` | `2` | A count, of a\\|b. |\n| `group.free` | `{\"a\":[\"b\"]}` | Anything. |\n"
	if got := strings.TrimPrefix(string(reference(values)), introduction); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnEditThatFindsNothingIsAnError(t *testing.T) {
	if _, err := replace([]byte(`{"a":{"b":1}}`), []string{"a", "c"}, nil); err == nil || !strings.Contains(err.Error(), `"c"`) {
		t.Errorf("got %v, want an error that names c", err)
	}
}

func TestFaultyValuesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"":                           "not a mapping",
		"a:\n  b: 1":                 "line 2: a.b: it needs a comment",
		"# A.\na:":                   "line 2: a: its default must be",
		"# A.\n# @schema {x\na: one": "line 3: a: ",
	} {
		if _, err := parseValues([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}
