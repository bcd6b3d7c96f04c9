package topology

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// maxObjectSize is about the largest object that etcd stores by default.
const maxObjectSize = 3 << 19

// definition is one entry of the definitions of a ClusterClass's patch.
type definition struct{ patch, operations object.Value }

// definitions returns the patches that select a part, in order.
func (c Class) definitions(cluster model.Cluster, part Part, template *object.Object) (selected []definition, err error) {
	poolClass := cluster.TopologyPool(part.Entry).Field("class").Text()
	for _, patch := range c.Get("spec.patches").Items() {
		// An extension that only validates, or defines variables, changes nothing.
		external := patch.Field("external")
		if external.Field("generatePatchesExtension").Or(external.Field("generateExtension")).Exists() {
			return nil, unknownf("the patch %s of %s is external", patch.Field("name"), c.Ref)
		}
		for _, d := range patch.Field("definitions").Items() {
			if selects(d.Field("selector"), template, part.Role, poolClass) {
				selected = append(selected, definition{patch, d.Field("jsonPatches")})
			}
		}
	}
	return selected, nil
}

func selects(selector object.Value, template *object.Object, role Role, poolClass string) bool {
	apiVersion, resources := selector.Field("apiVersion"), selector.Field("matchResources")
	switch {
	case !selector.Field("kind").Is(template.Kind.Kind) || (apiVersion.Exists() && !apiVersion.Equal(template.Get("apiVersion"))):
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

// patch applies the class's patches to a template whose spec.template is given, and returns what that becomes.
func (e *expansion) patch(ctx context.Context, part Part, template *object.Object, given content) (object.Value, error) {
	definitions, err := e.class.definitions(e.cluster, part, template)
	if err != nil || len(definitions) == 0 {
		return encode(given), err
	}
	values, err := e.variablesOf(ctx, part, given.Metadata)
	if err != nil {
		return object.Value{}, err
	}
	document := encode(map[string]map[string]content{"spec": {"template": given}}).Raw()
	for _, d := range definitions {
		if document, err = e.apply(ctx, d, values, document); err != nil {
			return object.Value{}, unknownf("the patch %s of %s fails on %s: %w", d.patch.Field("name"), e.class.Ref, template.Ref, err)
		}
	}
	patched, err := object.Parse(document)
	if err != nil {
		return object.Value{}, unknownf("the patches of %s spoil %s: %w", e.class.Ref, template.Ref, err)
	}
	return patched.Get("spec.template"), nil
}

func (e *expansion) apply(ctx context.Context, d definition, values object.Value, document []byte) ([]byte, error) {
	if condition := d.patch.Field("enabledIf").Text(); condition != "" {
		if enabled, err := e.render(ctx, condition, values); err != nil || !enabled.True() {
			return document, err
		}
	}
	type operation struct {
		Op    string       `json:"op"`
		Path  string       `json:"path"`
		Value object.Value `json:"value,omitzero"`
	}
	operations, size := []operation{}, len(document)
	for _, written := range d.operations.Items() {
		op := operation{Op: written.Field("op").Text(), Path: written.Field("path").Text()}
		if op.Op != "remove" {
			var err error
			if op.Value, err = e.valueOf(ctx, written, values); err != nil {
				return nil, err
			}
		}
		if size += len(op.Value.Raw()); size > maxObjectSize {
			return nil, errors.New("the result is too large to be stored")
		}
		operations = append(operations, op)
	}
	patch, err := jsonpatch.DecodePatch(encode(operations).Raw())
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return patch.Apply(document)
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
		return e.render(ctx, template, values)
	case variable == "":
		return object.Value{}, errors.New("it has no value")
	case values.Get(variable).Raw() == nil:
		return object.Value{}, fmt.Errorf("the variable %s is not set", object.Quote(variable))
	}
	return values.Get(variable), nil
}

func (x *Expander) render(ctx context.Context, template string, values object.Value) (object.Value, error) {
	rendered, err := x.renderer.Render(ctx, template, values.Raw())
	if err != nil {
		return object.Value{}, err
	}
	return object.Parse(rendered)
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
	definitions, err := class.definitions(cluster, part, template)
	recipe = append(recipe, template.Get("spec"), class.Get("spec.variables"))
	for _, d := range definitions {
		recipe = append(recipe, d.patch.Field("enabledIf"), d.operations)
	}
	return recipe, err == nil
}
