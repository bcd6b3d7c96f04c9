package main

import (
	"context"
	"fmt"

	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/fleet"
)

func (b *bench) latency(ctx context.Context) (rows []row, err error) {
	var updates, removals []func(context.Context) error
	for _, l := range layouts {
		p, err := b.plane(ctx, l)
		if err != nil {
			return nil, err
		}
		removal, err := b.requests.Removal(ctx, p.Client, fleet.Spare, 0, true)
		if err != nil {
			return nil, err
		}
		w, err := b.serve(ctx, p)
		if err != nil {
			return nil, err
		}
		updates = append(updates, b.caller(w.Address, b.requests.Update).Send)
		removals = append(removals, b.caller(w.Address, removal).Send)
	}
	for _, c := range []struct {
		name  string
		calls []func(context.Context) error
	}{{"UPDATE", updates}, {"System pool's removal", removals}} {
		times, err := b.timeInTurns(ctx, c.calls...)
		if err != nil {
			return rows, fmt.Errorf("%s: %w", c.name, err)
		}
		for i := 1; i < len(layouts); i++ {
			measure := fmt.Sprintf("Latency, %s, %d pools against %d, %s", c.name, b.pools, fleet.Small.Pools, layouts[i])
			rows = append(rows, ratioRow(measure, ratios(times[i], times[0]), 1.2, brief(median(times[i]))+" against "+brief(median(times[0]))))
		}
	}
	return rows, nil
}
