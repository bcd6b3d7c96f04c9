package engine

import (
	"context"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// attempt is one try at judging a request.
type attempt struct {
	state  *State
	change *model.Change
	live   *surroundings
	// removal is the last one that a rule began.
	removal *removal
	// running is the rule whose turn it is.
	running *Entry
}

// surroundings implements rule.Surroundings over one View.
type surroundings struct {
	model.View
	attempt *attempt
	change  *model.Change
	// thorough is set where a removal is judged.
	thorough bool

	located bool
	place   model.Place
	err     error
}

func (a *attempt) cached() *surroundings {
	return &surroundings{View: a.state.View, attempt: a, change: a.change}
}

// fresh returns surroundings that have read nothing yet.
func (a *attempt) fresh(thorough bool) *surroundings {
	s := &surroundings{View: a.state.View, attempt: a, change: a.change, thorough: thorough}
	if a.state.Live != nil {
		s.View = a.state.Live()
	}
	return s
}

func (a *attempt) liveSurroundings() *surroundings {
	if a.live == nil {
		a.live = a.fresh(a.change.Operation == rule.Delete)
	}
	return a.live
}

func (s *surroundings) Place(ctx context.Context) (model.Place, error) {
	if !s.located {
		s.place, s.err = model.Locate(ctx, s.View, s.change, s.thorough)
		s.located = true
	}
	return s.place, s.err
}

func (s *surroundings) Live() rule.Surroundings { return s.attempt.liveSurroundings().of(s.change) }

func (s *surroundings) Cached() model.View { return s.attempt.state.View }

// of returns the surroundings of another change, in the same View.
func (s *surroundings) of(change *model.Change) *surroundings {
	if change == s.change {
		return s
	}
	return &surroundings{View: s.View, attempt: s.attempt, change: change}
}

// knownPhase returns the phase for the record, without a call to the API server.
func (s *surroundings) knownPhase(ctx context.Context) model.Phase {
	if !s.located && s == s.attempt.live {
		s = s.attempt.cached()
	}
	place, err := s.Place(ctx)
	if err != nil {
		return ""
	}
	return place.Phase
}
