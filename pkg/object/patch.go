package object

import (
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Edit sets the value at a path, or removes it if Value is absent.
type Edit struct {
	Path  string
	Value Value
}

// Operation is one step of a JSON patch (RFC 6902).
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Apply returns the edited object and the JSON patch that leads to it. Missing
// parents are created, and an edit that would change nothing adds no operation.
// The receiver is left as it was.
func (o *Object) Apply(edits ...Edit) (*Object, []Operation, error) {
	root := o.Root
	var patch []Operation
	for _, edit := range edits {
		if root.Get(edit.Path).Equal(edit.Value) {
			continue
		}
		op, err := edit.operation(root)
		if err == nil {
			root, err = op.apply(root)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("editing %s: %w", edit.Path, err)
		}
		patch = append(patch, op)
	}
	return &Object{Ref: o.Ref, Root: root}, patch, nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (e Edit) operation(root Value) (Operation, error) {
	if err := CheckPath(e.Path); err != nil {
		return Operation{}, err
	}
	steps, _ := Steps(e.Path)
	pointer, here := "", root
	for i, step := range steps {
		if here.Type() != Map && here.Type() != List {
			return Operation{}, fmt.Errorf("%s is a %s, which has no fields", pointer, here.Type())
		}
		pointer += "/" + pointerEscapes.Replace(step)
		child := here.Field(step)
		if here.Type() == List {
			if child = here.Get("[" + step + "]"); !child.Exists() {
				return Operation{}, fmt.Errorf("the list has no item %s", pointer)
			}
		}
		if !child.Exists() {
			return Operation{Op: "add", Path: pointer, Value: nest(steps[i+1:], e.Value)}, nil
		}
		here = child
	}
	if !e.Value.Exists() {
		return Operation{Op: "remove", Path: pointer}, nil
	}
	return Operation{Op: "replace", Path: pointer, Value: nest(nil, e.Value)}, nil
}

// nest wraps a copy of v in one object for each name.
func nest(names []string, v Value) []byte {
	if len(names) == 0 {
		return append([]byte(nil), v.Raw()...)
	}
	return fmt.Appendf(nil, "{%s:%s}", Of(names[0]).Raw(), nest(names[1:], v))
}

func (op Operation) apply(root Value) (Value, error) {
	text, err := json.Marshal([]Operation{op})
	if err != nil {
		return Value{}, err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return Value{}, err
	}
	patched, err := patch.Apply(root.Raw())
	if err != nil {
		return Value{}, err
	}
	return Parse(patched)
}
