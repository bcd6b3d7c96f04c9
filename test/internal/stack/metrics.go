package stack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics are the samples of a scrape. A histogram gives NAME_bucket, NAME_sum and NAME_count.
type Metrics []*model.Sample

// Select returns the samples of one name that have the given labels, as name, value, name, value.
func (m Metrics) Select(name string, labels ...string) Metrics {
	labels = append([]string{model.MetricNameLabel, name}, labels...)
	return slices.DeleteFunc(slices.Clone(m), func(sample *model.Sample) bool {
		for pair := range slices.Chunk(labels, 2) {
			if string(sample.Metric[model.LabelName(pair[0])]) != pair[1] {
				return true
			}
		}
		return false
	})
}

// Sum adds up what Select returns. With no such sample it is 0.
func (m Metrics) Sum(name string, labels ...string) (sum float64) {
	for _, sample := range m.Select(name, labels...) {
		sum += float64(sample.Value)
	}
	return sum
}

// String gives one sample a line, sorted.
func (m Metrics) String() string {
	lines := make([]string, len(m))
	for i, sample := range m {
		lines[i] = fmt.Sprintf("%s %s", sample.Metric, sample.Value)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// Metrics scrapes the replica.
func (r *Replica) Metrics(ctx context.Context) (Metrics, error) {
	text, err := get(ctx, r.MetricsAddress, "/metrics")
	if err != nil {
		return nil, err
	}
	return ParseMetrics(text)
}

// ParseMetrics reads what /metrics answers.
func ParseMetrics(text string) (Metrics, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("parsing /metrics: %w", err)
	}
	var metrics Metrics
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, fmt.Errorf("parsing /metrics: %w", err)
		}
		metrics = append(metrics, samples...)
	}
	return metrics, nil
}

// Metrics returns the samples of every running replica together.
func (s *Stack) Metrics(ctx context.Context) (Metrics, error) {
	var all Metrics
	for _, replica := range s.Replicas() {
		if !replica.Running() {
			continue
		}
		metrics, err := replica.Metrics(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, metrics...)
	}
	return all, nil
}
