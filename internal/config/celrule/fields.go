package celrule

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// scope maps the variables of an expression to the paths that they stand for. That of object is "".
type scope map[string]string

// fieldsOf lists the fields of the variable object that an expression names, with [] for the items of a list.
func fieldsOf(tree *ast.AST) []string {
	found := map[string]bool{}
	scope{varObject: ""}.collect(ast.NavigateAST(tree), found)
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}

func (s scope) collect(e ast.NavigableExpr, found map[string]bool) {
	if path, ok := s.pathOf(e); ok {
		found[path] = true
	}
	if e.Kind() == ast.ComprehensionKind {
		if list, ok := s.pathOf(e.AsComprehension().IterRange()); ok {
			s = maps.Clone(s)
			s[e.AsComprehension().IterVar()] = list + "[]"
		}
	}
	for _, child := range e.Children() {
		s.collect(child, found)
	}
}

// pathOf returns the field that an expression selects, if it selects one.
func (s scope) pathOf(e ast.Expr) (path string, ok bool) {
	switch call := e.AsCall(); {
	case e.Kind() == ast.IdentKind:
		path, ok = s[e.AsIdent()]
		return path, ok
	case e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly():
		path, ok = s.pathOf(e.AsSelect().Operand())
		return below(path, e.AsSelect().FieldName()), ok
	case call.FunctionName() == "orValue":
		return s.pathOf(call.Target())
	case slices.Contains([]string{operators.OptSelect, operators.Index, operators.OptIndex}, call.FunctionName()):
		path, ok = s.pathOf(call.Args()[0])
		if name, named := call.Args()[1].AsLiteral().(types.String); named {
			return below(path, string(name)), ok
		}
		return path + "[]", ok
	}
	return "", false
}

func below(path, name string) string {
	if strings.ContainsAny(name, "./") {
		return path + "[" + name + "]"
	}
	return strings.TrimPrefix(path+"."+name, ".")
}
