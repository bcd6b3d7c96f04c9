package yamlnode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// jsonParser builds the nodes that the YAML parser would. The YAML parser cannot
// read a stream of JSON values, nor every escape that JSON has.
type jsonParser struct {
	*json.Decoder
	data         []byte
	offset, line int
}

func parseJSON(data []byte) ([]*yaml.Node, *Error) {
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	p.UseNumber()
	var roots []*yaml.Node
	for end := len(bytes.TrimRight(data, " \t\r\n")); p.offset < end; {
		root, fault := p.value(0)
		if fault != nil {
			return nil, fault
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) next() (json.Token, *Error) {
	token, err := p.Token()
	end := int(p.InputOffset())
	p.line += bytes.Count(p.data[p.offset:end], []byte("\n"))
	p.offset = end
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, Errorf(p.line, "invalid JSON: the text ends in the middle of a value")
	} else if err != nil {
		return nil, Errorf(p.line, "invalid JSON: %v", err)
	}
	return token, nil
}

func (p *jsonParser) value(depth int) (*yaml.Node, *Error) {
	token, fault := p.next()
	if fault != nil {
		return nil, fault
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Tag: nullTag}
	switch token := token.(type) {
	case string:
		n.Tag, n.Style, n.Value = stringTag, yaml.DoubleQuotedStyle, token
	case bool:
		n.Tag, n.Value = boolTag, strconv.FormatBool(token)
	case json.Number:
		n.Tag, n.Value = jsonNumberTag, token.String()
	case json.Delim:
		if depth > maxDepth {
			return nil, tooDeep(p.line)
		}
		if n.Kind, n.Tag = yaml.MappingNode, ""; token == '[' {
			n.Kind = yaml.SequenceNode
		}
		for p.More() {
			child, fault := p.value(depth + 1)
			if fault != nil {
				return nil, fault
			}
			n.Content = append(n.Content, child)
		}
		_, fault = p.next()
	}
	return n, fault
}
