package manifest

import (
	"encoding/json"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/pkg/object"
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

// place says how a node was reached.
type place struct {
	depth   int
	aliased bool
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// enter steps into a node, and charges it to the limits.
func (r *reader) enter(n *yaml.Node, at place) (*yaml.Node, place, *Error) {
	line := n.Line
	at = place{depth: at.depth + 1, aliased: at.aliased || n.Kind == yaml.AliasNode}
	if n = resolve(n); at.depth > maxDepth {
		return nil, at, tooDeep(line)
	}
	if at.aliased {
		const perNode = 8
		r.aliasBytes += len(n.Value) + perNode*(1+len(n.Content))
		if r.aliasBytes > maxAliasBytes {
			return nil, at, errorAt(line, "aliases expand to more than the limit of %d MiB", maxAliasBytes>>20)
		}
	}
	return n, at, nil
}

type member struct {
	name       string
	key, value *yaml.Node
	aliased    bool
}

type members []member

func textMember(name, text string) member {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Style: yaml.DoubleQuotedStyle, Value: text}
	return member{name: name, key: n, value: n}
}

func (ms members) get(name string) *yaml.Node {
	if i := slices.IndexFunc(ms, func(m member) bool { return m.name == name }); i >= 0 {
		return ms[i].value
	}
	return nil
}

func (ms members) text(name string) string {
	if n := ms.get(name); n != nil && resolve(n).Tag != nullTag {
		return resolve(n).Value
	}
	return ""
}

// member finds one member of a mapping that has been converted before.
func (r *reader) member(n *yaml.Node, name string) (key, value *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		return nil, nil
	}
	all, _ := r.members(n, place{})
	for _, m := range all {
		if m.name == name {
			return m.key, resolve(m.value)
		}
	}
	return nil, nil
}

// members lists a mapping's own members, and then those that "<<" merges in.
func (r *reader) members(n *yaml.Node, at place) (members, *Error) {
	all := make(members, 0, len(n.Content)/2)
	lines := make(map[string]int, len(n.Content)/2)
	var merges []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if key.Tag == mergeTag {
			merges = append(merges, value)
			continue
		}
		name, fault := r.keyName(key, at)
		if fault != nil {
			return nil, fault
		}
		if first, twice := lines[name]; twice {
			return nil, errorAt(key.Line, "duplicate key %s, first on line %d; remove one, or put --- between two objects", object.Quote(name), first)
		}
		lines[name] = key.Line
		all = append(all, member{name, key, value, at.aliased})
	}
	for _, source := range merges {
		merged, fault := r.merged(source, at)
		if fault != nil {
			return nil, fault
		}
		for _, m := range merged {
			if _, set := lines[m.name]; !set {
				lines[m.name] = m.key.Line
				all = append(all, m)
			}
		}
	}
	return all, nil
}

func (r *reader) merged(source *yaml.Node, at place) (all members, fault *Error) {
	n, at, fault := r.enter(source, at)
	switch {
	case fault != nil:
		return nil, fault
	case n.Kind == yaml.MappingNode:
		return r.members(n, at)
	case n.Kind != yaml.SequenceNode:
		return nil, errorAt(source.Line, "<< can only merge a mapping or a list of mappings")
	}
	for _, item := range n.Content {
		more, fault := r.merged(item, at)
		if fault != nil {
			return nil, fault
		}
		all = append(all, more...)
	}
	return all, nil
}

func (r *reader) keyName(key *yaml.Node, at place) (string, *Error) {
	n, _, fault := r.enter(key, at)
	switch {
	case fault != nil:
		return "", fault
	case n.Kind != yaml.ScalarNode:
		return "", errorAt(key.Line, "a key must be a string, not a list or a mapping%s", renderFirst)
	}
	text, _, fault := scalar(n)
	return text, fault
}

func (r *reader) appendMembers(data []byte, all members, at place) (_ []byte, fault *Error) {
	data = append(data, '{')
	for i, m := range all {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(appendString(data, m.name), ':')
		if data, fault = r.appendValue(data, m.value, place{at.depth, at.aliased || m.aliased}); fault != nil {
			return nil, fault
		}
	}
	return append(data, '}'), nil
}

func (r *reader) appendValue(data []byte, n *yaml.Node, at place) ([]byte, *Error) {
	n, at, fault := r.enter(n, at)
	if fault != nil {
		return nil, fault
	}
	if len(data)+len(n.Value) > maxObjectBytes {
		return nil, errorAt(n.Line, "with its aliases expanded, the object is larger than the limit of %d MiB, which no API server accepts", maxObjectBytes>>20)
	}
	switch n.Kind {
	case yaml.MappingNode:
		all, fault := r.members(n, at)
		if fault != nil {
			return nil, fault
		}
		return r.appendMembers(data, all, at)
	case yaml.SequenceNode:
		data = append(data, '[')
		for i, item := range n.Content {
			if i > 0 {
				data = append(data, ',')
			}
			if data, fault = r.appendValue(data, item, at); fault != nil {
				return nil, fault
			}
		}
		return append(data, ']'), nil
	default:
		text, isString, fault := scalar(n)
		if isString {
			return appendString(data, text), fault
		}
		return append(data, text...), fault
	}
}

func appendString(data []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' || c > '~' {
			quoted, _ := json.Marshal(text) // A string always encodes.
			return append(data, quoted...)
		}
	}
	return append(append(append(data, '"'), text...), '"')
}

// booleans holds YAML 1.1's spellings, which kubectl follows.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true, "true": true, "True": true, "TRUE": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false, "false": false, "False": false, "FALSE": false,
}

// scalar reads a scalar as kubectl does. The text is JSON unless it is a string's contents.
func scalar(n *yaml.Node) (text string, isString bool, fault *Error) {
	if truth, ok := booleans[n.Value]; ok && (n.Style == 0 || n.Tag == boolTag) {
		return strconv.FormatBool(truth), false, nil
	}
	var err error
	switch n.Tag {
	case nullTag:
		return "null", false, nil
	case jsonNumberTag:
		return n.Value, false, nil
	case intTag:
		var whole int64
		if n.Decode(&whole) == nil {
			return strconv.FormatInt(whole, 10), false, nil
		}
		fallthrough
	case floatTag:
		var number float64
		var data []byte
		if err = n.Decode(&number); err == nil {
			data, err = json.Marshal(number)
		}
		text = string(data)
	case binaryTag:
		isString, err = true, n.Decode(&text)
	default:
		return n.Value, true, nil
	}
	if err != nil {
		return "", false, errorAt(n.Line, "YAML reads this value as %s, but JSON cannot hold it; put it in quotes", n.Tag)
	}
	return text, isString, nil
}
