// Package config reads the configuration file and builds the engine that it describes.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// The file's apiVersion and kind.
const (
	APIVersion = "capz-guard/v1"
	Kind       = "Config"
)

// maxSize is that of a ConfigMap.
const maxSize = 1 << 20

// Rules returns a new instance of every rule, with its default settings.
type Rules func() []rule.Rule

// File is the configuration file.
type File struct {
	APIVersion string      `json:"apiVersion" doc:"Always capz-guard/v1."`
	Kind       string      `json:"kind" doc:"Always Config."`
	Rules      RuleSection `json:"rules" doc:"The mode and settings of each rule, by ID."`
	Namespaces []Namespace `json:"namespaces" doc:"Other modes for some namespaces. For each rule, the first entry that matches and names it wins."`
	Overrides  Overrides   `json:"overrides" doc:"Limits on the override annotation."`
}

// Namespace sets modes in some namespaces.
type Namespace struct {
	Names    []string              `json:"names" doc:"The names of the namespaces."`
	Selector *metav1.LabelSelector `json:"selector" doc:"A selector on the namespaces' labels. A namespace matches by name or by selector."`
	Rules    RuleSection           `json:"rules" doc:"The mode of each rule there, by ID."`
}

// Overrides limits the override annotation.
type Overrides struct {
	MaxDuration string `json:"maxDuration" doc:"How far away an expiry may be, such as 8h. The default is 24h."`
}

// RuleSection maps rule IDs to their configuration. Its shape depends on the rules, so it is checked apart.
type RuleSection struct{}

// UnmarshalJSON implements json.Unmarshaler.
func (*RuleSection) UnmarshalJSON([]byte) error { return nil }

// Read returns the contents of a configuration file, or nil if path is "".
func Read(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the configuration: %w", err)
	case len(data) > maxSize:
		return nil, fmt.Errorf("%s: the configuration is larger than 1 MiB", path)
	}
	return data, nil
}

// Load builds the engine that a file describes, or the default one if path is "".
func Load(path string, rules Rules) (*engine.Engine, error) {
	if path == "" {
		return engine.New(rules(), engine.Policy{})
	}
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, rules)
}

// Parse builds the engine that data describes. An error names the source and the line.
func Parse(source string, data []byte, rules Rules) (*engine.Engine, error) {
	e, err := parse(data, rules())
	var located *lineError
	switch {
	case errors.As(err, &located):
		return nil, fmt.Errorf("%s:%w", source, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return e, nil
}

func parse(data []byte, rules []rule.Rule) (*engine.Engine, error) {
	root, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	var file File
	if err := decode(root, &file); err != nil {
		return nil, err
	}
	if file.APIVersion != APIVersion || file.Kind != Kind {
		at := member(root, "apiVersion")
		if file.APIVersion == APIVersion {
			at = member(root, "kind")
		}
		return nil, errorAt(at, "the configuration must have apiVersion: %s and kind: %s", APIVersion, Kind)
	}

	var policy engine.Policy
	if policy.Modes, err = configureRules(member(root, "rules"), rules, true); err != nil {
		return nil, err
	}
	for i, namespace := range file.Namespaces {
		exception, err := namespacePolicy(resolve(member(root, "namespaces").Content[i]), namespace, rules)
		if err != nil {
			return nil, err
		}
		policy.Namespaces = append(policy.Namespaces, exception)
	}
	if text := file.Overrides.MaxDuration; text != "" {
		if policy.MaxOverride, err = time.ParseDuration(text); err != nil || policy.MaxOverride <= 0 {
			return nil, errorAt(member(member(root, "overrides"), "maxDuration"), "%q is not a duration above zero, such as 8h", text)
		}
	}
	return engine.New(rules, policy)
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("the configuration is empty; it needs at least apiVersion: %s and kind: %s", APIVersion, Kind)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Content[0], "a second YAML document begins here, but the configuration is one document")
		default:
			root = document.Content[0]
		}
	}
}

func namespacePolicy(node *yaml.Node, namespace Namespace, rules []rule.Rule) (policy engine.NamespacePolicy, err error) {
	policy.Names = namespace.Names
	if namespace.Selector != nil {
		if policy.Selector, err = metav1.LabelSelectorAsSelector(namespace.Selector); err != nil {
			return policy, errorAt(member(node, "selector"), "%v", err)
		}
	} else if len(namespace.Names) == 0 {
		return policy, errorAt(node, "this entry matches no namespace; give it names or a selector")
	}
	policy.Modes, err = configureRules(member(node, "rules"), rules, false)
	return policy, err
}

// configureRules reads the modes in a RuleSection and, if asked, fills in the rules' settings.
func configureRules(section *yaml.Node, rules []rule.Rule, withSettings bool) (map[string]engine.Mode, error) {
	modes := map[string]engine.Mode{}
	ids := make([]string, len(rules))
	for i, r := range rules {
		ids[i] = r.Describe().ID
	}
	entries, err := pairs(section)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		i := slices.Index(ids, entry.key.Value)
		if i < 0 {
			return nil, unknown(entry.key, "rule", ids)
		}
		members, err := pairs(entry.value)
		if err != nil {
			return nil, err
		}
		settings := &yaml.Node{Kind: yaml.MappingNode, Line: entry.key.Line}
		valid := []string{"mode"}
		if withSettings {
			valid = append(valid, fieldNames(reflect.TypeOf(rules[i]))...)
		}
		for _, m := range members {
			switch {
			case !slices.Contains(valid, m.key.Value):
				return nil, unknown(m.key, "key", valid)
			case m.key.Value != "mode":
				settings.Content = append(settings.Content, m.key, m.value)
			case !isNull(m.value):
				if modes[ids[i]], err = readMode(m.value, rules[i]); err != nil {
					return nil, err
				}
			}
		}
		if len(settings.Content) > 0 {
			if err := configure(settings, rules[i]); err != nil {
				return nil, err
			}
		}
	}
	return modes, nil
}

// configure fills in a rule's settings, and prepares it here so that an error has a line.
func configure(settings *yaml.Node, r rule.Rule) error {
	if err := decode(settings, r); err != nil {
		return err
	}
	if preparer, ok := r.(rule.Preparer); ok {
		if err := preparer.Prepare(); err != nil {
			return errorAt(settings, "rule %s: %v", r.Describe().ID, err)
		}
	}
	return nil
}

func readMode(node *yaml.Node, r rule.Rule) (engine.Mode, error) {
	valid := (&engine.Entry{Rule: r}).Modes()
	mode := engine.Mode(node.Value)
	// Helm reads an unquoted on or off as a boolean, and writes it out as one.
	if node.ShortTag() == "!!bool" {
		mode = map[string]engine.Mode{"true": engine.On, "false": engine.Off}[node.Value]
	}
	if slices.Contains(valid, mode) {
		return mode, nil
	}
	names := make([]string, len(valid))
	for i, mode := range valid {
		names[i] = string(mode)
	}
	return "", unknown(node, "mode", names)
}
