package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// reader collects the objects of one file after another.
type reader struct {
	file       string
	documents  []Document
	aliasBytes int
}

var known = kinds.Known()

// typeMeta is an object's apiVersion and kind.
type typeMeta struct{ apiVersion, kind string }

func (r *reader) read(data []byte) *Error {
	data, fault := toUTF8(data)
	if fault != nil {
		return fault
	}
	roots, fault := parse(data)
	if fault != nil {
		return fault
	}
	for _, root := range roots {
		if fault := r.collect(root, typeMeta{}, place{}); fault != nil {
			return fault
		}
	}
	return nil
}

// collect finds the objects in a document. The items of a typed list may leave
// their type to be implied.
func (r *reader) collect(n *yaml.Node, implied typeMeta, at place) *Error {
	n, at, fault := r.enter(n, at)
	if fault != nil {
		return fault
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			if fault := r.collect(item, implied, at); fault != nil {
				return fault
			}
		}
	}
	if n.Kind != yaml.MappingNode {
		return nil
	}
	members, fault := r.members(n, at)
	if fault != nil {
		return fault
	}
	written := typeMeta{members.text("apiVersion"), members.text("kind")}
	if itemKind, ok := strings.CutSuffix(written.kind, "List"); ok && (itemKind == "" || (written.apiVersion != "" && members.get("items") != nil)) {
		items := members.get("items")
		if items == nil || resolve(items).Tag == nullTag {
			return nil
		}
		if resolve(items).Kind != yaml.SequenceNode {
			return errorAt(items.Line, "the items of a %s must be a list", object.Quote(written.kind))
		}
		return r.collect(items, typeMeta{written.apiVersion, itemKind}, at)
	}
	if written == (typeMeta{}) && implied.kind != "" {
		written = implied
		members = append(members, textMember("apiVersion", implied.apiVersion), textMember("kind", implied.kind))
	}
	if written.apiVersion == "" || written.kind == "" {
		return checkMissingType(n, written, members)
	}
	if fault := checkTypeSpelling(written, members); fault != nil {
		return fault
	}
	return r.add(n, members, at)
}

// checkMissingType tells an object that has lost its apiVersion or kind from a
// document that is no object, such as a values file.
func checkMissingType(n *yaml.Node, written typeMeta, members members) *Error {
	switch {
	case members.get("metadata") == nil:
	case written.apiVersion != "":
		return errorAt(n.Line, "the object has an apiVersion but no kind")
	case slices.ContainsFunc(known, func(k schema.GroupKind) bool { return k.Kind == written.kind }):
		return errorAt(n.Line, "the %s has no apiVersion", written.kind)
	}
	return nil
}

// checkTypeSpelling reports a slip in the type of a known kind. Passed over as an unrelated
// kind, the object would not be judged, and would count as pruned.
func checkTypeSpelling(written typeMeta, members members) *Error {
	group, version, _ := strings.Cut(written.apiVersion, "/")
	for _, k := range known {
		switch {
		case k.Group != group || !strings.EqualFold(k.Kind, written.kind):
		case k.Kind != written.kind:
			return errorAt(members.get("kind").Line, "there is no kind %s; write %s", object.Quote(written.kind), k.Kind)
		case version == "":
			return errorAt(members.get("apiVersion").Line, "apiVersion names a group but no version; write %s/VERSION", k.Group)
		}
	}
	return nil
}

func (r *reader) add(n *yaml.Node, members members, at place) *Error {
	data, fault := r.appendMembers(nil, members, at)
	if fault != nil {
		return fault
	}
	o, err := object.Decode(data)
	if err != nil {
		return errorAt(n.Line, "%v", err)
	}
	d := Document{Object: o, File: r.file, node: n}
	if o.Name != "" && (o.Namespace != "" || !isMistyped(o.Get("metadata.namespace"))) || o.Get("metadata.generateName").Text() != "" {
		r.documents = append(r.documents, d)
		return nil
	}
	if !slices.Contains(known, o.Kind) {
		return nil // A Kustomization, for one, has no name.
	}
	for _, path := range []string{"metadata.name", "metadata.namespace"} {
		if v := o.Get(path); isMistyped(v) {
			return errorAt(d.Line(path), "%s must be a string, but YAML reads it as the %s %s; put it in quotes", path, v.Type(), v)
		}
	}
	return errorAt(d.Line("metadata"), "the %s has no metadata.name", o.Kind.Kind)
}

func isMistyped(v object.Value) bool { return v.Exists() && v.Type() != object.String }
