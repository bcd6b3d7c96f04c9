package store

import (
	"slices"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// projection is a tree of the paths to keep.
type projection struct {
	name string
	// written stands for the name and its colon in a record.
	written  []byte
	whole    bool
	nonEmpty bool
	members  []*projection
	items    *projection
}

// add extends the tree by a path, and returns its leaf.
func (p *projection) add(path string, names *abbreviations) (*projection, error) {
	steps, err := object.Steps(path)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if step == "" {
			if p.items == nil {
				p.items = &projection{}
			}
			p = p.items
			continue
		}
		i := slices.IndexFunc(p.members, func(m *projection) bool { return m.name == step })
		if i < 0 {
			i, p.members = len(p.members), append(p.members, &projection{name: step, written: names.add(step)})
		}
		p = p.members[i]
	}
	return p, nil
}

// appendKept appends the JSON of what is kept of v, which may be nothing.
func (p *projection) appendKept(out []byte, v object.Value) []byte {
	switch kind := v.Type(); {
	case kind == object.Absent:
		return out
	case p.whole:
		return append(out, v.Raw()...)
	case kind == object.Map:
		return p.appendMembers(out, v)
	case kind != object.List || v.Empty():
		return out
	case len(p.members) > 0:
		// A path picks an item by its index.
		return append(out, v.Raw()...)
	case p.items != nil:
		return p.items.appendItems(out, v)
	case p.nonEmpty:
		return append(out, "[null]"...)
	}
	return out
}

func (p *projection) appendMembers(out []byte, v object.Value) []byte {
	start, separator := len(out), byte('{')
	for _, member := range p.members {
		before := len(out)
		out = append(append(out, separator), member.written...)
		if kept := member.appendKept(out, v.Field(member.name)); len(kept) > len(out) {
			out, separator = kept, ','
		} else {
			out = out[:before]
		}
	}
	if len(out) == start {
		return out
	}
	return append(out, '}')
}

// appendItems keeps every item in its place, so that paths stay true.
func (p *projection) appendItems(out []byte, list object.Value) []byte {
	separator := byte('[')
	for _, item := range list.Items() {
		out, separator = append(out, separator), ','
		before := len(out)
		if !item.Exists() {
			out = append(out, "null"...)
		} else if out = p.appendKept(out, item); len(out) == before {
			out = append(out, "{}"...)
		}
	}
	return append(out, ']')
}
