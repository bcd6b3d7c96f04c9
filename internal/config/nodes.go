package config

import (
	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/internal/yamlnode"
)

// membersOf returns a mapping's members with their aliases resolved. A null has no members.
func membersOf(node *yaml.Node) (yamlnode.Members, error) {
	if node = yamlnode.Resolve(node); yamlnode.IsNull(node) {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, mistyped(node, "a mapping")
	}
	walker := yamlnode.Walker{LiteralKeys: true}
	members, fault := walker.Members(node, yamlnode.Position{})
	if fault != nil {
		return nil, fault
	}
	for i, m := range members {
		members[i].Key, members[i].Value = yamlnode.Resolve(m.Key), yamlnode.Resolve(m.Value)
	}
	return members, nil
}

// member returns a mapping's value for a key. If there is none, it returns a null on the mapping's line.
func member(node *yaml.Node, key string) *yaml.Node {
	members, _ := membersOf(node)
	if value := members.Get(key).Value; value != nil {
		return value
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: node.Line}
}
