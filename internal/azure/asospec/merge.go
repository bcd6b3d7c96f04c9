package asospec

import (
	"maps"
	"slices"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// merge applies each layer to those before it as a JSON merge patch (RFC 7386), but
// keeps the nulls, which read as absent. It takes one pass, whereas the time and memory
// of CAPZ's library grow with the square of a patch's width and depth.
func merge(layers []object.Value) object.Value {
	merged, _ := object.Parse(appendMerged(nil, layers)) // The result is absent if it is nested too deeply.
	return merged
}

func appendMerged(data []byte, layers []object.Value) []byte {
	if last := layers[len(layers)-1]; last.Type() != object.Map || len(layers) == 1 {
		return append(data, last.Raw()...)
	}
	members := map[string][]object.Value{}
	for _, layer := range layers {
		if layer.Type() != object.Map {
			members = map[string][]object.Value{}
		}
		// Of a name that one layer repeats, only the last counts.
		for name, member := range maps.Collect(layer.Fields()) {
			members[name] = append(members[name], member)
		}
	}
	data = append(data, '{')
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(append(data, object.Of(name).Raw()...), ':')
		data = appendMerged(data, members[name])
	}
	return append(data, '}')
}
