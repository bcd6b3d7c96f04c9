package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/config"
	"github.com/capz-guard/capz-guard/pkg/guard"
)

// configEdits turn the schema of the configuration file into that of the value. An edit with no replacement deletes.
var configEdits = []struct {
	path        string
	replacement json.RawMessage
}{
	{path: "$schema"},
	{path: "description"},
	{path: "required"},
	{path: "properties.apiVersion"},
	{path: "properties.kind"},
	// A build with rules of its own replaces the registration but not this schema, so an unknown ID
	// may have any settings and any mode here. The templates check both against the registration.
	{"properties.rules.additionalProperties", json.RawMessage(`{"type":"object"}`)},
	{"properties.namespaces.items.properties.rules.additionalProperties.properties.mode", json.RawMessage(`{}`)},
}

// describeConfig gives the value config the schema of the configuration file, and adds configChecks to it.
func describeConfig(values []value) error {
	i := slices.IndexFunc(values, func(v value) bool { return v.name == "config" })
	if i < 0 {
		return errors.New("values.yaml has no such value")
	}
	schema, err := config.Schema(guard.Rules)
	if err != nil {
		return err
	}
	for _, edit := range configEdits {
		if schema, err = replace(schema, strings.Split(edit.path, "."), edit.replacement); err != nil {
			return fmt.Errorf("%s: %w", edit.path, err)
		}
	}
	if err := json.Unmarshal(schema, &values[i].keywords); err != nil {
		return err
	}
	checks, err := json.Marshal(configChecks())
	if err != nil {
		return err
	}
	return json.Unmarshal(checks, &values[i].keywords)
}

// replace changes, or with nil deletes, a keyword that must exist.
func replace(schema json.RawMessage, path []string, replacement json.RawMessage) (json.RawMessage, error) {
	var members keywords
	err := json.Unmarshal(schema, &members)
	switch key := path[0]; {
	case err != nil:
	case members[key] == nil:
		err = fmt.Errorf("there is no %q", key)
	case len(path) > 1:
		members[key], err = replace(members[key], path[1:], replacement)
	case replacement == nil:
		delete(members, key)
	default:
		members[key] = replacement
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(members)
}
