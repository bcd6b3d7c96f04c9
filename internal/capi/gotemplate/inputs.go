package gotemplate

import (
	"crypto/sha256"
	"slices"
	"text/template/parse"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// inputs are the paths of the data that a template can read. Its output depends on nothing else.
type inputs [][]string

// add finds the paths below a node. AtRoot says whether the dot there is the whole data.
func (in *inputs) add(node parse.Node, atRoot bool) {
	switch node := node.(type) {
	case *parse.DotNode:
		if atRoot {
			*in = append(*in, nil)
		}
	case *parse.FieldNode:
		if atRoot {
			*in = append(*in, node.Ident)
		}
	case *parse.VariableNode:
		if node.Ident[0] == "$" {
			*in = append(*in, node.Ident[1:])
		}
	case *parse.ChainNode:
		in.add(node.Node, atRoot)
	case *parse.ActionNode:
		in.add(node.Pipe, atRoot)
	case *parse.TemplateNode:
		// The template that is called reads only what it is given.
		in.add(node.Pipe, atRoot)
	case *parse.IfNode:
		in.addBranch(&node.BranchNode, atRoot, atRoot)
	case *parse.WithNode:
		in.addBranch(&node.BranchNode, atRoot, false)
	case *parse.RangeNode:
		in.addBranch(&node.BranchNode, atRoot, false)
	case *parse.ListNode:
		for i := 0; node != nil && i < len(node.Nodes); i++ {
			in.add(node.Nodes[i], atRoot)
		}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			for _, arg := range node.Cmds[i].Args {
				in.add(arg, atRoot)
			}
		}
	}
}

func (in *inputs) addBranch(branch *parse.BranchNode, atRoot, bodyAtRoot bool) {
	in.add(branch.Pipe, atRoot)
	in.add(branch.List, bodyAtRoot)
	in.add(branch.ElseList, atRoot)
}

// distinct drops the repeats, each of which would add to the cost of a key.
func (in inputs) distinct() inputs {
	slices.SortFunc(in, slices.Compare)
	return slices.CompactFunc(in, slices.Equal)
}

// key returns a digest that is the same for two sets of data only if they agree in every input.
func (in inputs) key(data object.Value) (key [sha256.Size]byte) {
	digest := sha256.New()
	for _, path := range in {
		value := data
		for len(path) > 0 && value.Type() == object.Map {
			value, path = value.Field(path[0]), path[1:]
		}
		text := value.Raw()
		if len(path) > 0 && value.Exists() {
			text = []byte(value.Type()) // The template cannot see into it.
		}
		digest.Write(text)
		digest.Write([]byte{0, byte(len(path))})
	}
	digest.Sum(key[:0])
	return key
}
