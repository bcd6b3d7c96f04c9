package rule

import (
	"context"
	"time"

	"github.com/capz-guard/capz-guard/pkg/model"
)

// Request is a change and its surroundings. Neither may be kept once the rule returns.
type Request struct {
	model.Change
	Surroundings
}

// Surroundings is what a rule can learn beyond the change itself. Only the engine
// implements it, and later releases may add methods.
type Surroundings interface {
	// View reads from a cache at first. Before it denies anything, the engine runs
	// the rule again with a View that asks the API server; a DELETE starts there.
	model.View
	// Place returns the object's cluster and phase. They are worked out once.
	Place(ctx context.Context) (model.Place, error)
	// Live returns the same surroundings read from the API server, for the rare
	// decision that must not rest on a cache although it denies nothing.
	Live() Surroundings
	// Cached returns a View that asks nothing of the API server. It shows where to
	// look first when there are many objects and one, confirmed live, would do.
	Cached() model.View
	// BeginRemoval starts judging a change that takes pools away from a cluster.
	BeginRemoval(ctx context.Context, cluster string) (Removal, error)
}

// Removal makes concurrent removals from one cluster safe. Its Surroundings are
// read live, and only after the cluster's list of pending removals.
type Removal interface {
	Surroundings
	// Pending returns how much longer an admitted write may still take away what
	// the token stands for, or 0 if there is no such write.
	Pending(token string) time.Duration
	// Busy returns how much longer the list is unreadable, or 0. While it is, every
	// token is pending and none can be reserved.
	Busy() time.Duration
	// Reserve adds the change to the list if it is admitted. Should the list change
	// first, the engine judges the request again.
	Reserve(tokens ...string)
}
