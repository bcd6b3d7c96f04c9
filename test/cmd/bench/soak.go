package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/admit"
	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/fleet"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const (
	soakNamespaces = 4
	soakTTL        = 5 * time.Second
	// leasePatience covers a Lease's life and the webhook's next two rounds of collection.
	leasePatience = 4 * soakTTL

	// These allow for what varies at rest: idle connections, and buffers that are kept for use again.
	heapSlack, goroutineSlack = 1.2, 4
)

// churn makes clusters come and go.
type churn struct {
	bench   *bench
	plane   *plane
	webhook webhook
	// prefix keeps apart the names of runs that share an API server.
	prefix string
	cycles int
}

// footprint is what a webhook holds.
type footprint struct {
	heap                                int64
	goroutines, leases, series, objects int
}

func (b *bench) soaked(ctx context.Context) ([]row, error) {
	p, err := b.plane(ctx, small)
	if err != nil {
		return nil, err
	}
	w, err := b.serve(ctx, p, "--reservation-ttl", soakTTL.String())
	if err != nil {
		return nil, err
	}
	c := &churn{bench: b, plane: p, webhook: w, prefix: "soak-" + rand.String(5)}
	start, err := c.run(ctx, b.soak/4)
	if err != nil {
		return nil, err
	}
	warmUp := c.cycles
	end, err := c.run(ctx, b.soak*3/4)
	if err != nil {
		return nil, err
	}
	count := func(what string, start, end, slack int) row {
		r := row{measure: "Soak, " + what, figure: fmt.Sprintf("%d to %d", start, end), goal: "no growth", met: end <= start+slack}
		if slack > 0 {
			r.goal += fmt.Sprintf(" (within %d)", slack)
		}
		return r
	}
	return []row{
		{"Soak, heap", mebibytes(start.heap) + " to " + mebibytes(end.heap), fmt.Sprintf("no growth (within %gx)", heapSlack),
			float64(end.heap) <= heapSlack*float64(start.heap), fmt.Sprintf("%d clusters, after %d to warm up", c.cycles-warmUp, warmUp)},
		count("goroutines", start.goroutines, end.goroutines, goroutineSlack),
		count("Leases", start.leases, end.leases, 0),
		count("metric series", start.series, end.series, 0),
		count("cached objects", start.objects, end.objects, 0),
	}, nil
}

// run goes on for a time, and through every namespace at least once. It returns what is left at rest.
func (c *churn) run(ctx context.Context, length time.Duration) (footprint, error) {
	for n, end := 0, time.Now().Add(length); n < soakNamespaces || time.Now().Before(end); n++ {
		cluster := fleet.Cluster{
			Namespace: fmt.Sprintf("%s-%d", c.prefix, c.cycles%soakNamespaces), Name: fmt.Sprintf("soak%d", c.cycles),
			ASO: c.cycles%2 == 1, Pools: 2, SystemPools: 2,
		}
		c.cycles++
		if err := c.plane.store.Add(ctx, cluster); err != nil {
			return footprint{}, err
		}
		if err := errors.Join(c.exercise(ctx, cluster), c.plane.store.Remove(context.WithoutCancel(ctx), cluster)); err != nil {
			return footprint{}, fmt.Errorf("cluster %s: %w", cluster.Name, err)
		}
	}
	return c.atRest(ctx)
}

// exercise ends with two removals, of which the second is denied for the first one's reservation.
func (c *churn) exercise(ctx context.Context, cluster fleet.Cluster) error {
	requests := c.bench.requests
	resize, errResize := requests.Resize(ctx, c.plane.Client, cluster)
	first, errFirst := requests.Removal(ctx, c.plane.Client, cluster, 0, false)
	second, errSecond := requests.Removal(ctx, c.plane.Client, cluster, 1, false)
	if err := errors.Join(errResize, errFirst, errSecond); err != nil {
		return err
	}
	for _, request := range []admit.Request{resize, requests.Denial, first, second} {
		caller := admit.NewCaller(c.webhook.Address, c.bench.runner.TLS, request)
		err := caller.Send(ctx)
		caller.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *churn) atRest(ctx context.Context) (f footprint, err error) {
	for end := time.Now().Add(leasePatience); ; time.Sleep(100 * time.Millisecond) {
		var leases coordinationv1.LeaseList
		if err := c.plane.Client.List(ctx, &leases, client.InNamespace(c.webhook.namespace)); err != nil {
			return f, err
		}
		if f.leases = len(leases.Items); f.leases == 0 || time.Now().After(end) {
			break
		}
	}
	// Scrapes allocate, and so bring on the collections after which the heap holds little but what is live.
	f.heap, f.goroutines = math.MaxInt64, math.MaxInt
	var metrics stack.Metrics
	for until := math.Inf(1); metrics.Sum(collections) < until; until = min(until, metrics.Sum(collections)+5) {
		if metrics, err = c.webhook.Metrics(ctx); err != nil {
			return f, err
		}
		if len(metrics.Select(collections)) == 0 {
			return f, errors.New("the webhook reports no " + collections)
		}
		f.heap = min(f.heap, int64(metrics.Sum("go_memstats_heap_alloc_bytes")))
		f.goroutines = min(f.goroutines, int(metrics.Sum("go_goroutines")))
	}
	f.series, f.objects = len(metrics), int(metrics.Sum("capz_guard_cache_objects"))
	return f, nil
}
