package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// maxAttempts bounds the tries at recording a removal while others get in first.
const maxAttempts = 32

// Validate judges a change. An error is a *Failure: it is no verdict, and the
// request should be retried.
func (e *Engine) Validate(ctx context.Context, state *State, change model.Change) (Verdict, error) {
	if len(e.validators[change.Kind()]) == 0 || onlyDropsFinalizers(&change) {
		return Verdict{}, nil
	}
	for try := 1; ; try++ {
		a := &attempt{state: state, change: &change}
		verdict, err := e.attempt(ctx, a)
		if err != nil || verdict.Denied() || a.removal == nil {
			return verdict, err
		}
		if err = a.removal.commit(ctx); err == nil {
			return verdict, nil
		}
		if errors.Is(err, ErrConflict) && try < maxAttempts && backOff(ctx, try) {
			continue
		}
		failure := &Failure{Rule: a.removal.rule.ID, Err: err}
		if mode, _ := e.policy.mode(ctx, a.removal.rule, state.View, change.Subject()); mode == Deny {
			return Verdict{}, failure
		}
		verdict.Skipped = append(verdict.Skipped, failure)
		return verdict, nil
	}
}

// backOff waits a random, growing time, and reports whether ctx is still live.
func backOff(ctx context.Context, try int) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(rand.N(time.Duration(try) * 5 * time.Millisecond)): //nolint:gosec // Jitter needs no secrecy.
		return true
	}
}

// attempt judges from the cache, and again from the API server if that would deny.
func (e *Engine) attempt(ctx context.Context, a *attempt) (Verdict, error) {
	if a.change.Operation == rule.Delete {
		return e.attemptDelete(ctx, a)
	}
	verdict, err := e.pass(ctx, a.cached(), false)
	if err != nil || !verdict.Denied() || a.state.Live == nil {
		return verdict, err
	}
	return e.pass(ctx, a.liveSurroundings(), true)
}

// attemptDelete judges from the API server alone. A rule that could not read it
// fails open only if the cache, too, shows nothing to protect.
func (e *Engine) attemptDelete(ctx context.Context, a *attempt) (Verdict, error) {
	verdict, err := e.pass(ctx, a.liveSurroundings(), false)
	if err != nil || verdict.Denied() || len(verdict.Skipped) == 0 {
		return verdict, err
	}
	offline := &attempt{state: &State{View: a.state.View, Now: a.state.Now}, change: a.change}
	suspected, _ := e.pass(ctx, offline.cached(), false)
	for _, failure := range verdict.Skipped {
		if slices.ContainsFunc(suspected.Results, func(r Result) bool { return r.Rule == failure.Rule && r.Action == Denied }) {
			return Verdict{}, failure
		}
	}
	return verdict, nil
}

// pass runs every validator that wants the change.
func (e *Engine) pass(ctx context.Context, s *surroundings, confirming bool) (Verdict, error) {
	req := &rule.Request{Change: *s.change, Surroundings: s}
	var verdict Verdict
	var fatal *Failure
	var scaleErr error
	if req.Subresource == scaleSubresource {
		var exists bool
		if exists, scaleErr = expandScale(ctx, req); exists {
			// The phase, too, is that of the whole MachinePool.
			*s.change = req.Change
		} else if scaleErr == nil {
			return Verdict{}, nil
		}
	}

	matcher := newMatcher(&req.Change)
	for _, b := range e.validators[req.Kind()] {
		wanted, failOpen := matcher.match(b)
		if !wanted {
			continue
		}
		s.attempt.running = b.Entry
		mode, err := e.policy.mode(ctx, b.Entry, s, req.Subject())
		if err == nil && mode != Off {
			err = scaleErr
		}
		if err == nil && mode != Off {
			var results []Result
			results, err = e.run(ctx, b.Entry, mode, req, s)
			verdict.Results = append(verdict.Results, results...)
		}
		if err == nil {
			continue
		}
		failure := &Failure{Rule: b.ID, Err: err}
		if mode != Deny || (failOpen && !confirming) || s.arriving(b.Entry) {
			verdict.Skipped = append(verdict.Skipped, failure)
		} else if fatal == nil {
			fatal = failure
		}
	}
	if fatal != nil && !verdict.Denied() {
		return Verdict{}, fatal
	} else if fatal != nil {
		verdict.Skipped = append(verdict.Skipped, fatal)
	}
	verdict.Phase = s.knownPhase(ctx)
	return verdict, nil
}

// run calls one validator and decides what becomes of its findings.
func (e *Engine) run(ctx context.Context, entry *Entry, mode Mode, req *rule.Request, s *surroundings) ([]Result, error) {
	findings, ruleErr := newFindings(ctx, entry.Rule.(rule.Validator), req, s)
	if ruleErr == nil && len(findings) == 0 {
		return nil, nil
	}
	results := make([]Result, len(findings))
	for i, finding := range findings {
		results[i] = Result{Finding: finding, Rule: entry.ID, Action: action(finding.Severity, mode)}
	}
	if entry.ID == overrideID {
		// An override that got in unchecked in any phase could be used in a later one.
		return results, ruleErr
	}

	// A removal was judged live, and a stale cache must not excuse it.
	if r := s.attempt.removal; r != nil && r.rule == entry {
		s = r.surroundings
	}
	place, yields, err := s.yields(ctx, entry)
	if yields && (&Verdict{Results: results}).Denied() {
		// Nor any other denial, unless the API server cannot be asked: a teardown must finish.
		if current, still, err := s.attempt.liveSurroundings().of(s.change).yields(ctx, entry); err == nil {
			place, yields = current, still
		}
	}
	if err != nil || yields {
		return nil, err
	}
	if ruleErr != nil {
		return nil, ruleErr
	}
	if place.Phase == model.Arriving {
		return soften(results), nil
	}
	e.applyOverride(results, req.Subject(), s.attempt.state.now())
	return results, nil
}

// yields reports whether a rule gives way, because the object or its Namespace is on its way out.
func (s *surroundings) yields(ctx context.Context, entry *Entry) (model.Place, bool, error) {
	place, err := s.Place(ctx)
	name := s.change.Subject().Namespace
	if err != nil || place.Phase.Leaving() || entry.HoldsInTerminatingNamespace || name == "" {
		return place, err == nil && place.Phase.Leaving(), err
	}
	namespace, err := s.Get(ctx, object.Ref{Kind: kinds.Namespace, Name: name})
	return place, namespace.Terminating(), err
}

// arriving reports whether the object is known to be Arriving, so that the rule
// could at most have warned, and its failure need not hold up a move.
func (s *surroundings) arriving(entry *Entry) bool {
	return entry.ID != overrideID && s.located && s.err == nil && s.place.Phase == model.Arriving
}

// soften turns denials into warnings, for an object that has already run elsewhere.
func soften(results []Result) []Result {
	for i := range results {
		result := &results[i]
		result.Severity = rule.Warn
		if result.Action == Denied {
			result.Action = Warned
		}
	}
	return results
}

// newFindings returns a rule's findings, less those that the old object had too.
func newFindings(ctx context.Context, validator rule.Validator, req *rule.Request, s *surroundings) (rule.Findings, error) {
	findings, err := guard(ctx, validator.Validate, req)
	if err != nil || len(findings) == 0 || req.Operation != rule.Update {
		return findings, err
	}
	unchanged := *req
	unchanged.Object = req.Old
	unchanged.Surroundings = s.of(&unchanged.Change)
	old, err := guard(ctx, validator.Validate, &unchanged)
	if err != nil {
		return nil, err
	}
	had := map[identity]int{}
	for _, finding := range old {
		had[identify(finding)]++
	}
	return slices.DeleteFunc(findings, func(finding rule.Finding) bool {
		id := identify(finding)
		had[id]--
		return had[id] >= 0
	}), nil
}

// onlyDropsFinalizers reports whether an update removes finalizers and does nothing else.
func onlyDropsFinalizers(change *model.Change) bool {
	if change.Operation != rule.Update || !change.Changed("metadata.finalizers") {
		return false
	}
	var had []string
	for _, finalizer := range change.Old.Get("metadata.finalizers").Items() {
		had = append(had, finalizer.Text())
	}
	for _, finalizer := range change.Object.Get("metadata.finalizers").Items() {
		if !slices.Contains(had, finalizer.Text()) {
			return false
		}
	}
	return !slices.ContainsFunc([]string{"spec", "data", "metadata.labels", "metadata.annotations", "metadata.ownerReferences"}, change.Changed)
}
