package topology

import (
	"bytes"
	"crypto/rand"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// operation is one of a JSON patch.
type operation struct {
	Op    string       `json:"op"`
	Path  string       `json:"path"`
	Value object.Value `json:"value,omitzero"`
	// varies means that the value comes from a variable or a Go template.
	varies bool
}

func applyPatch(document []byte, operations []operation) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch(encode(operations).Raw())
	if err != nil {
		return nil, err
	}
	return patch.Apply(document)
}

// stencil is a template after its patches, with a hole for its metadata and for each value
// that varies. The pools of a whole fleet can share one, and so the cost of patching.
type stencil []struct {
	text []byte
	// hole follows the text. It is the index of an operation, or else metadataHole or noHole.
	hole int
}

const (
	metadataHole = -1
	noHole       = -2
)

// newStencil returns nil if the operations fail, as they do if one reaches into a hole.
func newStencil(spec object.Value, operations []operation) (s stencil) {
	mark := rand.Text()
	marked := make([]operation, len(operations))
	for i, op := range operations {
		if marked[i] = op; op.varies {
			marked[i].Value = object.Of(mark + strconv.Itoa(i))
		}
	}
	rest, err := applyPatch(templateDocument(object.Of(mark+strconv.Itoa(metadataHole)), spec), marked)
	for more := err == nil; more; {
		s = append(s, make(stencil, 1)...)
		piece := &s[len(s)-1]
		piece.hole = noHole
		if piece.text, rest, more = bytes.Cut(rest, []byte(`"`+mark)); more {
			var number []byte
			number, rest, _ = bytes.Cut(rest, []byte(`"`))
			piece.hole, _ = strconv.Atoi(string(number))
		}
	}
	return s
}

// fill returns what the operations make of the template. They differ from those of newStencil only in values that vary.
func (s stencil) fill(meta object.Value, operations []operation) []byte {
	document := make([]byte, 0, 2048)
	for _, piece := range s {
		document = append(document, piece.text...)
		if piece.hole == metadataHole {
			document = append(document, meta.Raw()...)
		} else if piece.hole != noHole {
			document = append(document, operations[piece.hole].Value.Raw()...)
		}
	}
	return document
}

// templateDocument is the part of a template that patches can change.
func templateDocument(meta, spec object.Value) []byte {
	return compose(member{"spec", compose(member{"template", compose(member{"metadata", meta}, member{"spec", spec})})}).Raw()
}
