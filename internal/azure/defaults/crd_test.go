package defaults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// TestCRDs holds the table to CAPZ's own CRDs, where a copy lies beside the checkout.
func TestCRDs(t *testing.T) {
	files, err := filepath.Glob("../../../../shared/upstream/crds/infrastructure.cluster.x-k8s.io_azure*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if len(files) == 0 {
		t.Skip("CAPZ's CRDs are not beside the checkout")
	}
	checked := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		crd := parse(t, string(text))
		kind := crd.Get("spec.names.kind").Text()
		for _, version := range crd.Get("spec.versions").Items() {
			eachDefault(version.Get("schema.openAPIV3Schema.properties.spec"), "spec", "@", func(path, enclosing string, want object.Value) {
				checked++
				got, err := Apply(build(t, kind, "", strings.Replace(enclosing, "@", "{}", 1)))
				if err != nil {
					t.Fatal(err)
				}
				if !got.Get(path).Equal(want) {
					t.Errorf("%s %s: got %s, but the CRD has %s", kind, path, got.Get(path), want)
				}
			})
		}
	}
	if checked == 0 {
		t.Error("the CRDs have no defaults")
	}
}

// eachDefault visits the defaults of a schema. Enclosing is the least spec that has the field's parent, at "@".
func eachDefault(schema object.Value, path, enclosing string, visit func(path, enclosing string, want object.Value)) {
	for name, property := range schema.Field("properties").Fields() {
		if want := property.Field("default"); want.Exists() {
			visit(path+"."+name, enclosing, want)
		}
		eachDefault(property, path+"."+name, strings.Replace(enclosing, "@", "{"+name+": @}", 1), visit)
	}
	if items := schema.Field("items"); items.Exists() {
		eachDefault(items, path+"[0]", strings.Replace(enclosing, "@", "[@]", 1), visit)
	}
}
