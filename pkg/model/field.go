package model

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// Field is a value together with its path, for a finding to name.
type Field struct {
	object.Value
	// The path is joined on demand, since most fields that are read are never reported.
	parent, rest string
}

// FieldOf returns the field at a path of an object.
func FieldOf(o *object.Object, path string) Field { return Field{Value: o.Get(path), parent: path} }

// Path returns where the field is, or would be.
func (f Field) Path() string {
	if f.rest == "" {
		return f.parent
	}
	if f.rest[0] == '[' {
		return f.parent + f.rest
	}
	return f.parent + "." + f.rest
}

// At returns the field at a path below this one.
func (f Field) At(path string) Field { return Field{Value: f.Get(path), parent: f.Path(), rest: path} }

// Each returns the items of a list.
func (f Field) Each() []Field {
	var items []Field
	for i, item := range f.Items() {
		items = append(items, f.item(i, item))
	}
	return items
}

func (f Field) item(i int, v object.Value) Field {
	return Field{Value: v, parent: f.Path() + "[" + strconv.Itoa(i) + "]"}
}

func isTemplate(o *object.Object) bool { return o != nil && strings.HasSuffix(o.Kind.Kind, "Template") }

// Spec returns an object's spec, or for a template kind its spec.template.spec.
func Spec(o *object.Object) Field {
	if isTemplate(o) {
		return FieldOf(o, "spec.template.spec")
	}
	return FieldOf(o, "spec")
}

// Resource is an Azure Service Operator object embedded in an ASO API kind.
// The list has no schema, so any member may be missing or of the wrong type.
type Resource struct{ Field }

// Resources returns every entry of spec.resources.
func Resources(o *object.Object) []Resource {
	var resources []Resource
	for _, entry := range Spec(o).At("resources").Each() {
		resources = append(resources, Resource{entry})
	}
	return resources
}

// FirstResource returns the entry of a kind that CAPZ acts on. If there is none,
// the result is absent and its path is that of the list.
func FirstResource(o *object.Object, kind schema.GroupKind) Resource {
	list := Spec(o).At("resources")
	for i, entry := range list.Items() {
		if object.IsKind(entry, kind) {
			return Resource{list.item(i, entry)}
		}
	}
	return Resource{Field{parent: list.Path()}}
}

// Ref returns the entry's identity, which leaves out its position and API
// version. The namespace is empty: it is always the parent's.
func (r Resource) Ref() object.Ref {
	return object.Ref{Kind: object.KindOf(r.Value), Name: r.Get("metadata.name").Text()}
}

// SameEntry reports whether two entries of spec.resources have the same API version,
// kind and name. Entries that differ only in their version still have the same Ref.
func SameEntry(a, b object.Value) bool {
	same := func(path string) bool { return a.Get(path).Equal(b.Get(path)) }
	return same("kind") && same("apiVersion") && same("metadata.name")
}

// Spec returns the entry's spec.
func (r Resource) Spec() Field { return r.At("spec") }

// AzureName returns the field that names the resource in Azure.
func (r Resource) AzureName() Field {
	if name := r.At("spec.azureName"); name.Text() != "" {
		return name
	}
	return r.At("metadata.name")
}
