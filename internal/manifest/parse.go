package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parse returns the documents of a YAML or JSON text. Like kubectl, it tries
// JSON first on a text that starts like JSON.
func parse(data []byte) ([]*yaml.Node, *Error) {
	text := bytes.TrimSpace(data)
	if len(text) == 0 || (text[0] != '{' && text[0] != '[') {
		return parseYAML(data)
	}
	roots, jsonFault := parseJSON(data)
	if jsonFault == nil {
		return roots, nil
	}
	roots, yamlFault := parseYAML(data)
	if yamlFault != nil && !bytes.Contains(data, []byte("\n---")) && !bytes.HasPrefix(text, []byte("{{")) {
		return nil, jsonFault
	}
	return roots, yamlFault
}

func parseYAML(data []byte) ([]*yaml.Node, *Error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(data, err)
		}
		roots = append(roots, document.Content...)
	}
}

var (
	yamlError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// The library counts lines from 0 in the errors of its parser, and from 1 in those of its scanner.
	parserError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

func syntaxError(data []byte, err error) *Error {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		line = lineOf(data, bytes.Index(data, []byte("*"+anchor[1])))
	} else if parserError.MatchString(cause) {
		line++
	}
	switch {
	case strings.HasPrefix(cause, "exceeded max depth"):
		return tooDeep(max(line, 1))
	case bytes.Contains(data, []byte("\n<<<<<<< ")):
		return errorAt(lineOf(data, bytes.Index(data, []byte("\n<<<<<<< "))+1), "it holds an unresolved merge conflict")
	case bytes.Contains(data, []byte("{{")):
		cause += renderFirst
	}
	return errorAt(max(line, 1), "invalid YAML: %s", cause)
}

const renderFirst = "; if this is a Helm template, pass the output of helm template"

func tooDeep(line int) *Error {
	return errorAt(line, "it is nested deeper than the limit of %d levels, or an alias refers to itself", maxDepth)
}

// jsonParser builds the nodes that the YAML parser would. That one cannot read
// a stream of JSON values, nor every escape.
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
		return nil, errorAt(p.line, "invalid JSON: the text ends in the middle of a value")
	} else if err != nil {
		return nil, errorAt(p.line, "invalid JSON: %v", err)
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
