package check

import (
	"context"
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/state/overlay"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// duplicateTargetID is the rule that knows what an object claims in Azure.
const duplicateTargetID = "duplicate-target"

// likelyMistakes warns of what no single request shows, and what the author of a commit
// is unlikely to have meant.
func (c *commit) likelyMistakes(ctx context.Context, j *judgement) ([]report.Finding, error) {
	kind := j.ref().Kind
	switch created, pruned := j.old == nil, j.next == nil; {
	case pruned && kind == kinds.Cluster:
		return c.clusterLeavesParts(ctx, j)
	case pruned && (model.IsControlPlane(kind) || kind == kinds.ASOCluster):
		return c.clusterLosesPart(ctx, j)
	case created && kind == kinds.Cluster:
		return c.noSystemPool(ctx, j)
	case created && c.prunes && (model.IsControlPlane(kind) || model.IsPool(kind) || kind == kinds.ASOCluster):
		return c.takeover(ctx, j)
	}
	return nil, nil
}

// clusterLeavesParts warns of a Cluster that is pruned without its parts, which is what a rename or a lost file looks like.
func (c *commit) clusterLeavesParts(ctx context.Context, j *judgement) ([]report.Finding, error) {
	cluster := model.Cluster{Object: j.old}
	for _, ref := range []object.Ref{cluster.ControlPlaneRef(), cluster.InfrastructureRef()} {
		if part, err := c.after.Get(ctx, ref); err != nil {
			return nil, err
		} else if part != nil {
			return []report.Finding{j.finding(report.Warn, "metadata.name",
				"pruning the Cluster deletes it with everything that it owns, although "+ref.String()+" stays in the files",
				"restore the Cluster under this name, or prune the rest too")}, nil
		}
	}
	return nil, nil
}

// clusterLosesPart warns of a Cluster that stays while the object that holds its AKS cluster or resource group goes.
func (c *commit) clusterLosesPart(ctx context.Context, j *judgement) ([]report.Finding, error) {
	cluster, err := c.after.Get(ctx, j.cluster)
	if err != nil || cluster == nil {
		return nil, err
	}
	return []report.Finding{j.finding(report.Warn, "metadata.name",
		"pruning this object deletes what it manages in Azure, although "+j.cluster.String()+" stays in the files",
		"restore it under this name, or prune the Cluster too")}, nil
}

// noSystemPool warns of a new AKS cluster whose pools are all in the files, and none a System pool.
func (c *commit) noSystemPool(ctx context.Context, j *judgement) ([]report.Finding, error) {
	members, err := model.Members(ctx, c.after, j.ref().Namespace, j.ref().Name)
	if err != nil || len(members) == 0 || j.next.Get("spec.topology").Exists() ||
		slices.ContainsFunc(members, func(m model.Member) bool { return m.Pool.Object == nil || m.Pool.System() }) {
		return nil, err
	}
	return []report.Finding{j.finding(report.Warn, "metadata.name",
		"none of the new cluster's pools in these files is a System pool, and AKS cannot create a cluster without one",
		"give one the mode System")}, nil
}

// takeover warns of a new object that claims the same thing in Azure as a pruned
// one. Renaming a manifest, or moving it to another namespace, looks like that.
func (c *commit) takeover(ctx context.Context, j *judgement) ([]report.Finding, error) {
	view := overlay.View{Base: c.before}
	if partner := c.byRef[j.partner]; partner != nil && partner.next != nil {
		view.Shown = append(view.Shown, partner.next)
	}
	clashes, err := c.validate(ctx, j, view, j.change())
	clashes = slices.DeleteFunc(clashes, func(f report.Finding) bool { return f.Rule != duplicateTargetID })
	if err != nil || len(clashes) == 0 {
		return nil, err
	}
	view.Hidden = c.pruned
	lasting, err := c.validate(ctx, j, view, j.change())
	clashes = slices.DeleteFunc(clashes, func(f report.Finding) bool { return slices.Contains(lasting, f) })
	for i := range clashes {
		f := &clashes[i]
		if isDenial(*f) {
			f.Level = report.Warn
		}
		f.Problem += ", and this change prunes the other"
		f.Remedy = "keep the object's old name and namespace, or give it another name in Azure"
	}
	j.takesOver = len(clashes) > 0
	return clashes, err
}
