package engine

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const (
	overrideID     = "override"
	overrideDropID = "override-drop"
	overrideShape  = `{"rule":"RULE-ID","reason":"WHY","expires":"2030-01-02T15:04:05Z"}`
)

// Fixed reports whether the rule is part of the engine, and so has no modes to choose from.
func (e *Entry) Fixed() bool { return e.ID == overrideID || e.ID == overrideDropID }

// overrideRules guards the annotation on every namespaced kind that a validator judges.
func overrideRules(e *Engine) []rule.Rule {
	var guarded []rule.Target
	for _, entry := range e.rules {
		for _, target := range entry.Targets {
			seen := slices.ContainsFunc(guarded, func(t rule.Target) bool { return t.Kind == target.Kind })
			if !seen && !entry.Mutates() && !kinds.APIOf(target.Kind).ClusterScoped {
				guarded = append(guarded, rule.Target{
					Kind:      target.Kind,
					Resource:  target.Resource,
					Fields:    []string{overridePath},
					Condition: "has(object.metadata.annotations) && '" + OverrideAnnotation + "' in object.metadata.annotations",
				})
			}
		}
	}
	on := func(failOpen bool, operations ...admissionv1.Operation) []rule.Target {
		targets := slices.Clone(guarded)
		for i := range targets {
			targets[i].Operations, targets[i].FailOpen = operations, failOpen
		}
		return targets
	}
	return []rule.Rule{
		&overrideCheck{engine: e, state: &State{}, targets: on(false, rule.Create, rule.Update)},
		// The drop can fail open, since an override that it misses is still checked.
		&overrideDrop{targets: on(true, rule.Create)},
	}
}

type overrideCheck struct {
	engine *Engine
	// state supplies the clock and the permission check of one request.
	state   *State
	targets []rule.Target
}

func (o *overrideCheck) Describe() rule.Info {
	return rule.Info{
		ID:      overrideID,
		Summary: "Checks the form of an override, and the permission of whoever sets it.",
		Description: "The annotation `" + OverrideAnnotation + "` lifts one rule's denials of one object until it expires. " +
			"Adding or changing it is refused if it is malformed, names no validator, expires too far ahead, or comes from " +
			"someone who may not `use` the resource `overrides` of the API group `capz-guard` in that namespace. " +
			"Removing it needs no permission. This rule is always on.",
		Targets: o.targets,
	}
}

func (o *overrideCheck) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	annotation := req.Object.Annotation(OverrideAnnotation)
	if !annotation.Exists() || !req.Changed(overridePath) {
		return nil, nil
	}
	one := func(finding rule.Finding) (rule.Findings, error) { return rule.Findings{finding}, nil }
	parsed, err := parseOverride(annotation)
	if err != nil {
		return one(rule.Denyf(overridePath, "%v", err).Fix("write it as %s", overrideShape))
	}
	left, limit := parsed.Expires.Sub(o.state.now()), o.engine.policy.maxOverride()
	switch entry := o.engine.Rule(parsed.Rule); {
	case left <= 0:
		return one(rule.Warnf(overridePath, "it has expired and has no effect").Fix("remove it"))
	case entry == nil || entry.Mutates() || entry.Fixed():
		return one(rule.Denyf(overridePath, "%s is not a rule that can be overridden", object.Quote(parsed.Rule)).
			Fix("name one of %s", strings.Join(o.validatorIDs(), ", ")))
	case left > limit:
		return one(rule.Denyf(overridePath, "it expires more than %s from now", limit).Fix("choose an earlier expiry"))
	case o.state.Authorize == nil:
		return nil, nil
	}
	if allowed, err := o.state.Authorize(ctx, req.UserInfo, req.Object.Namespace, parsed.Rule); err != nil || allowed {
		return nil, err
	}
	return one(rule.Denyf(overridePath, "user %s may not override %s in this namespace", req.UserInfo.Field("username"), parsed.Rule).
		Fix("ask for the verb use on the resource overrides in the API group capz-guard"))
}

func (o *overrideCheck) validatorIDs() []string {
	var ids []string
	for _, entry := range o.engine.rules {
		if !entry.Mutates() && !entry.Fixed() {
			ids = append(ids, entry.ID)
		}
	}
	return ids
}

type overrideDrop struct {
	targets []rule.Target
}

func (o *overrideDrop) Describe() rule.Info {
	return rule.Info{
		ID:      overrideDropID,
		Summary: "Drops the override of an object that arrives by a move or a restore.",
		Description: "Whoever runs a move or a restore need not be allowed to set overrides, and must not be stopped by one. " +
			"So an Arriving object loses its `" + OverrideAnnotation + "` annotation. This rule is always on.",
		Targets: o.targets,
	}
}

func (o *overrideDrop) Mutate(ctx context.Context, req *rule.Request) ([]object.Edit, error) {
	if !req.Object.Annotation(OverrideAnnotation).Exists() {
		return nil, nil
	}
	place, err := req.Live().Place(ctx)
	if err != nil || place.Phase != model.Arriving {
		return nil, err
	}
	return []object.Edit{{Path: overridePath}}, nil
}
