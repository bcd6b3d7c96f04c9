package mutators

import (
	"context"
	_ "embed"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

//go:embed examples/move-release.yaml
var moveReleaseExamples string

var onlyMoveMark = object.MustParse(`{"` + model.DeleteForMoveAnnotation + `":""}`)

type moveRelease struct{}

func newMoveRelease() rule.Rule { return &moveRelease{} }

func (*moveRelease) Describe() rule.Info {
	return rule.Info{
		ID:      "move-release",
		Summary: "Lets `clusterctl move` delete the last System pool on CAPZ releases that would refuse.",
		Description: `CAPZ up to v1.7.6, and v1.12.0 and v1.12.1, refuse to delete a cluster's last System
AzureManagedMachinePool even during a move, which leaves the cluster paused on both sides. No webhook
can overrule that refusal, but CAPZ skips its check for a pool that has no cluster-name label.

So when an update marks a System pool of a paused cluster for a move, or empties its finalizers as
clusterctl before v1.5 does, this rule drops that label. The copy on the target was made earlier and
keeps it. If the move is abandoned, Cluster API puts the label back at unpause.`,
		Examples: moveReleaseExamples,
		Targets: []rule.Target{{
			Kind:       kinds.ClassicPool,
			Operations: rule.On(rule.Update),
			Fields:     []string{"metadata.annotations", "metadata.finalizers"},
			Condition: "object.?spec.?mode.orValue('') == 'System' && (!has(object.metadata.finalizers) || " +
				"size(object.metadata.finalizers) == 0 || '" + model.DeleteForMoveAnnotation + "' in object.metadata.?annotations.orValue({}))",
			FailOpen: true,
		}},
	}
}

func (*moveRelease) Mutate(ctx context.Context, req *rule.Request) ([]object.Edit, error) {
	pool := model.Pool{Object: req.Object}
	// clusterctl replaces the whole annotation map, which may already hold the mark of an earlier attempt.
	marked := pool.Annotation(model.DeleteForMoveAnnotation).Exists() && req.Changed("metadata.annotations") &&
		(!req.Old.Annotation(model.DeleteForMoveAnnotation).Exists() || pool.Get("metadata.annotations").Equal(onlyMoveMark))
	emptied := pool.Get("metadata.finalizers").Len() == 0 && req.Old.Get("metadata.finalizers").Len() > 0
	// CAPZ's webhook goes by spec.mode, whatever the pool's ASO patches say.
	system := pool.Get("spec.mode").Is("System")
	// A terminating pool's DELETE is behind it.
	if (!marked && !emptied) || !system || pool.Terminating() || pool.Label(model.ClusterNameLabel) == "" {
		return nil, nil
	}
	// The pause may be too recent for the cache, or already over.
	place, err := req.Live().Place(ctx)
	if err != nil || !place.Cluster.Paused() {
		return nil, err
	}
	return []object.Edit{{Path: "metadata.labels[" + model.ClusterNameLabel + "]"}}, nil
}
