// Package registration turns the rules' declarations into the data from which
// the Helm chart renders its webhook configurations and its ClusterRole.
//
// The chart, not this package, composes the webhook entries: which of them exist
// and which fail closed depends on the modes and the custom rules in its values.
package registration

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// File is where the chart reads the data, relative to its directory.
const File = "generated/registration.yaml"

const header = "# Generated from the rules' declarations by `make generate`. DO NOT EDIT.\n"

type data struct {
	// Kinds is keyed by "group/Kind". It covers every known kind, since a custom rule may name any.
	Kinds map[string]servedKind `json:"kinds"`
	Rules []declaration         `json:"rules"`
	// Reads are the rules of the ClusterRole that let the server see other objects.
	Reads []rbacv1.PolicyRule `json:"reads"`
}

type servedKind struct {
	Resource string                            `json:"resource"`
	Versions []string                          `json:"versions"`
	Scope    admissionregistrationv1.ScopeType `json:"scope"`
}

type declaration struct {
	ID    string `json:"id"`
	Route string `json:"route"`
	// Mode is the default.
	Mode engine.Mode `json:"mode"`
	// Fixed marks the rules that guard the override annotation.
	Fixed   bool     `json:"fixed,omitempty"`
	Targets []target `json:"targets"`
}

type target struct {
	Group          string                  `json:"group"`
	Kind           string                  `json:"kind"`
	Resource       string                  `json:"resource,omitempty"`
	Operations     []admissionv1.Operation `json:"operations"`
	Fields         []string                `json:"fields,omitempty"`
	Scale          bool                    `json:"scale,omitempty"`
	ScaleCondition string                  `json:"scaleCondition,omitempty"`
	Condition      string                  `json:"condition,omitempty"`
	FailOpen       bool                    `json:"failOpen,omitempty"`
}

// Generate returns the contents of File for some rules, with their default settings.
func Generate(rules []rule.Rule) ([]byte, error) {
	e, err := engine.New(rules, engine.Policy{})
	if err != nil {
		return nil, err
	}
	out := data{Kinds: map[string]servedKind{}}
	for _, kind := range kinds.Known() {
		out.Kinds[kind.Group+"/"+kind.Kind] = served(kind)
	}
	for _, entry := range e.Rules() {
		out.Rules = append(out.Rules, declare(entry))
	}
	if out.Reads, err = readRules(e.Needs()); err != nil {
		return nil, err
	}
	body, err := yaml.Marshal(out)
	if err != nil {
		return nil, fmt.Errorf("encoding the registration: %w", err)
	}
	return append([]byte(header), body...), nil
}

func served(kind schema.GroupKind) servedKind {
	api := kinds.APIOf(kind)
	out := servedKind{Resource: api.Resource, Versions: api.Versions, Scope: admissionregistrationv1.NamespacedScope}
	if api.ClusterScoped {
		out.Scope = admissionregistrationv1.ClusterScope
	}
	return out
}

func declare(entry *engine.Entry) declaration {
	out := declaration{ID: entry.ID, Route: "validate", Mode: entry.Mode, Fixed: entry.Fixed(), Targets: []target{}}
	if entry.Mutates() {
		out.Route = "mutate"
	}
	for _, t := range entry.Targets {
		out.Targets = append(out.Targets, target{
			Group: t.Kind.Group, Kind: t.Kind.Kind, Resource: t.Resource, Operations: t.Operations,
			Fields: slices.Sorted(slices.Values(t.Fields)), Condition: t.Condition, FailOpen: t.FailOpen,
			Scale: t.Scale, ScaleCondition: t.ScaleCondition,
		})
	}
	// A rule may build its targets from a map.
	slices.SortStableFunc(out.Targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	return out
}
