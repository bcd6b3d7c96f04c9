package manifest

import (
	"bytes"
	"errors"
	"fmt"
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

// YAML returns the documents of a text in any of the encodings that Load reads.
// The fault names no file.
func YAML(data []byte) ([]*yaml.Node, *Error) {
	data, fault := toUTF8(data)
	if fault != nil {
		return nil, fault
	}
	return parseYAML(data)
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
	default:
		cause += indentationHint(data, line)
	}
	return errorAt(max(line, 1), "invalid YAML: %s", cause)
}

// indentationHint points out what looks like spaces and is not. The parser trips
// on that line or the next.
func indentationHint(data []byte, line int) string {
	number := 0
	for text := range bytes.Lines(data) {
		switch number++; {
		case number < line-1 || number > line+1:
		case bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\t")):
			return fmt.Sprintf("; line %d is indented with a tab, so use spaces", number)
		case bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\u00a0")):
			return fmt.Sprintf("; line %d is indented with no-break spaces, so use plain ones", number)
		}
	}
	return ""
}

const renderFirst = "; if this is a Helm template, pass the output of helm template"

func tooDeep(line int) *Error {
	return errorAt(line, "it is nested deeper than the limit of %d levels, or an alias refers to itself", maxDepth)
}
