package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capz-guard/capz-guard/internal/webhook/review"
	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/admit"
)

const (
	// largeConnections is well above the number of such bodies that the webhook takes in at once.
	largeConnections = 8
	denyEvery        = 4
	probeEvery       = 100 * time.Millisecond
)

// loadCase is what many connections send at once.
type loadCase struct {
	name           string
	connections    int
	update, denial admit.Request
	// excessive is whether the webhook may turn every request away.
	excessive bool
}

// tally counts what came of a load.
type tally struct {
	right, turnedAway, probes, notReady atomic.Int64
	firstRefusal                        atomic.Pointer[error]
}

func (b *bench) underLoad(ctx context.Context) (rows []row, err error) {
	chart, err := readChartLimits()
	if err != nil {
		return nil, err
	}
	p, err := b.plane(ctx, manyNamespaces)
	if err != nil {
		return nil, err
	}
	update, denial := b.requests.Update, b.requests.Denial
	large := func(content string, padding admit.Padding, excessive bool) loadCase {
		c := loadCase{connections: largeConnections, excessive: excessive}
		c.update, c.denial = update.Padded(padding, review.MaxSize), denial.Padded(padding, review.MaxSize)
		c.name = fmt.Sprintf("%d connections, %s of %s", c.connections, mebibytes(int64(len(c.update.Body))), content)
		return c
	}
	for _, c := range []loadCase{
		{fmt.Sprintf("%d connections", b.connections), b.connections, update, denial, false},
		large("text", admit.Text, false),
		large("six-digit numbers", admit.Numbers, false),
		large("single digits", admit.Digits, true),
	} {
		w, err := b.serve(ctx, p)
		if err != nil {
			return rows, err
		}
		t, err := b.flood(ctx, w, c)
		if err := errors.Join(err, w.Alive()); err != nil {
			return rows, fmt.Errorf("%s: %w", c.name, err)
		}
		_, peak, err := w.Memory()
		if err != nil {
			return rows, err
		}
		w.Stop()
		answers := fmt.Sprintf("%d right verdicts, %d turned away", t.right.Load(), t.turnedAway.Load())
		if refusal := t.firstRefusal.Load(); refusal != nil {
			answers += fmt.Sprintf(", the first with %.200q", *refusal)
		}
		rows = append(rows, limitRow("Peak memory, "+c.name, peak, chart.memory, answers), row{
			measure: "Failed probes, " + c.name, figure: fmt.Sprintf("%d of %d", t.notReady.Load(), t.probes.Load()),
			goal: "none", met: t.notReady.Load() == 0,
		})
		if t.right.Load() == 0 && !c.excessive {
			return rows, fmt.Errorf("%s: no request got a verdict", c.name)
		}
	}
	return rows, nil
}

// flood sends on every connection for the length of a load, and probes readiness until the last answer.
func (b *bench) flood(ctx context.Context, w webhook, c loadCase) (*tally, error) {
	t, end := &tally{}, time.Now().Add(b.load)
	group, sending := errgroup.WithContext(ctx)
	for i := range c.connections {
		request := c.update
		if i%denyEvery == denyEvery-1 {
			request = c.denial
		}
		caller := b.caller(w.Address, request)
		group.Go(func() error { return t.send(sending, caller, end) })
	}
	done := make(chan error, 1)
	go func() { done <- group.Wait() }()
	for {
		t.probes.Add(1)
		if w.Ready(ctx) != nil {
			t.notReady.Add(1)
		}
		select {
		case err := <-done:
			return t, err
		case <-time.After(probeEvery):
		}
	}
}

func (t *tally) send(ctx context.Context, caller *admit.Caller, end time.Time) error {
	for first := true; ctx.Err() == nil && (first || time.Now().Before(end)); first = false {
		switch err := caller.Send(ctx); {
		case err == nil:
			t.right.Add(1)
		case errors.Is(err, admit.ErrNoVerdict):
			t.turnedAway.Add(1)
			t.firstRefusal.CompareAndSwap(nil, &err)
		default:
			return err
		}
	}
	return ctx.Err()
}
