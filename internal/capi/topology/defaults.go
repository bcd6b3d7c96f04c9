package topology

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Defaulted returns a Cluster with the defaults that another Cluster's class gives to its variables.
// Cluster API writes those into the stored Cluster, where a later change of the class does not reach them.
func (x *Expander) Defaulted(ctx context.Context, cluster, as model.Cluster) (model.Cluster, error) {
	class, err := x.Class(ctx, as)
	if _, unknown := errors.AsType[*UnknownError](err); unknown {
		return cluster, nil
	} else if err != nil {
		return cluster, err
	}
	paths := []string{variablesPath, "spec.topology.controlPlane.variables.overrides"}
	for _, entry := range model.FieldOf(cluster.Object, model.TopologyPoolsPath).Each() {
		paths = append(paths, entry.Path()+".variables.overrides")
	}
	var edits []object.Edit
	e := newExpansion(x, class, cluster, nil)
	for _, path := range paths {
		given := valuesOf(cluster.Get(path))
		values := maps.Clone(given)
		if e.set(values, cluster.Get(path), path == variablesPath); maps.EqualFunc(values, given, object.Value.Equal) {
			continue
		}
		// What the Cluster sets keeps its place, so that a finding can point at it.
		var names []string
		for _, variable := range cluster.Get(path).Items() {
			names = append(names, variable.Field("name").Text())
		}
		names = append(names, slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return slices.Contains(names, name) })...)
		var list []object.Value
		for _, name := range names {
			list = append(list, compose(member{"name", object.Of(name)}, member{"value", values[name]}))
		}
		edits = append(edits, object.Edit{Path: path, Value: encode(list)})
	}
	if e.room < 0 {
		return cluster, nil // Expanding it will report the limit.
	}
	defaulted, _, err := cluster.Apply(edits...)
	if err != nil {
		return cluster, fmt.Errorf("defaulting the variables: %w", err)
	}
	return model.Cluster{Object: defaulted}, nil
}

// withDefaults fills in a value from an OpenAPI schema, as the API server does for a custom resource.
// Nested defaults can multiply, so it stops once the expansion has no room left.
func (e *expansion) withDefaults(v, schema object.Value) object.Value {
	if e.room -= len(schema.Raw()) / 16; e.room < 0 || !bytes.Contains(schema.Raw(), []byte(`"default"`)) {
		return v
	}
	switch v = v.Or(schema.Field("default")); v.Type() {
	case object.Map:
		members := map[string]object.Value{}
		for name, member := range v.Fields() {
			members[name] = e.withDefaults(member, schema.Field("properties").Field(name).Or(schema.Field("additionalProperties")))
		}
		for name, property := range schema.Field("properties").Fields() {
			if _, set := members[name]; !set && property.Field("default").Exists() {
				members[name] = e.withDefaults(object.Value{}, property)
			}
		}
		if e.room >= 0 {
			v = encode(members)
		}
	case object.List:
		items := []object.Value{}
		for _, item := range v.Items() {
			items = append(items, e.withDefaults(item, schema.Field("items")))
		}
		if e.room >= 0 {
			v = encode(items)
		}
	default:
	}
	e.take(v)
	return v
}
