package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// OverrideAnnotation lifts one rule's denials of one object, for a time. Its value
// is a JSON object with the members rule, reason and expires (RFC 3339).
const OverrideAnnotation = "capz-guard/override"

const overridePath = "metadata.annotations[" + OverrideAnnotation + "]"

type override struct {
	Rule    string    `json:"rule"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
}

func parseOverride(annotation object.Value) (override, error) {
	var o override
	decoder := json.NewDecoder(strings.NewReader(annotation.Text()))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return o, fmt.Errorf("it is not the JSON expected (%w)", err)
	}
	switch _, err := decoder.Token(); {
	case !errors.Is(err, io.EOF):
		return o, errors.New("text follows the JSON object")
	case o.Rule == "":
		return o, errors.New("it names no rule")
	case strings.TrimSpace(o.Reason) == "":
		return o, errors.New("it gives no reason")
	case o.Expires.IsZero():
		return o, errors.New("it has no expiry")
	}
	return o, nil
}

func (p *Policy) maxOverride() time.Duration { return cmp.Or(p.MaxOverride, 24*time.Hour) }

// overrideOf returns the override of the running rule that is in force on the object. One on a Cluster,
// ClusterClass or template also covers the objects made from it, or the controller would be refused instead.
func (ev *evaluation) overrideOf(ctx context.Context, s *surroundings) override {
	subject := ev.change.Subject()
	place, _ := s.Place(ctx) // Without a Cluster, only the object's own override counts.
	for _, holder := range append([]*object.Object{subject}, topology.Sources(ctx, s, subject, place.Cluster)...) {
		if annotation := holder.Annotation(OverrideAnnotation); annotation.Exists() {
			o, err := parseOverride(annotation)
			if left := o.Expires.Sub(ev.state.now()); err == nil && o.Rule == ev.running.ID && left > 0 && left <= ev.engine.policy.maxOverride() {
				return o
			}
		}
	}
	return override{}
}

// applyOverride waives the denials that an override names. Cluster-scoped
// objects take none: nothing checks who writes their annotations.
func (ev *evaluation) applyOverride(ctx context.Context, s *surroundings, results []Result) {
	if ev.change.Subject().Namespace == "" || !slices.ContainsFunc(results, Result.denied) {
		return
	}
	inForce := ev.overrideOf(ctx, s)
	for i := range results {
		switch result := &results[i]; {
		case !result.denied():
		case result.Final && result.Rule == inForce.Rule:
			result.Problem += " (the override cannot lift this)"
		case result.Rule == inForce.Rule:
			result.Action, result.OverrideReason = Overridden, inForce.Reason
		default:
			result.Overridable = !result.Final && !result.NoOverrideHint
		}
	}
}
