package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Failure is a rule that could not finish. It is no verdict: the request should be retried.
type Failure struct { //nolint:errname // It is also listed in verdicts that are no errors.
	Rule string
	Err  error
}

func (f *Failure) Error() string { return fmt.Sprintf("rule %s could not finish: %v", f.Rule, f.Err) }

// Unwrap returns the cause.
func (f *Failure) Unwrap() error { return f.Err }

// Panic is the cause of a Failure when the rule panicked.
type Panic struct { //nolint:errname // It is named to match Failure.
	Message string
	Stack   string
}

func (p *Panic) Error() string { return "it panicked: " + p.Message }

// guard calls a rule, and turns a panic into an error.
func guard[T any](ctx context.Context, call func(context.Context, *rule.Request) (T, error), req *rule.Request) (result T, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = &Panic{Message: fmt.Sprint(recovered), Stack: string(debug.Stack())}
		}
	}()
	return call(ctx, req)
}

// failedRule is a Failure, with what is needed to decide whether it holds the request up.
type failedRule struct {
	ruleRun
	failure *Failure
	// softened means that a denial of the request is known to become a warning, as in a move.
	softened bool
}

func (r ruleRun) failed(err error) failedRule {
	return failedRule{ruleRun: r, failure: &Failure{Rule: r.ID, Err: err}}
}

// blocks decides what the failure of a validator, a mutator or a reservation means:
// that the request must be retried, or that it goes on without the rule.
func (ev *evaluation) blocks(ctx context.Context, f failedRule) bool {
	switch {
	case f.mode != Deny && f.mode != On:
		return false // The rule could at most have warned.
	case f.softened && !f.Fixed():
		return false // Its denial would have been softened to a warning.
	case onlyDropsFinalizers(&ev.change):
		return false // Nothing may keep an object from going.
	case f.failOpen:
		// A failed live read must not admit what the cache shows to be harmful.
		return !f.Mutates() && ev.cacheDenies(ctx, f.ID)
	}
	return true
}

// cacheDenies reports whether a rule denies the change when it reads only the cache.
func (ev *evaluation) cacheDenies(ctx context.Context, ruleID string) bool {
	results := ev.cacheResults
	if ev.change.Operation == rule.Delete {
		cacheOnly := &evaluation{engine: ev.engine, state: &State{View: ev.state.View, Now: ev.state.Now}, change: ev.change}
		results = cacheOnly.runValidators(ctx, cacheOnly.cached()).Results
	}
	return slices.ContainsFunc(results, func(r Result) bool { return r.Rule == ruleID && r.denied() })
}

// conclude returns the verdict, or the first failure that blocks it. A denial needs no retry, so it outranks any failure.
func (ev *evaluation) conclude(ctx context.Context, found outcome) (Verdict, error) {
	for _, f := range found.failed {
		if !found.Denied() && ev.blocks(ctx, f) {
			return Verdict{}, f.failure
		}
		found.Skipped = append(found.Skipped, f.failure)
	}
	return found.Verdict, nil
}
