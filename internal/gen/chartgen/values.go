package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"
)

// schemaMark starts a comment line that adds JSON Schema keywords to a value.
const schemaMark = "@schema "

var jsonTypes = map[string]string{"!!str": "string", "!!int": "integer", "!!bool": "boolean", "!!map": "object", "!!seq": "array"}

// value is one key of values.yaml. It is either a group of members, which admits
// no other key, or a setting with a description and a default.
type value struct {
	name        string
	path        string
	description string
	jsonType    string
	// keywords are those of the value's @schema line.
	keywords    map[string]json.RawMessage
	defaultJSON string
	members     []value
}

func parseValues(source []byte) ([]value, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is not a mapping")
	}
	return parseMembers(document.Content[0], "")
}

func parseMembers(mapping *yaml.Node, prefix string) ([]value, error) {
	var members []value
	for i := 0; i < len(mapping.Content); i += 2 {
		member, err := parseValue(mapping.Content[i], mapping.Content[i+1], prefix)
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}

func parseValue(key, node *yaml.Node, prefix string) (value, error) {
	v := value{name: key.Value, path: prefix + key.Value, jsonType: jsonTypes[node.ShortTag()]}
	located := func(err error) error { return fmt.Errorf("line %d: %s: %w", key.Line, v.path, err) }
	var prose []string
	for line := range strings.Lines(key.HeadComment) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "#"))
		if keywords, ok := strings.CutPrefix(line, schemaMark); !ok {
			prose = append(prose, line)
		} else if err := k8syaml.UnmarshalStrict([]byte(keywords), &v.keywords); err != nil {
			return v, located(err)
		}
	}
	v.description = strings.TrimSpace(strings.Join(prose, " "))

	var err error
	switch {
	case node.Kind == yaml.MappingNode && len(node.Content) > 0 && v.keywords == nil:
		v.members, err = parseMembers(node, v.path+".")
		return v, err
	case v.description == "":
		return v, located(errors.New("it needs a comment above it that describes it"))
	case v.jsonType == "":
		return v, located(errors.New("its default must be a string, an integer, a boolean, a map or a list"))
	}
	text, err := yaml.Marshal(node)
	if err == nil {
		text, err = k8syaml.YAMLToJSON(text)
	}
	if err != nil {
		return v, located(err)
	}
	v.defaultJSON = string(text)
	return v, nil
}
