package topologyedit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/capz-guard/capz-guard/internal/capi/gotemplate"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// maxWorkers bounds the cores that one edit takes from other requests.
const maxWorkers = 4

// screening is the outcome for one Cluster.
type screening struct {
	findings []finding
	// unjudged is why some or all of the Cluster was not judged.
	unjudged error
}

// screenAll screens Clusters side by side, for as long as ctx lasts.
func (e *edit) screenAll(ctx context.Context, clusters []model.Cluster) ([]screening, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	outcomes, failures := make([]screening, len(clusters)), make([]error, min(maxWorkers, runtime.GOMAXPROCS(0), len(clusters)))
	var next atomic.Int64
	var workers sync.WaitGroup
	for worker := range failures {
		workers.Go(func() {
			defer func() {
				if recovered := recover(); recovered != nil {
					failures[worker] = &engine.Panic{Message: fmt.Sprint(recovered), Stack: string(debug.Stack())}
				}
				if failures[worker] != nil {
					stop(failures[worker])
				}
			}()
			own := e.withExpanders()
			for i := int(next.Add(1)) - 1; i < len(clusters) && failures[worker] == nil; i = int(next.Add(1)) - 1 {
				outcomes[i], failures[worker] = own.screenUnlessStopped(ctx, stop, clusters[i])
			}
		})
	}
	workers.Wait()
	return outcomes, errors.Join(failures...)
}

var errOutOfTime = errors.New("the time for this request ran out")

func (e *edit) screenUnlessStopped(ctx context.Context, stop context.CancelCauseFunc, cluster model.Cluster) (s screening, failure error) {
	if s.unjudged = ctx.Err(); s.unjudged == nil {
		s.findings, s.unjudged = e.screen(ctx, cluster)
	}
	switch _, unknown := errors.AsType[*topology.UnknownError](s.unjudged); {
	case errors.Is(s.unjudged, gotemplate.ErrLimit):
		// The other Clusters would most likely spend as long on the same template.
		stop(s.unjudged)
	case s.unjudged != nil && ctx.Err() != nil:
		s.unjudged = context.Cause(ctx)
	case !unknown:
		failure = s.unjudged
	}
	return s, failure
}

// serial lets the workers share a live view, which is not safe for concurrent use.
type serial struct {
	mu   sync.Mutex
	view model.View
}

func (s *serial) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view.Get(ctx, ref)
}

func (s *serial) Find(ctx context.Context, query model.Query) ([]*object.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view.Find(ctx, query)
}
