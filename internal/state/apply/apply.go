// Package apply works out what applying a manifest makes of a stored object.
package apply

import (
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Merge is kubectl's three-way merge of a custom resource: what the old manifest
// set is replaced by what the next one sets, and what others wrote stays.
func Merge(stored, old, next *object.Object) (*object.Object, error) {
	// Controllers write to these too, so a manifest that drops one drops only its own entries.
	var keep []object.Edit
	for _, path := range []string{"metadata.labels", "metadata.annotations", "spec"} {
		if stored.Get(path).Exists() && !next.Get(path).Exists() {
			keep = append(keep, object.Edit{Path: path, Value: object.MustParse("{}")})
		}
	}
	next, _, err := next.Apply(keep...)
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(old.Root.Raw(), next.Root.Raw(), stored.Root.Raw())
	if err != nil {
		return nil, fmt.Errorf("merging the manifest: %w", err)
	}
	merged, err := jsonpatch.MergePatch(stored.Root.Raw(), patch)
	if err != nil {
		return nil, fmt.Errorf("merging the manifest: %w", err)
	}
	root, err := object.Parse(merged)
	return &object.Object{Ref: next.Ref, Root: root}, err
}

// Upgraded returns an object as others will see it once its update has taken effect. A running
// control plane is then at the version that it asks for, and its pools are compared with that.
func Upgraded(old, next *object.Object) (*object.Object, error) {
	plane := model.ControlPlane{Object: next}
	if !model.IsControlPlane(next.Kind) || plane.RunningVersion() == "" || plane.Version().Text() == "" ||
		plane.Version().Equal(model.ControlPlane{Object: old}.Version().Value) {
		return next, nil
	}
	upgraded, _, err := next.Apply(object.Edit{Path: "status.version", Value: plane.Version().Value})
	return upgraded, err
}
