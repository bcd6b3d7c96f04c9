package removal

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// timing is how the requests of a round are made to overlap.
type timing string

const (
	// staggered starts each request after a short random delay.
	staggered timing = "staggered"
	// together holds the requests in front of the replicas until all have arrived.
	together timing = "together"
	// unlanded also holds the answers until all are given, so that no write lands before each is judged.
	unlanded timing = "unlanded"
)

var timings = []timing{staggered, together, unlanded}

// round is one race on a fresh cluster. Route i is taken to pool i.
type round struct {
	scenario string
	shape    shape
	routes   []route
	timing   timing
	delays   []time.Duration
	// replicas are dealt to the requests in turn.
	replicas [2]*stack.Replica
}

func (r round) String() string {
	var names []string
	for _, route := range r.routes {
		names = append(names, route.name)
	}
	return fmt.Sprintf("%s (%s; %s, topology %t, finalizers %t)", r.scenario, strings.Join(names, ", "), r.timing, r.shape.topology, !r.shape.noFinalizers)
}

// outcome is how a round ended.
type outcome struct {
	// answers holds the API server's answer to each request.
	answers []error
	// split is whether both replicas judged one of the requests.
	split       bool
	systemPools []string
}

// A racer is told from others by its user name.
func racerName(i int) string { return fmt.Sprintf("racer-%d", i) }

var racers = sync.OnceValues(func() ([]client.Client, error) {
	clients := make([]client.Client, 3)
	for i := range clients {
		var err error
		if clients[i], err = stack.NewClient(cp, racerName(i), "system:masters"); err != nil {
			return nil, err
		}
	}
	return clients, nil
})

func (r round) run(ctx context.Context) (outcome, error) {
	clients, err := racers()
	if err != nil {
		return outcome{}, err
	}
	c, err := r.shape.create(ctx)
	if err != nil {
		return outcome{}, err
	}

	arrived, answered := newBarrier(len(r.routes)), newBarrier(len(r.routes))
	var judged [2]atomic.Bool
	index := map[string]int{}
	for i := range r.routes {
		index[racerName(i)] = i
	}
	c.intercept(func(ctx context.Context, call *stack.Call) bool {
		i, racing := index[call.Request.UserInfo.Username]
		if !racing || call.Route != "/validate" {
			return forward(ctx, call)
		}
		call.Replica = r.replicas[i%2]
		if r.timing != staggered {
			arrived.wait(ctx, i)
		}
		if !forward(ctx, call) {
			return false
		}
		judged[i%2].Store(true)
		if r.timing == unlanded {
			answered.wait(ctx, i)
		}
		return true
	})

	result := outcome{answers: make([]error, len(r.routes))}
	var running sync.WaitGroup
	for i, route := range r.routes {
		running.Go(func() {
			time.Sleep(r.delays[i])
			result.answers[i] = route.take(ctx, clients[i], c, poolName(i))
			// A request that never reached the webhook must not hold up the others.
			arrived.reach(i)
			answered.reach(i)
		})
	}
	running.Wait()
	result.split = judged[0].Load() && judged[1].Load()
	result.systemPools, err = c.systemPools(ctx)
	return result, err
}

// barrier opens once each of its parties has reached it, and stays open.
type barrier struct {
	reached []func()
	open    chan struct{}
}

func newBarrier(parties int) *barrier {
	b := &barrier{open: make(chan struct{})}
	var count atomic.Int64
	for range parties {
		b.reached = append(b.reached, sync.OnceFunc(func() {
			if int(count.Add(1)) == parties {
				close(b.open)
			}
		}))
	}
	return b
}

func (b *barrier) reach(party int) { b.reached[party]() }

func (b *barrier) wait(ctx context.Context, party int) {
	b.reach(party)
	select {
	case <-b.open:
	case <-ctx.Done():
	}
}
