package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Mode says what becomes of a rule's work.
type Mode string

// The modes. A validator is in Deny, Warn, Audit or Off; a mutator is On or Off.
const (
	Deny  Mode = "deny"
	Warn  Mode = "warn"
	Audit Mode = "audit"
	On    Mode = "on"
	Off   Mode = "off"
)

// Modes lists the modes that the rule can be in, strongest first.
func (e *Entry) Modes() []Mode {
	if e.Mutates() {
		return []Mode{On, Off}
	}
	return []Mode{Deny, Warn, Audit, Off}
}

// Policy is the operator's choice of modes. The zero Policy leaves every rule at its default.
type Policy struct {
	// Modes is keyed by rule ID.
	Modes map[string]Mode
	// Namespaces are exceptions to Modes. For each rule, the first that matches and names it wins.
	Namespaces []NamespacePolicy
	// MaxOverride is how far away an override's expiry may be. The default is a day.
	MaxOverride time.Duration
}

// NamespacePolicy sets modes in the namespaces that have one of the names or match the selector.
type NamespacePolicy struct {
	Names    []string
	Selector labels.Selector
	Modes    map[string]Mode
}

func (p *Policy) baseMode(entry *Entry) Mode {
	if mode, ok := p.Modes[entry.ID]; ok {
		return mode
	}
	if entry.Off {
		return Off
	}
	return entry.Modes()[0]
}

func (p *Policy) check(rules []*Entry) error {
	all := []map[string]Mode{p.Modes}
	for _, namespace := range p.Namespaces {
		all = append(all, namespace.Modes)
	}
	for _, modes := range all {
		for id, mode := range modes {
			i := slices.IndexFunc(rules, func(entry *Entry) bool { return entry.ID == id })
			if i < 0 {
				return fmt.Errorf("there is no rule %s", object.Quote(id))
			}
			if !slices.Contains(rules[i].Modes(), mode) {
				return fmt.Errorf("rule %s has no mode %s; it has %v", id, object.Quote(string(mode)), rules[i].Modes())
			}
		}
	}
	return nil
}

// mode returns a rule's mode in the object's namespace. A Namespace object takes its own modes.
func (p *Policy) mode(ctx context.Context, entry *Entry, view model.View, subject *object.Object) (Mode, error) {
	name := subject.Namespace
	if subject.Kind == kinds.Namespace {
		name = subject.Name
	}
	for _, policy := range p.Namespaces {
		mode, ok := policy.Modes[entry.ID]
		if !ok || name == "" {
			continue
		}
		if slices.Contains(policy.Names, name) {
			return mode, nil
		}
		if policy.Selector == nil {
			continue
		}
		namespace, err := view.Get(ctx, object.Ref{Kind: kinds.Namespace, Name: name})
		if err != nil {
			return p.strictest(entry), err
		}
		set := labels.Set{"kubernetes.io/metadata.name": name}
		for key, value := range namespace.Get("metadata.labels").Fields() {
			set[key] = value.Text()
		}
		if policy.Selector.Matches(set) {
			return mode, nil
		}
	}
	return entry.Mode, nil
}

// strictest returns the strongest mode that a rule has anywhere. It stands in when
// a namespace cannot be read, so that a failed read never relaxes a rule.
func (p *Policy) strictest(entry *Entry) Mode {
	for _, mode := range entry.Modes() {
		if mode == entry.Mode || slices.ContainsFunc(p.Namespaces, func(n NamespacePolicy) bool { return n.Modes[entry.ID] == mode }) {
			return mode
		}
	}
	return entry.Mode
}
