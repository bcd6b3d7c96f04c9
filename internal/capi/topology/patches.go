package topology

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// maxObjectSize is about the largest object that etcd stores by default.
const maxObjectSize = 3 << 19

// definition is one entry of the definitions of a ClusterClass's patch.
type definition struct {
	patch, operations object.Value
	// number is its place among all those of the class.
	number int
}

// definitions returns the patches that select a part, in order.
func (c Class) definitions(cluster model.Cluster, part Part) (selected []definition, err error) {
	// The controller reads a template at the version in the class's reference, whatever version it was written at.
	template := referenceIn(c.templateHolder(cluster, part))
	poolClass := cluster.TopologyPool(part.Entry).Field("class").Text()
	number := 0
	for _, patch := range c.Get("spec.patches").Items() {
		if patch.Field("external").Exists() {
			return nil, unknownf("the patch %s of %s is external", patch.Field("name"), c.Ref)
		}
		for _, d := range patch.Field("definitions").Items() {
			if number++; selects(d.Field("selector"), template, part.Role, poolClass) {
				selected = append(selected, definition{patch, d.Field("jsonPatches"), number})
			}
		}
	}
	return selected, nil
}

func selects(selector, template object.Value, role Role, poolClass string) bool {
	apiVersion, resources := selector.Field("apiVersion"), selector.Field("matchResources")
	switch {
	case !selector.Field("kind").Equal(template.Field("kind")) || (apiVersion.Exists() && !apiVersion.Equal(template.Field("apiVersion"))):
		return false
	case role == InfrastructureCluster:
		return resources.Field("infrastructureCluster").True()
	case role == ControlPlane:
		return resources.Field("controlPlane").True()
	}
	for _, name := range resources.Get("machinePoolClass.names").Items() {
		suffix, anyStart := strings.CutPrefix(name.Text(), "*")
		prefix, anyEnd := strings.CutSuffix(name.Text(), "*")
		if name.Is(poolClass) || (anyStart && strings.HasSuffix(poolClass, suffix)) || (anyEnd && strings.HasPrefix(poolClass, prefix)) {
			return true
		}
	}
	return false
}

// patch applies the class's patches to a template with the given metadata, and returns what its spec.template becomes.
func (e *expansion) patch(ctx context.Context, part Part, template *object.Object, given metadata) (object.Value, error) {
	meta, spec := given.value(), template.Get("spec.template.spec")
	definitions, err := e.class.definitions(e.cluster, part)
	if err != nil || len(definitions) == 0 {
		return compose(member{"metadata", meta}, member{"spec", spec}), err
	}
	values, err := e.variablesOf(ctx, part, given)
	if err != nil {
		return object.Value{}, err
	}
	failed := func(d definition, err error) (object.Value, error) {
		return object.Value{}, unknownf("the patch %s of %s fails on %s: %w", d.patch.Field("name"), e.class.Ref, template.Ref, err)
	}
	var all []operation
	var enabled []byte
	each, room := make([][]operation, len(definitions)), maxObjectSize-len(spec.Raw())
	for i, d := range definitions {
		if each[i], err = e.operations(ctx, d, values, &room); err != nil {
			return failed(d, err)
		} else if len(each[i]) > 0 {
			all, enabled = append(all, each[i]...), binary.AppendUvarint(enabled, uint64(d.number))
		}
	}

	key := stencilKey{e.class.Ref, template.Ref, string(enabled)}
	s, known := e.stencils[key]
	if !known {
		if s = newStencil(spec, all); len(e.stencils) < maxStencils {
			e.stencils[key] = s
		}
	}
	document := s.fill(meta, all)
	if s == nil {
		document = templateDocument(meta, spec)
		for i, d := range definitions {
			if len(each[i]) == 0 {
				continue
			} else if document, err = applyPatch(document, each[i]); cmp.Or(err, ctx.Err()) != nil {
				return failed(d, cmp.Or(err, ctx.Err()))
			}
		}
	}
	patched, err := object.Parse(document)
	if err != nil {
		return object.Value{}, unknownf("the patches of %s spoil %s: %w", e.class.Ref, template.Ref, err)
	}
	return patched.Get("spec.template"), nil
}

// stencilKey names a template, and the numbers of the definitions that are enabled for it.
type stencilKey struct {
	class, template object.Ref
	enabled         string
}

// maxStencils bounds the memory of an Expander.
const maxStencils = 32

// operations returns those of a definition, or none if it is not enabled. It takes the size of their values from room.
func (e *expansion) operations(ctx context.Context, d definition, values object.Value, room *int) (operations []operation, err error) {
	if condition := d.patch.Field("enabledIf").Text(); condition != "" {
		if enabled, err := e.renderer.Render(ctx, condition, values); err != nil || !enabled.True() {
			return nil, err
		}
	}
	for _, written := range d.operations.Items() {
		op := operation{Op: written.Field("op").Text(), Path: written.Field("path").Text()}
		if op.Op != "remove" {
			if op.Value, err = e.valueOf(ctx, written, values); err != nil {
				return nil, err
			}
			op.varies = !written.Field("value").Exists()
		}
		if *room -= len(op.Value.Raw()); *room < 0 {
			return nil, errors.New("the result is too large to be stored")
		}
		operations = append(operations, op)
	}
	return operations, ctx.Err()
}

func (e *expansion) valueOf(ctx context.Context, operation, values object.Value) (object.Value, error) {
	op, from := operation.Field("op"), operation.Field("valueFrom")
	variable, template := from.Field("variable").Text(), from.Field("template").Text()
	switch {
	case !op.Is("add") && !op.Is("replace"):
		return object.Value{}, fmt.Errorf("its operation is %s, and not add, replace or remove", op)
	case operation.Field("value").Exists():
		return operation.Field("value"), nil
	case template != "":
		return e.renderer.Render(ctx, template, values)
	case variable == "":
		return object.Value{}, errors.New("it has no value")
	}
	value := lookUp(values, variable)
	if value.Raw() == nil {
		return value, fmt.Errorf("the variable %s is not set", object.Quote(variable))
	}
	return value, nil
}

// SameRecipe reports whether two Expanders make a part of a Cluster from the same template,
// patches and variable definitions. It costs far less than expanding the part with both.
func SameRecipe(ctx context.Context, a, b *Expander, cluster model.Cluster, part Part) bool {
	first, ok := a.recipe(ctx, cluster, part)
	second, alsoOK := b.recipe(ctx, cluster, part)
	return ok && alsoOK && slices.EqualFunc(first, second, object.Value.Equal)
}

func (x *Expander) recipe(ctx context.Context, cluster model.Cluster, part Part) (recipe []object.Value, ok bool) {
	class, err := x.Class(ctx, cluster)
	if err != nil {
		return nil, false
	}
	recipe = append(recipe, class.definition(cluster, part), class.Get("spec.infrastructureNamingStrategy"))
	ref := class.Template(cluster, part)
	if part.Role == MachinePool || !isAKS(MadeKind(ref)) {
		return recipe, true
	}
	template, err := x.get(ctx, ref)
	if err != nil {
		return nil, false
	}
	definitions, err := class.definitions(cluster, part)
	recipe = append(recipe, template.Get("spec"), class.Get("spec.variables"))
	for _, d := range definitions {
		recipe = append(recipe, d.patch.Field("enabledIf"), d.operations)
	}
	return recipe, err == nil
}
