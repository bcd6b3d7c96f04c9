package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ratios divides round by round.
func ratios(these, base []time.Duration) []float64 {
	out := make([]float64, len(these))
	for i := range these {
		out[i] = float64(these[i]) / float64(base[i])
	}
	return out
}

func spread(ratios []float64) string {
	return fmt.Sprintf("%.2f to %.2f", slices.Min(ratios), slices.Max(ratios))
}

// timeInTurns runs the calls one after another, again and again. For each call
// it returns the median time in each round, after a round to warm up.
func (b *bench) timeInTurns(ctx context.Context, calls ...func(context.Context) error) ([][]time.Duration, error) {
	medians := make([][]time.Duration, len(calls))
	for round := range 1 + b.rounds {
		times := make([][]time.Duration, len(calls))
		for turn, end := 0, time.Now().Add(b.round); turn == 0 || time.Now().Before(end); turn++ {
			for place := range calls {
				// Each goes first in its turn.
				i := (place + turn) % len(calls)
				start := time.Now()
				if err := calls[i](ctx); err != nil {
					return nil, err
				}
				times[i] = append(times[i], time.Since(start))
			}
		}
		if round == 0 {
			continue
		}
		for i := range calls {
			medians[i] = append(medians[i], median(times[i]))
		}
	}
	return medians, nil
}
