package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Ledger keeps, for each cluster, the removals that were admitted but may not have landed.
type Ledger interface {
	Read(ctx context.Context, namespace, cluster string) (Page, error)
}

// Page is one cluster's list, as it stood when read.
type Page interface {
	// Reservations returns the entries that have not expired.
	Reservations() []Reservation
	// BusyUntil is when contents that cannot be understood expire. It is zero if they can be.
	BusyUntil() time.Time
	// Write replaces the list with kept and added, to which it gives an expiry.
	// It returns ErrConflict if the list has changed since it was read.
	Write(ctx context.Context, kept []Reservation, added Reservation) error
}

// ErrConflict means that another removal was recorded first.
var ErrConflict = errors.New("other removals from this cluster kept coming first")

// Reservation is an admitted write. It can land only on the version of the object that it was shown.
type Reservation struct {
	Object          object.Ref
	UID             string
	ResourceVersion string
	// Tokens stand for what the write takes away.
	Tokens  []string
	Expires time.Time
}

func (r *Reservation) restsOn(o *object.Object) bool {
	return o.Get("metadata.uid").Is(r.UID) && o.Get("metadata.resourceVersion").Is(r.ResourceVersion)
}

// removal implements rule.Removal.
type removal struct {
	*surroundings
	rule    *Entry
	cluster string
	page    Page
	pending []Reservation
	tokens  []string
}

func (s *surroundings) BeginRemoval(ctx context.Context, cluster string) (rule.Removal, error) {
	a := s.attempt
	if a.removal != nil && a.removal.cluster == cluster {
		return a.removal, nil
	}
	r := &removal{rule: a.running, cluster: cluster}
	if a.state.Ledger != nil && cluster != "" {
		var err error
		if r.page, err = a.state.Ledger.Read(ctx, a.change.Subject().Namespace, cluster); err != nil {
			return nil, err
		}
	}
	// Only now may anything be read: a write admitted before this point is on the
	// page, and one admitted after it makes our own entry conflict.
	r.surroundings = a.fresh(true)
	if r.page != nil {
		for _, reservation := range r.page.Reservations() {
			// The view reads each object once, so the version that voids an entry
			// here is the very one by which the rule will judge that object.
			current, err := r.Get(ctx, reservation.Object)
			if err != nil {
				return nil, err
			}
			if reservation.restsOn(current) {
				r.pending = append(r.pending, reservation)
			}
		}
	}
	a.removal = r
	return r, nil
}

func (r *removal) Busy() time.Duration {
	if r.page == nil || r.page.BusyUntil().IsZero() {
		return 0
	}
	return r.until(r.page.BusyUntil())
}

func (r *removal) Pending(token string) time.Duration {
	wait := r.Busy()
	for _, reservation := range r.pending {
		// Of two writes on one version of one object, only one can land.
		if slices.Contains(reservation.Tokens, token) && !reservation.restsOn(r.attempt.change.Old) {
			wait = max(wait, r.until(reservation.Expires))
		}
	}
	return wait
}

// until rounds up to whole seconds, and is never 0: the ledger decides what has expired.
func (r *removal) until(t time.Time) time.Duration {
	return max(t.Sub(r.attempt.state.now()), 0).Truncate(time.Second) + time.Second
}

func (r *removal) Reserve(tokens ...string) { r.tokens = append(r.tokens, tokens...) }

// commit records what was reserved. An earlier entry for the same version of the
// object, as from the API server's own retry, is merged into the new one.
func (r *removal) commit(ctx context.Context) error {
	change := r.attempt.change
	if r.page == nil || len(r.tokens) == 0 || change.DryRun || change.Old == nil {
		return nil
	}
	if r.Busy() > 0 {
		return errors.New("the cluster's list of pending removals is unreadable")
	}
	added := Reservation{
		Object:          change.Old.Ref,
		UID:             change.Old.Get("metadata.uid").Text(),
		ResourceVersion: change.Old.Get("metadata.resourceVersion").Text(),
		Tokens:          r.tokens,
	}
	if added.UID == "" || added.ResourceVersion == "" {
		// No API server sent this, so no write will follow, and its entry would spoil the list.
		return nil
	}
	var kept []Reservation
	for _, reservation := range r.pending {
		if reservation.restsOn(change.Old) {
			added.Tokens = append(added.Tokens, reservation.Tokens...)
		} else {
			kept = append(kept, reservation)
		}
	}
	slices.Sort(added.Tokens)
	added.Tokens = slices.Compact(added.Tokens)
	return r.page.Write(ctx, kept, added)
}
