package object

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// Edit sets the value at a path, or removes it if Value is absent.
type Edit struct {
	Path  string
	Value Value
}

// ErrNoFields is why an edit fails if its path leads through a value that is not an object.
var ErrNoFields = errors.New("which has no fields")

// Operation is one step of a JSON patch (RFC 6902).
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Apply returns the edited object and the JSON patch that leads to it. Missing
// parents are created, unless they are lists, and an edit that would change nothing
// adds no operation. The receiver is left as it was.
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
	pointer, here := "", root
	for path := e.Path; path != ""; {
		step, bracketed, rest, _ := cutStep(path)
		if here.Type() != Map && (here.Type() != List || !bracketed) {
			return Operation{}, fmt.Errorf("%s is a %s, %w", pointer, here.Type(), ErrNoFields)
		}
		pointer += "/" + pointerEscapes.Replace(step)
		child := here.Field(step)
		if here.Type() == List {
			if child = here.Get("[" + step + "]"); child.Raw() == nil {
				return Operation{}, fmt.Errorf("the list has no item %s", pointer)
			}
		}
		if !child.Exists() {
			op := Operation{Op: "add", Path: pointer}
			if here.Type() == List {
				op.Op = "replace" // The item is null, and "add" would put another before it.
			}
			var err error
			op.Value, err = nest(rest, e.Value)
			return op, err
		}
		here, path = child, rest
	}
	if !e.Value.Exists() {
		return Operation{Op: "remove", Path: pointer}, nil
	}
	return Operation{Op: "replace", Path: pointer, Value: bytes.Clone(e.Value.Raw())}, nil
}

// nest wraps a copy of v in one object for each step of a path.
func nest(path string, v Value) ([]byte, error) {
	if path == "" {
		return bytes.Clone(v.Raw()), nil
	}
	step, bracketed, rest, _ := cutStep(path)
	if _, isIndex := listIndex(step); isIndex && bracketed {
		return nil, fmt.Errorf("there is no list to hold item %s", step)
	}
	inner, err := nest(rest, v)
	return fmt.Appendf(nil, "{%s:%s}", Of(step).Raw(), inner), err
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
