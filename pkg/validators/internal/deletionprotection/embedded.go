package deletionprotection

import (
	"context"
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const resourcesPath = "spec.resources"

// CheckEmbedded judges the entries that an update takes out of spec.resources, which CAPZ then deletes.
func CheckEmbedded(ctx context.Context, req *rule.Request) (findings rule.Findings, err error) {
	dropped := droppedResources(req)
	if len(dropped) == 0 {
		return nil, nil
	}
	live := req.Live()
	place, err := live.Place(ctx)
	if err != nil {
		return nil, err
	}
	for _, resource := range dropped {
		ref := resource.Ref()
		act := fmt.Sprintf("dropping or renaming %s would delete it from Azure", describe(ref))
		policy := resource.Get("metadata.annotations").Field(model.ReconcilePolicyAnnotation)
		protected := firstLabelled(req.Old, place.MachinePool.Object)
		switch {
		case policy.Is("detach-on-delete") || policy.Is("skip"):
			findings.Add(rule.Warnf(resourcesPath, "dropping or renaming %s leaves it in Azure with nothing to manage it, as its reconcile policy is %s",
				describe(ref), policy).Fix("restore the entry if that is not meant"))
		case ref.Kind == kinds.AgentPool && req.Kind() == kinds.ASOPool && protected != nil:
			findings.Add(refuse(resourcesPath, act, protected))
		case ref.Kind == kinds.ManagedCluster || ref.Kind == kinds.ResourceGroup:
			finding := rule.Denyf(resourcesPath, "%s, with everything in it", act).
				Fix("restore the entry; to give it up but keep it in Azure, first annotate it %s: detach-on-delete", model.ReconcilePolicyAnnotation)
			if created, err := mayBeCreated(ctx, live, req.Old, place); err != nil {
				return nil, err
			} else if !created {
				finding.Severity, finding.Remedy = rule.Warn, "Azure has not reported the cluster yet, so make sure that nothing in it is needed"
			}
			findings.Add(finding)
		default:
			findings.Add(rule.Warnf(resourcesPath, "%s", act).Fix("restore the entry if that is not meant"))
		}
	}
	return findings, nil
}

// describe names an entry, whose kind is the user's text too.
func describe(ref object.Ref) string {
	if slices.Contains(kinds.Known(), ref.Kind) {
		return ref.String()
	}
	return object.Quote(ref.Kind.Kind + "/" + ref.Name)
}

func droppedResources(req *rule.Request) []model.Resource {
	kept := map[object.Ref]bool{}
	for _, resource := range model.Resources(req.Object) {
		kept[resource.Ref()] = true
	}
	return slices.DeleteFunc(model.Resources(req.Old), func(resource model.Resource) bool {
		ref := resource.Ref()
		// CAPZ could never apply an entry that lacks a group, a kind or a name.
		skip := kept[ref] || ref.Name == "" || ref.Kind.Kind == "" || ref.Kind.Group == ""
		kept[ref] = true
		return skip
	})
}

// mayBeCreated is false only on evidence that Azure has made nothing yet. A paused
// cluster gives none: it has no status after a move.
func mayBeCreated(ctx context.Context, view model.View, parent *object.Object, place model.Place) (bool, error) {
	if place.Phase == model.Paused || parent.Get("status.ready").True() || labelled(place.Cluster.Object) {
		return true, nil
	}
	for _, status := range parent.Get("status.resources").Items() {
		if status.Field("ready").True() {
			return true, nil
		}
	}
	controlPlane := model.ControlPlane{Object: parent}
	if parent.Kind != kinds.ASOControlPlane {
		var err error
		if controlPlane, err = model.ControlPlaneOf(ctx, view, place.Cluster); err != nil || controlPlane.Object == nil {
			return true, err
		}
	}
	if controlPlane.RunningVersion() != "" {
		return true, nil
	}
	members, err := model.Members(ctx, view, parent.Namespace, place.ClusterName)
	return slices.ContainsFunc(members, func(m model.Member) bool { return m.Pool.HasNodes() }), err
}
