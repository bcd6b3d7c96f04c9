package store

import (
	"bytes"
	"math"
	"slices"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// escape is in no JSON text. In a record, it and the next byte stand for a member's name and colon.
const escape = 0

// abbreviations shortens the member names that every record of a kind repeats,
// which are half of its bytes.
type abbreviations []string

// add returns what to write for a member's name and colon.
func (a *abbreviations) add(name string) []byte {
	full := string(object.Of(name).Raw()) + ":"
	i := slices.Index(*a, full)
	if i < 0 {
		i, *a = len(*a), append(*a, full)
	}
	if i > math.MaxUint8 {
		return []byte(full)
	}
	return []byte{escape, byte(i)}
}

// expand returns the JSON of a record.
func (a abbreviations) expand(data []byte) []byte {
	i := bytes.IndexByte(data, escape)
	if i < 0 {
		return data
	}
	out := make([]byte, 0, 2*len(data)+64)
	for ; i >= 0; i = bytes.IndexByte(data, escape) {
		out = append(append(out, data[:i]...), a[data[i+1]]...)
		data = data[i+2:]
	}
	return append(out, data...)
}
