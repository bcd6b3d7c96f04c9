package example

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Namespace holds an example's objects, unless their names say otherwise.
const Namespace = "fleet"

//go:embed given/*.yaml
var given embed.FS

// Build returns the stored objects and the request that the example describes.
// A write to /scale comes as the update of the whole MachinePool, with Subresource set.
func (e *Example) Build() (state []*object.Object, change model.Change, err error) {
	if state, err = e.state(); err != nil {
		return nil, change, err
	}
	name := cmp.Or(e.Create, e.Update, e.Scale, e.Delete)
	at, subject, err := find(state, name)
	if err != nil {
		return nil, change, err
	}
	if at < 0 && e.Create == "" {
		return nil, change, fmt.Errorf("there is no %s", name)
	}
	change = model.Change{
		DryRun:   e.DryRun,
		UserInfo: object.MustParse(`{"username":` + string(object.Of(cmp.Or(e.User, "admin")).Raw()) + `}`),
	}
	switch {
	case e.Delete != "":
		change.Operation, change.Old = rule.Delete, subject
	case e.Create != "":
		if at >= 0 {
			state = slices.Delete(state, at, at+1)
		}
		change.Operation = rule.Create
		change.Object, _, err = subject.Apply(append(Edits{{Path: "status"}}, e.Set...)...)
	default:
		if e.Scale != "" {
			change.Subresource = "scale"
		}
		change.Operation, change.Old = rule.Update, subject
		change.Object, _, err = subject.Apply(e.Set...)
	}
	return state, change, err
}

func (e *Example) state() (state []*object.Object, err error) {
	for _, name := range e.Given {
		objects, err := load(name)
		if err != nil {
			return nil, err
		}
		state = append(state, objects...)
	}
	for _, with := range e.With {
		at, o, err := find(state, with.Name)
		if err == nil {
			o, _, err = o.Apply(with.Edits...)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", with.Name, err)
		}
		if at < 0 {
			state = append(state, o)
		} else {
			state[at] = o
		}
	}
	for _, name := range e.Without {
		at, _, err := find(state, name)
		if err != nil || at < 0 {
			return nil, cmp.Or(err, fmt.Errorf("there is no %s to do without", name))
		}
		state = slices.Delete(state, at, at+1)
	}
	return state, nil
}

func load(name string) ([]*object.Object, error) {
	data, err := given.ReadFile("given/" + name + ".yaml")
	if err != nil {
		return nil, err
	}
	var objects []*object.Object
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		root, err := toValue(&node)
		if err != nil {
			return nil, err
		}
		o, err := stored(root, object.Ref{Kind: object.KindOf(root), Namespace: Namespace, Name: root.Get("metadata.name").Text()})
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
}

// find returns a named object and its position, or a blank one and -1.
// A kind that the package kinds does not know is written Kind.group.
func find(state []*object.Object, name string) (int, *object.Object, error) {
	parts := strings.Split(name, "/")
	if len(parts) == 2 {
		parts = append([]string{Namespace}, parts...)
	}
	if len(parts) != 3 {
		return 0, nil, fmt.Errorf("%q is not Kind/name or namespace/Kind/name", name)
	}
	ref := object.Ref{Namespace: parts[0], Kind: schema.ParseGroupKind(parts[1]), Name: parts[2]}
	if i := slices.IndexFunc(kinds.Known(), func(k schema.GroupKind) bool { return k.Kind == parts[1] }); i >= 0 {
		ref.Kind = kinds.Known()[i]
	} else if ref.Kind.Group == "" {
		return 0, nil, fmt.Errorf("the kind of %q is not known; write it as Kind.group", name)
	}
	api := kinds.APIOf(ref.Kind)
	if api.ClusterScoped {
		ref.Namespace = ""
	}
	if at := slices.IndexFunc(state, func(o *object.Object) bool { return o.Ref == ref }); at >= 0 {
		return at, state[at], nil
	}
	version := schema.GroupVersion{Group: ref.Kind.Group, Version: strings.Replace(api.Versions[0], "*", "v1", 1)}
	blank, err := stored(object.MustParse(fmt.Sprintf(`{"apiVersion":%q,"kind":%q}`, version, ref.Kind.Kind)), ref)
	return -1, blank, err
}

// stored gives an object the metadata that the API server would.
func stored(root object.Value, ref object.Ref) (*object.Object, error) {
	edits := Edits{
		{Path: "metadata.name", Value: object.Of(ref.Name)},
		{Path: "metadata.uid", Value: object.Of("uid-" + strings.ToLower(ref.Kind.Kind) + "-" + ref.Name)},
		{Path: "metadata.resourceVersion", Value: object.Of("1")},
	}
	if ref.Namespace != "" {
		edits = append(edits, object.Edit{Path: "metadata.namespace", Value: object.Of(ref.Namespace)})
	}
	o, _, err := (&object.Object{Ref: ref, Root: root}).Apply(edits...)
	return o, err
}
