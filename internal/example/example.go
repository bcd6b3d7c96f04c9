// Package example reads the examples that document and test each rule.
// docs/architecture.md describes their format.
package example

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// The verdicts that an Example can want.
const (
	Deny  = "deny"
	Warn  = "warn"
	Allow = "allow"
)

// Example is one request, the state that it meets, and its outcome.
//
// Objects are named Kind/name, or namespace/Kind/name outside the namespace "fleet".
type Example struct {
	Name string `yaml:"name"`
	// Given names the files of ready-made objects to start from.
	Given []string `yaml:"given"`
	// With edits objects, creating those that are not there. Without removes some.
	With    Objects  `yaml:"with"`
	Without []string `yaml:"without"`
	// Settings configures the rule.
	Settings Edits `yaml:"settings"`

	// One of these names the object of the request. Create takes it out of the state, if it is there.
	Create string `yaml:"create"`
	Update string `yaml:"update"`
	Scale  string `yaml:"scale"`
	Delete string `yaml:"delete"`
	// Set is what the request changes.
	Set    Edits  `yaml:"set"`
	DryRun bool   `yaml:"dryRun"`
	User   string `yaml:"user"`

	// Want is a validator's verdict, and Messages its exact words.
	Want     string   `yaml:"want"`
	Messages []string `yaml:"messages"`
	// Edits is everything that a mutator changes.
	Edits Edits `yaml:"edits"`
}

// Parse reads a YAML list of examples.
func Parse(text string) ([]Example, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	var examples []Example
	if err := decoder.Decode(&examples); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return examples, nil
}

// Edits is written as a mapping from paths to values, applied in order. Null removes.
type Edits []object.Edit

// UnmarshalYAML implements yaml.Unmarshaler.
func (e *Edits) UnmarshalYAML(node *yaml.Node) error {
	return eachMember(node, func(path string, value *yaml.Node) error {
		v, err := toValue(value)
		*e = append(*e, object.Edit{Path: path, Value: v})
		return err
	})
}

// Objects is written as a mapping from object names to Edits.
type Objects []Object

// Object is the edits to one object.
type Object struct {
	Name  string
	Edits Edits
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (o *Objects) UnmarshalYAML(node *yaml.Node) error {
	return eachMember(node, func(name string, value *yaml.Node) error {
		*o = append(*o, Object{Name: name})
		return value.Decode(&(*o)[len(*o)-1].Edits)
	})
}

func eachMember(node *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: want a mapping", node.Line)
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if err := visit(node.Content[i].Value, node.Content[i+1]); err != nil {
			return err
		}
	}
	return nil
}

func toValue(node *yaml.Node) (object.Value, error) {
	var generic any
	if err := node.Decode(&generic); err != nil {
		return object.Value{}, err
	}
	data, err := json.Marshal(generic)
	if err != nil {
		return object.Value{}, fmt.Errorf("line %d: %w", node.Line, err)
	}
	return object.Parse(data)
}
