// Package yamlnode reads YAML and JSON, as people save them, into nodes that
// remember their lines. It follows aliases and merge keys within fixed limits.
package yamlnode

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// These are the limits on input, which docs/ci.md states.
const (
	// maxObjectBytes is the largest request that an API server accepts.
	maxObjectBytes = 3 << 20
	// maxAliasBytes bounds what all the aliases that one Walker follows expand to.
	maxAliasBytes = 32 << 20
	maxDepth      = 200
)

const (
	nullTag   = "!!null"
	boolTag   = "!!bool"
	intTag    = "!!int"
	floatTag  = "!!float"
	stringTag = "!!str"
	binaryTag = "!!binary"
	mergeTag  = "!!merge"
	// jsonNumberTag marks a number that is JSON already. No YAML text can spell it.
	jsonNumberTag = "JSON number"
)

// Error is a fault in a text. The caller knows the file's name and adds it.
type Error struct {
	// Line counts from 1. It is 0 for a fault of the whole text.
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Cause) }

// Errorf returns a fault at a line.
func Errorf(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// Resolve returns the node that an alias refers to, and any other node as it is.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether a node is null, or is an alias of a null.
func IsNull(n *yaml.Node) bool { return Resolve(n).Tag == nullTag }
