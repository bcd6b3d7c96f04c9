package engine

import (
	"context"

	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const scaleSubresource = "scale"

// expandScale turns a write to /scale, which carries a count and nothing else,
// into the update of the stored MachinePool that it amounts to.
func expandScale(ctx context.Context, req *rule.Request) (exists bool, err error) {
	stored, err := req.Get(ctx, req.Object.Ref)
	if err == nil && stored == nil {
		stored, err = req.Live().Get(ctx, req.Object.Ref)
	}
	if err != nil || stored.Get("spec").Type() != object.Map {
		return false, err
	}
	for _, side := range []**object.Object{&req.Old, &req.Object} {
		// A Scale leaves out a count of zero.
		replicas := (*side).Get("spec.replicas").Or(object.Of(0))
		if *side, _, err = stored.Apply(object.Edit{Path: "spec.replicas", Value: replicas}); err != nil {
			return false, err
		}
	}
	return true, nil
}
