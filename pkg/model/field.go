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
	if f.rest == "" || f.rest[0] == '[' {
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
		items = append(items, Field{Value: item, parent: f.Path() + "[" + strconv.Itoa(i) + "]"})
	}
	return items
}

// Spec returns an object's spec, or for a template kind its spec.template.spec.
func Spec(o *object.Object) Field {
	if o != nil && strings.HasSuffix(o.Kind.Kind, "Template") {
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
		if entry.Field("kind").Is(kind.Kind) && object.KindOf(entry) == kind {
			return Resource{Field{Value: entry, parent: list.Path() + "[" + strconv.Itoa(i) + "]"}}
		}
	}
	return Resource{Field{parent: list.Path()}}
}

// Ref returns the entry's identity, which leaves out its position and API
// version. The namespace is empty: it is always the parent's.
func (r Resource) Ref() object.Ref {
	return object.Ref{Kind: object.KindOf(r.Value), Name: r.Get("metadata.name").Text()}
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
