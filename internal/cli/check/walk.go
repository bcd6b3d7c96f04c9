package check

import (
	"iter"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// scalars ranges over the paths and values below v, leaving out whatever wanted turns down.
func scalars(v object.Value, path string, wanted func(object.Value) bool) iter.Seq2[string, object.Value] {
	return func(yield func(string, object.Value) bool) { walk(v, path, wanted, yield) }
}

func walk(v object.Value, path string, wanted func(object.Value) bool, yield func(string, object.Value) bool) bool {
	if v.Type() != object.Map && v.Type() != object.List {
		return yield(path, v)
	}
	for i, item := range v.Items() {
		if wanted(item) && !walk(item, path+"["+strconv.Itoa(i)+"]", wanted, yield) {
			return false
		}
	}
	for name, member := range v.Fields() {
		if !wanted(member) {
			continue
		}
		step := "." + name
		if strings.ContainsAny(name, "./") {
			step = "[" + name + "]"
		}
		if !walk(member, strings.TrimPrefix(path+step, "."), wanted, yield) {
			return false
		}
	}
	return true
}
