package availability

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
)

const (
	writers = 6
	// writesPerRound is how many stored writes come between two pairs of removals.
	writesPerRound = 10
)

// traffic is requests that all fail closed, sent without pause and never retried.
// Besides writes that are stored, there are two removals that need live reads: a
// dry run that must be admitted, and a delete that must be denied.
type traffic struct {
	writes, dryRuns, denials atomic.Int64
	// stop waits for the requests under way. It may be called again.
	stop func()

	mu     sync.Mutex
	failed []error
}

func startTraffic(t *testing.T) *traffic {
	t.Helper()
	spare := sparePool(t)
	var clusters []samples.Objects
	for range writers {
		clusters = append(clusters, provision(t, samples.AKS))
	}

	var group sync.WaitGroup
	var stopped atomic.Bool
	tr := &traffic{stop: func() {
		stopped.Store(true)
		group.Wait()
	}}
	t.Cleanup(tr.stop)
	ctx := context.WithoutCancel(t.Context())
	for _, cluster := range clusters {
		group.Go(func() {
			for round := 0; !stopped.Load(); round++ {
				tr.sendRound(ctx, round, cluster, spare)
			}
		})
	}
	return tr
}

func (tr *traffic) sendRound(ctx context.Context, round int, cluster samples.Objects, spare *unstructured.Unstructured) {
	for i := range writesPerRound {
		tr.count(&tr.writes, patch(ctx, cluster.Find(classicPool, userPool), fmt.Sprintf("{spec: {nodeLabels: {write: w%d-%d}}}", round, i)))
	}
	tr.count(&tr.dryRuns, admin.Delete(ctx, spare.DeepCopy(), client.DryRunAll))
	tr.count(&tr.denials, refused(admin.Delete(ctx, cluster.Find(classicPool, systemPool)), "denied the request: [system-pool]"))
}

func (tr *traffic) count(sent *atomic.Int64, err error) {
	sent.Add(1)
	if err != nil {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.failed = append(tr.failed, err)
	}
}

func (tr *traffic) failures() []error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.failed)
}

// awaitWrites waits for a total number of writes, however slowly they come.
func (tr *traffic) awaitWrites(t *testing.T, total int64) {
	t.Helper()
	for seen := tr.writes.Load(); seen < total; seen = tr.writes.Load() {
		await(t, "another write", func(context.Context) error {
			if tr.writes.Load() == seen {
				return fmt.Errorf("there have been %d", seen)
			}
			return nil
		})
	}
}
