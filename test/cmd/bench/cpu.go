package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/admit"
	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/process"
)

const warnConfig = `{apiVersion: capz-guard/v1, kind: Config, rules: {` + admit.FrozenRule + `: {mode: warn}}}`

func (b *bench) cpu(ctx context.Context) (rows []row, err error) {
	p, err := b.plane(ctx, manyNamespaces)
	if err != nil {
		return nil, err
	}
	resize, err := b.asoResize(ctx, p)
	if err != nil {
		return nil, err
	}
	config := filepath.Join(b.box.Dir, "warn.yaml")
	if err := os.WriteFile(config, []byte(warnConfig), 0o600); err != nil {
		return nil, err
	}
	standard, err := b.serve(ctx, p)
	if err != nil {
		return nil, err
	}
	warning, err := b.serve(ctx, p, "--config", config)
	if err != nil {
		return nil, err
	}
	floor, err := b.runner.Floor(ctx, b.requests.Update.Reply())
	if err != nil {
		return nil, err
	}
	defer floor.Stop()

	for _, c := range []struct {
		measure string
		webhook webhook
		request admit.Request
		limit   float64
	}{
		{"CPU, admitted UPDATE", standard, b.requests.Update, 2},
		{"CPU, spec change on an ASO pool", standard, resize, 3},
		{"CPU, denial without live confirmation", warning, b.requests.Denial.AsWarning(), 3},
		{"CPU, denial with live confirmation", standard, b.requests.Denial, 0},
	} {
		ratios, detail, err := b.againstFloor(ctx, c.webhook, floor, c.request)
		if err != nil {
			return rows, fmt.Errorf("%s: %w", c.measure, err)
		}
		rows = append(rows, ratioRow(c.measure, ratios, c.limit, detail))
	}
	return rows, nil
}

// asoResize changes a pool of the first ASO cluster that is of the fleet's usual size.
func (b *bench) asoResize(ctx context.Context, p *plane) (admit.Request, error) {
	return b.requests.Resize(ctx, p.Client, p.shape.List()[3])
}

// againstFloor returns each round's ratio of CPU, and a description of the rounds.
func (b *bench) againstFloor(ctx context.Context, w webhook, floor *process.Process, request admit.Request) ([]float64, string, error) {
	ours := &cpuMeter{process: &w.Process, caller: b.caller(w.Address, request)}
	theirs := &cpuMeter{process: floor, caller: b.caller(floor.Address, request.Admitted())}
	meters := []*cpuMeter{ours, theirs}
	for _, meter := range meters {
		if _, err := meter.caller.SendFor(ctx, b.round/4); err != nil {
			return nil, "", err
		}
	}
	before, err := w.Metrics(ctx)
	if err != nil {
		return nil, "", err
	}
	for range b.rounds {
		for _, meter := range meters {
			if err := meter.round(ctx, b.round); err != nil {
				return nil, "", err
			}
		}
	}
	after, err := w.Metrics(ctx)
	if err != nil {
		return nil, "", err
	}
	growth := func(name string) float64 { return after.Sum(name) - before.Sum(name) }
	detail := fmt.Sprintf("%s against %s; body %.1f kB; allocates %.1f kB; %.1f collections a round",
		brief(median(ours.each)), brief(median(theirs.each)), float64(len(request.Body))/1000,
		growth("go_memstats_alloc_bytes_total")/float64(ours.sent)/1000, growth(collections)/float64(b.rounds))
	return ratios(ours.each, theirs.each), detail, nil
}

// collections is the metric that counts garbage collections.
const collections = "go_gc_duration_seconds_count"

// cpuMeter takes one process's CPU for a request, round by round.
type cpuMeter struct {
	process *process.Process
	caller  *admit.Caller
	each    []time.Duration
	sent    int
}

func (m *cpuMeter) round(ctx context.Context, length time.Duration) error {
	before, err := m.process.CPU()
	if err != nil {
		return err
	}
	sent, err := m.caller.SendFor(ctx, length)
	if err != nil {
		return err
	}
	after, err := m.process.CPU()
	m.each, m.sent = append(m.each, (after-before)/time.Duration(sent)), m.sent+sent
	return err
}
