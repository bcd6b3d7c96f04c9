package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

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

// applyOverride waives the denials that the object's override names. Cluster-scoped
// objects take none: nothing checks who writes their annotations.
func (e *Engine) applyOverride(results []Result, subject *object.Object, now time.Time) {
	if subject.Namespace == "" {
		return
	}
	var inForce override
	if annotation := subject.Annotation(OverrideAnnotation); annotation.Exists() {
		o, err := parseOverride(annotation)
		if left := o.Expires.Sub(now); err == nil && left > 0 && left <= e.policy.maxOverride() {
			inForce = o
		}
	}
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
