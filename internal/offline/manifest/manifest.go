// Package manifest reads Kubernetes objects from files as people save them, and
// remembers where each field was written.
package manifest

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/yamlnode"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// maxFileBytes is the limit on one file, which docs/ci.md states.
const maxFileBytes = 64 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Document is one object and the place where it is written.
type Document struct {
	// Object has the namespace that was written, which may be none.
	Object *object.Object
	// File is the path that led to the file, or "<stdin>".
	File string

	node *yaml.Node
}

// Error is a fault in the input.
type Error struct {
	File string
	// Line counts from 1. It is 0 for a fault of the whole file.
	Line  int
	Cause string
	// Unread is true if the fault caused text that may hold objects to be passed over.
	Unread bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Load reads the objects in files, in folders and, for the path "-", on stdin.
// Documents that are not Kubernetes objects are passed over. The error joins an
// *Error for each file that is at fault.
func Load(paths []string, stdin io.Reader) ([]Document, error) {
	r, err := read(paths, stdin, false)
	if err != nil {
		return nil, err
	}
	if len(r.faults) > 0 {
		return nil, join(r.faults)
	}
	if _, faults := keepLast(r.documents, mustBeUnique); len(faults) > 0 {
		return nil, join(faults)
	}
	return r.documents, nil
}

// LoadLenient is Load for the old side of a change, whose faults the change may
// repair. It returns the objects that can be read, and the faults beside them.
// Of a repeated key it takes the last value, as kubectl does, and of an object
// that is defined twice the last definition. It leaves out an object or a
// document that has any other fault.
//
// The error is for a path that cannot be read, or for aliases past their limit.
func LoadLenient(paths []string, stdin io.Reader) (documents []Document, faults []*Error, err error) {
	r, err := read(paths, stdin, true)
	if err != nil {
		return nil, nil, err
	}
	if len(r.fatal) > 0 {
		return nil, nil, join(r.fatal)
	}
	documents, faults = keepLast(r.documents, mustBeUnique)
	return documents, append(r.faults, faults...), nil
}

// Unique reports each object that is defined twice. Load checks only the kinds
// that capz-guard knows, other than Secrets, and with their namespaces as
// written. A caller that then fills in namespaces should check again.
func Unique(documents []Document) error {
	_, faults := KeepLast(documents)
	return join(faults)
}

// KeepLast is to LoadLenient what Unique is to Load. It keeps the last
// definition of each object, and returns a fault for each repetition.
func KeepLast(documents []Document) ([]Document, []*Error) {
	return keepLast(documents, func(Document) bool { return true })
}

func mustBeUnique(d Document) bool {
	return slices.Contains(known, d.Object.Kind) && d.Object.Kind != kinds.Secret
}

func keepLast(documents []Document, applies func(Document) bool) (kept []Document, faults []*Error) {
	type definition struct {
		first Document
		index int
	}
	seen := make(map[object.Ref]definition, len(documents))
	for _, d := range documents {
		earlier, twice := seen[d.Object.Ref]
		if !twice || d.Object.Name == "" || !applies(d) {
			seen[d.Object.Ref], kept = definition{d, len(kept)}, append(kept, d)
			continue
		}
		kept[earlier.index] = d
		faults = append(faults, &Error{File: d.File, Line: d.Line(""), Cause: fmt.Sprintf(
			"%s is defined twice, first at %s:%d; remove one or, if one is a patch, pass the output of kustomize build",
			d.Object.Ref, earlier.first.File, earlier.first.Line(""))})
	}
	return kept, faults
}

// Wrap returns an error that names the object and where it is written.
func (d Document) Wrap(err error) error {
	return fmt.Errorf("%s:%d: %s: %w", d.File, d.Line(""), d.Object.Ref, err)
}

// Line returns the line of a field path or, if the field is not written, of its
// nearest parent that is. The path "" gives the object's first line.
func (d Document) Line(path string) int {
	_, line := d.find(path)
	return line
}

// Written returns a scalar as it was typed: "1.30" for the number 1.3.
func (d Document) Written(path string) string {
	if n, _ := d.find(path); n != nil && n.Kind == yaml.ScalarNode {
		return n.Value
	}
	return ""
}

func (d Document) find(path string) (found *yaml.Node, line int) {
	if d.node == nil {
		return nil, 0
	}
	found, line = d.node, d.node.Line
	steps, _ := object.Steps(path) // A malformed path has no steps, and leads to the object.
	for _, step := range steps {
		var at *yaml.Node
		if i, err := strconv.Atoi(step); found.Kind != yaml.SequenceNode {
			at, found = member(found, step)
		} else if err == nil && i >= 0 && i < len(found.Content) {
			at, found = found.Content[i], yamlnode.Resolve(found.Content[i])
		}
		if at == nil {
			return nil, line
		}
		line = at.Line
	}
	return found, line
}

// member looks a name up in a node whose faults were reported when it was read.
func member(n *yaml.Node, name string) (key, value *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		return nil, nil
	}
	walker := yamlnode.Walker{OnDuplicate: func(*yaml.Node, *yamlnode.Error) {}}
	members, _ := walker.Members(n, yamlnode.Position{})
	if m := members.Get(name); m.Key != nil {
		return m.Key, yamlnode.Resolve(m.Value)
	}
	return nil, nil
}
