// Package manifest reads Kubernetes objects from files as people save them, and
// remembers where each field was written.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Limits on input. docs/ci.md states them.
const (
	maxFileBytes = 64 << 20
	// maxObjectBytes is the largest request that an API server accepts.
	maxObjectBytes = 3 << 20
	// maxAliasBytes bounds what the aliases of all files together expand to.
	maxAliasBytes = 32 << 20
	maxDepth      = 200
)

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
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// Load reads the objects in files, in folders and, for the path "-", on stdin.
// Documents that are not Kubernetes objects are passed over. The error joins an
// *Error for each file that is at fault.
func Load(paths []string, stdin io.Reader) ([]Document, error) {
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	var (
		r      reader
		faults []error
	)
	for _, path := range files {
		r.file = path
		if path == Stdin {
			r.file = "<stdin>"
		}
		data, fault := readFile(path, stdin)
		if fault == nil {
			fault = r.read(data)
		}
		if fault != nil {
			fault.File = r.file
			faults = append(faults, fault)
		}
		if r.aliasBytes > maxAliasBytes {
			break
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if err := Unique(slices.DeleteFunc(slices.Clone(r.documents), func(d Document) bool {
		return !slices.Contains(known, d.Object.Kind) || d.Object.Kind == kinds.Secret
	})); err != nil {
		return nil, err
	}
	return r.documents, nil
}

// Unique reports each object that is defined twice. Load checks the kinds that
// capz-guard knows, but for Secrets; a caller that then fills in namespaces
// should check again.
func Unique(documents []Document) error {
	var faults []error
	seen := make(map[object.Ref]Document, len(documents))
	for _, d := range documents {
		if first, twice := seen[d.Object.Ref]; twice && d.Object.Name != "" {
			faults = append(faults, &Error{File: d.File, Line: d.Line(""), Cause: fmt.Sprintf(
				"%s is defined twice, first at %s:%d; remove one or, if one is a patch, pass the output of kustomize build",
				d.Object.Ref, first.File, first.Line(""))})
			continue
		}
		seen[d.Object.Ref] = d
	}
	return errors.Join(faults...)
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
			at, found = new(reader).member(found, step)
		} else if err == nil && i >= 0 && i < len(found.Content) {
			at, found = found.Content[i], resolve(found.Content[i])
		}
		if at == nil {
			return nil, line
		}
		line = at.Line
	}
	return found, line
}
