package engine

import (
	"context"
	"errors"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Mutation is the outcome of the mutators.
type Mutation struct {
	// Object is the object after Patch.
	Object *object.Object
	Patch  []object.Operation
	// Rules lists the mutators that changed something.
	Rules []string
	// Skipped lists the rules that failed without holding up the request.
	Skipped []*Failure
}

// Mutate runs the mutators in order, each on the last one's output. An error is a *Failure.
func (e *Engine) Mutate(ctx context.Context, state *State, change model.Change) (Mutation, error) {
	mutation := Mutation{Object: change.Object}
	bindings := e.mutators[change.Kind()]
	if len(bindings) == 0 || change.Object == nil {
		return mutation, nil
	}
	ev := &evaluation{engine: e, state: state, change: change}
	req := &rule.Request{Change: change, Surroundings: ev.cached()}
	matcher := newMatcher(&req.Change)
	for _, b := range bindings {
		wanted, failOpen := matcher.match(b)
		if !wanted {
			continue
		}
		ev.running = ruleRun{Entry: b.Entry, mode: On, failOpen: failOpen}
		mutated, patch, err := e.runMutator(ctx, b.Entry, req)
		switch {
		case err != nil:
			f := ev.running.failed(err)
			if ev.blocks(ctx, f) {
				return Mutation{}, f.failure
			}
			mutation.Skipped = append(mutation.Skipped, f.failure)
		case len(patch) > 0:
			req.Object, mutation.Object = mutated, mutated
			matcher = newMatcher(&req.Change)
			mutation.Patch = append(mutation.Patch, patch...)
			mutation.Rules = append(mutation.Rules, b.ID)
		}
	}
	return mutation, nil
}

func (e *Engine) runMutator(ctx context.Context, entry *Entry, req *rule.Request) (*object.Object, []object.Operation, error) {
	if mode, err := e.policy.mode(ctx, entry, req, req.Object); err != nil || mode == Off {
		return nil, nil, err
	}
	edits, err := guard(ctx, entry.Rule.(rule.Mutator).Mutate, req)
	if err != nil || len(edits) == 0 {
		return nil, nil, err
	}
	mutated, patch, err := req.Object.Apply(edits...)
	if errors.Is(err, object.ErrNoFields) {
		// The object is mistyped. A retry would not help, and its schema's error will say more.
		return nil, nil, nil
	}
	return mutated, patch, err
}
