package topology

import (
	"bytes"
	"encoding/json"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// encode returns the JSON of strings, maps and parsed values, which always encode.
func encode[T any](v T) object.Value {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	value, _ := object.Parse(text.Bytes())
	return value
}

type member struct {
	// name needs no escaping.
	name  string
	value object.Value
}

// compose returns an object of the members that have a value. It costs far less than encode.
func compose(members ...member) object.Value { return extend(emptyObject, members...) }

var emptyObject = object.MustParse("{}")

// extend returns an encoded object with further members.
func extend(encoded object.Value, members ...member) object.Value {
	size := len(encoded.Raw())
	for _, m := range members {
		size += len(m.name) + len(m.value.Raw()) + 4
	}
	text := append(make([]byte, 0, size), bytes.TrimSuffix(encoded.Raw(), []byte("}"))...)
	for _, m := range members {
		if m.value.Raw() == nil {
			continue
		} else if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(append(append(append(text, '"'), m.name...), '"', ':'), m.value.Raw()...)
	}
	value, _ := object.Parse(append(text, '}'))
	return value
}
