package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/fleet"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// guardedLabel marks the requests that the webhook entries select. Both kinds of request add a label, so that they cost the same.
const guardedLabel, bypassLabel = "bench/guarded", "bench/skipped"

func (b *bench) throughAPIServer(ctx context.Context) ([]row, error) {
	p, err := b.plane(ctx, manyNamespaces)
	if err != nil {
		return nil, err
	}
	w, err := b.serve(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := b.register(ctx, p, w); err != nil {
		return nil, err
	}
	sent := map[string]float64{}
	resize := func(label string) func(context.Context) error {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: ""}}, "spec": {"scaling": {"maxSize": 9}}}`, label))
		return func(ctx context.Context) error {
			pool := &unstructured.Unstructured{}
			pool.SetGroupVersionKind(fleet.Spare.PoolKind())
			pool.SetNamespace(fleet.Spare.Namespace)
			pool.SetName(fleet.Spare.PoolName(0))
			sent[label]++
			return p.Client.Patch(ctx, pool, patch, client.DryRunAll)
		}
	}
	times, err := b.timeInTurns(ctx, resize(guardedLabel), resize(bypassLabel))
	if err != nil {
		return nil, err
	}
	metrics, err := w.Metrics(ctx)
	if err != nil {
		return nil, err
	}
	const requests = "capz_guard_requests_total"
	if admitted := metrics.Sum(requests, "route", "validate", "result", "allowed"); admitted != sent[guardedLabel] {
		return nil, fmt.Errorf("the webhook admitted %v requests, but %v were meant for it", admitted, sent[guardedLabel])
	}
	var added []time.Duration
	for round := range b.rounds {
		added = append(added, times[0][round]-times[1][round])
	}
	return []row{{
		measure: "Latency added to an UPDATE, through the API server",
		figure:  brief(median(added)),
		detail: fmt.Sprintf("%s against %s; webhook calls for each: %.3g",
			brief(median(times[0])), brief(median(times[1])), metrics.Sum(requests)/sent[guardedLabel]),
	}}, nil
}

// register points the chart's entries at a webhook for the rest of the section, for objects with guardedLabel alone.
func (b *bench) register(ctx context.Context, p *plane, w webhook) error {
	configurations, err := chartWebhooks(ctx)
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		entries, _ := configuration.Object["webhooks"].([]any)
		for _, entry := range entries {
			fields, _ := entry.(map[string]any)
			route, _, _ := unstructured.NestedString(fields, "clientConfig", "service", "path")
			fields["clientConfig"] = map[string]any{"url": "https://" + w.Address + route, "caBundle": base64.StdEncoding.EncodeToString(b.runner.CA)}
			expressions, _, _ := unstructured.NestedSlice(fields, "objectSelector", "matchExpressions")
			expressions = append(expressions, map[string]any{"key": guardedLabel, "operator": "Exists"})
			if err := unstructured.SetNestedSlice(fields, expressions, "objectSelector", "matchExpressions"); err != nil {
				return err
			}
		}
		// A kept API server has them still if a run was killed.
		remove := func() error { return client.IgnoreNotFound(p.Client.Delete(context.WithoutCancel(ctx), configuration)) }
		if err := errors.Join(remove(), p.Client.Create(ctx, configuration)); err != nil {
			return fmt.Errorf("registering the webhook: %w", err)
		}
		b.cleanups = append(b.cleanups, func() { _ = remove() })
	}
	return stack.AwaitWebhookConfigurations(ctx, p.ControlPlane)
}
