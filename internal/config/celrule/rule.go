// Package celrule makes validators from the CEL expressions in the configuration.
package celrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/config/kindname"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Spec is one entry of customRules.
type Spec struct {
	ID         string                  `json:"id" doc:"The rule's ID: lower-case letters, digits and hyphens."`
	Match      []Match                 `json:"match" doc:"The kinds that the rule judges."`
	Operations []admissionv1.Operation `json:"operations" enum:"CREATE,UPDATE,DELETE" doc:"The operations that it judges. The default is CREATE and UPDATE."`
	Fields     []string                `json:"fields" doc:"An update is judged if it changes one of these paths. The default is spec and metadata.labels."`
	Expression string                  `json:"expression" doc:"CEL over object, oldObject, cluster and phase. True means that the change is fine."`
	Severity   rule.Severity           `json:"severity" enum:"deny,warn" doc:"What false leads to. The default is deny."`
	Path       string                  `json:"path" doc:"The field that a finding names, and whose value it shows."`
	Message    string                  `json:"message" doc:"What is wrong, and why."`
	Remedy     string                  `json:"remedy" doc:"What to do instead."`
}

// The operations and fields of a Spec that gives none.
var (
	DefaultOperations = rule.On(rule.Create, rule.Update)
	DefaultFields     = []string{"spec", "metadata.labels"}
)

// Match names a kind.
type Match struct {
	Group    string `json:"group" doc:"The API group."`
	Kind     string `json:"kind" doc:"The kind."`
	Resource string `json:"resource" doc:"The plural name, if it is irregular."`
}

// Error is a fault in one key of a Spec.
type Error struct {
	Key string
	Err error
}

func (e *Error) Error() string { return e.Key + ": " + e.Err.Error() }

type validator struct {
	spec    Spec
	program *program
}

// New checks a Spec and compiles its expression. An error is an *Error.
func New(spec Spec) (rule.Validator, error) {
	spec.Severity = cmp.Or(spec.Severity, rule.Deny)
	if len(spec.Operations) == 0 {
		spec.Operations = DefaultOperations
	}
	if len(spec.Fields) == 0 {
		spec.Fields = DefaultFields
	}
	if key, err := spec.check(); err != nil {
		return nil, &Error{key, err}
	}
	compiled, err := compile(spec.Expression)
	if err != nil {
		return nil, &Error{"expression", err}
	}
	return &validator{spec: spec, program: compiled}, nil
}

func (s *Spec) check() (key string, err error) {
	missing := errors.New("it is required")
	switch {
	case s.ID == "":
		return "id", missing
	case len(s.Match) == 0:
		return "match", missing
	case slices.ContainsFunc(s.Match, func(m Match) bool { return m.Kind == "" }):
		return "match", errors.New("each entry needs a kind")
	case s.Expression == "":
		return "expression", missing
	case s.Message == "":
		return "message", missing
	}
	for _, match := range s.Match {
		if err := kindname.CheckTarget(match.groupKind(), match.Resource); err != nil {
			return "match", err
		}
	}
	for _, path := range s.Fields {
		if err := object.CheckPath(path); err != nil {
			return "fields", err
		}
	}
	if s.Path != "" {
		return "path", object.CheckPath(s.Path)
	}
	return "", nil
}

func (m Match) groupKind() schema.GroupKind { return schema.GroupKind{Group: m.Group, Kind: m.Kind} }

func (v *validator) Describe() rule.Info {
	info := rule.Info{
		ID:          v.spec.ID,
		Summary:     "Custom rule: " + v.spec.Message,
		Description: fmt.Sprintf("A change must satisfy:\n\n```\n%s\n```", v.spec.Expression),
		Inspects:    map[schema.GroupKind][]string{},
	}
	for _, match := range v.spec.Match {
		info.Inspects[match.groupKind()] = v.program.fields
		info.Targets = append(info.Targets, rule.Target{
			Kind: match.groupKind(), Resource: match.Resource,
			Operations: v.spec.Operations, Fields: v.spec.Fields, FailOpen: v.spec.Severity == rule.Warn,
		})
	}
	return info
}

func (v *validator) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	finding := rule.Finding{Severity: v.spec.Severity, Path: cmp.Or(v.spec.Path, "spec"), Problem: v.spec.Message, Remedy: v.spec.Remedy}
	var fault *evalError
	switch ok, err := v.program.eval(ctx, req); {
	case errors.As(err, &fault):
		// The expression would fail on a retry too, so its failure is a finding and not an error.
		// Like any finding, it is tolerated if the old object had it.
		finding.Problem += " (the rule's expression failed: " + object.Quote(fault.Error()) + ")"
	case err != nil || ok:
		return nil, err
	case v.spec.Path != "":
		finding.Problem += " (it is " + req.Subject().Get(v.spec.Path).String() + ")"
	}
	return rule.Findings{finding}, nil
}
