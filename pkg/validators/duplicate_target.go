package validators

import (
	"context"
	_ "embed"

	"github.com/capz-guard/capz-guard/internal/azure/asospec"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/duplicatetarget"
)

//go:embed examples/duplicate-target.yaml
var duplicateTargetExamples string

const duplicateTargetDescription = `Two objects that manage one thing in Azure overwrite each other, and deleting either deletes it.
A copied manifest with one name left unchanged is enough.

| A second owner of | Looked for | Verdict |
|---|---|---|
| An AKS cluster: the same subscription, resource group and name | In every namespace | denied |
| The same, where a subscription is not in the spec, as is usual in the ASO API | In every namespace | warning |
| An embedded ASO object: the same group, kind and name | In the namespace | denied |
| A node pool's Azure name | In the cluster | warning |
| The same, where a topology drops the first owner's entry, as a rename does | In the cluster | denied |

Azure's names are compared without regard to case. An owner that is paused, being deleted or being moved
does not count, so to migrate a cluster, pause the old Cluster first. A pause that two owners share is no
excuse, and a ManagedCluster with the reconcile-policy "skip" claims no AKS cluster.

A control plane manages no AKS cluster until its Cluster comes, and that may be a paused one. So while either
owner has none there is a warning, and it is the creation of an unpaused Cluster that is denied.

An unpause that brings a second owner to life draws only a warning: it is the last step of a move or a
restore, and the first owner may be paused in the same commit.

The rule cannot see other management clusters, and two owners created at the same moment can both pass.
Its message names the other owner and its namespace.`

type duplicateTarget struct{}

func newDuplicateTarget() rule.Rule { return &duplicateTarget{} }

func (*duplicateTarget) Describe() rule.Info {
	create, update, writes := rule.On(rule.Create), rule.On(rule.Update), rule.On(rule.Create, rule.Update)
	targets := []rule.Target{
		{Kind: kinds.ClassicControlPlane, Operations: create},
		{Kind: kinds.ClassicControlPlane, Operations: update, Fields: []string{duplicatetarget.PausedPath}, FailOpen: true},
		{Kind: kinds.ClassicPool, Operations: writes, Fields: []string{"spec.name", asospec.PoolPatchesPath}, FailOpen: true},
		{Kind: kinds.MachinePool, Operations: writes, Fields: []string{duplicatetarget.PoolRefPath}, FailOpen: true, Condition: aks.MachinePoolCondition},
		{Kind: kinds.Cluster, Operations: writes, Fields: []string{"spec.paused"}, FailOpen: true, Condition: aks.ClusterCondition},
	}
	for _, kind := range duplicatetarget.Parents() {
		targets = append(targets,
			rule.Target{Kind: kind, Operations: writes, Fields: []string{"spec.resources"}},
			rule.Target{Kind: kind, Operations: update, Fields: []string{duplicatetarget.PausedPath}, FailOpen: true})
	}
	return rule.Info{
		ID:          "duplicate-target",
		Summary:     "Refuses a second owner of one AKS cluster or embedded ASO object.",
		Description: duplicateTargetDescription,
		Examples:    duplicateTargetExamples,
		Targets:     targets,
		Needs:       duplicatetarget.Needs(),
	}
}

func (*duplicateTarget) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	switch req.Kind() {
	case kinds.Cluster:
		return duplicatetarget.Cluster(ctx, req)
	case kinds.MachinePool, kinds.ClassicPool:
		return duplicatetarget.PoolName(ctx, req)
	}
	findings, err := duplicatetarget.Object(ctx, req)
	if err != nil || !model.IsPool(req.Kind()) {
		return findings, err
	}
	more, err := duplicatetarget.PoolName(ctx, req)
	return append(findings, more...), err
}
