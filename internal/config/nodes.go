package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's members, with merge keys expanded and the winning member of each name alone.
func pairs(node *yaml.Node) ([]pair, error) {
	if node = resolve(node); isNull(node) {
		return nil, nil
	}
	if node.Kind != yaml.MappingNode {
		return nil, mistyped(node, "a mapping")
	}
	var own []pair
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		switch key, value := resolve(node.Content[i]), resolve(node.Content[i+1]); {
		case key.ShortTag() != "!!merge":
			own = append(own, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		inherited, err := pairs(source)
		if err != nil {
			return nil, err
		}
		for _, candidate := range inherited {
			if !slices.ContainsFunc(own, func(p pair) bool { return p.key.Value == candidate.key.Value }) {
				own = append(own, candidate)
			}
		}
	}
	return own, nil
}

// member returns a mapping's value for a key. If there is none, it returns a null on the mapping's line.
func member(node *yaml.Node, key string) *yaml.Node {
	members, _ := pairs(node)
	for _, m := range members {
		if m.key.Value == key {
			return m.value
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: node.Line}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
