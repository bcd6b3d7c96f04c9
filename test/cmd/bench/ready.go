package main

import (
	"context"
	"fmt"
	"time"
)

// maxStarts bounds the rounds, since each takes seconds.
const maxStarts = 3

func (b *bench) ready(ctx context.Context) ([]row, error) {
	p, err := b.plane(ctx, manyNamespaces)
	if err != nil {
		return nil, err
	}
	var starts, lists []time.Duration
	var size int64
	for range min(b.rounds, maxStarts) {
		began := time.Now()
		if size, err = p.store.ListOnce(ctx); err != nil {
			return nil, err
		}
		lists = append(lists, time.Since(began))
		w, err := b.serve(ctx, p)
		if err != nil {
			return nil, err
		}
		starts = append(starts, w.TimeToReady)
		w.Stop()
	}
	detail := fmt.Sprintf("%s against %s for %s", brief(median(starts)), brief(median(lists)), mebibytes(size))
	return []row{ratioRow("Time to ready, against listing the fleet once", ratios(starts, lists), 0, detail)}, nil
}
