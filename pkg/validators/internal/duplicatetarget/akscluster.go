package duplicatetarget

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

// address is where a control plane says that its AKS cluster is, in lower case.
type address struct {
	// subscription is "" if only the credentials say.
	subscription string
	group, name  string
	// groupIsObject means that group names an ASO ResourceGroup, which may have another name in Azure.
	groupIsObject bool
}

// addressOf returns the AKS cluster that a control plane manages, if it names one.
func addressOf(o *object.Object) (a address, ok bool) {
	switch {
	case o == nil:
	case o.Kind == kinds.ClassicControlPlane:
		a = address{subscription: lower(o.Get("spec.subscriptionID")), group: lower(o.Get("spec.resourceGroupName")), name: o.Name}
	default:
		entry := model.FirstResource(o, kinds.ManagedCluster)
		if entry.Get(aks.PolicyPath).Is("skip") {
			return address{}, false
		}
		a = address{group: lower(entry.Get("spec.owner.name")), name: lower(entry.AzureName().Value), groupIsObject: true}
		if id := entry.Get("spec.owner.armId"); id.Exists() {
			if steps := strings.Split(strings.Trim(lower(id), "/"), "/"); len(steps) == 4 && steps[0] == "subscriptions" && steps[2] == "resourcegroups" {
				a.subscription, a.group, a.groupIsObject = steps[1], steps[3], false
			}
		}
	}
	return a, a.group != "" && a.name != ""
}

func lower(v object.Value) string { return strings.ToLower(v.Text()) }

// byAKSCluster files control planes under their resource group, as written, and their name in Azure.
var byAKSCluster = &model.Index{
	Name:      "aks-cluster",
	Kinds:     []schema.GroupKind{kinds.ClassicControlPlane, kinds.ASOControlPlane},
	FleetWide: true,
	Keys: func(o *object.Object) []string {
		if a, ok := addressOf(o); ok {
			return []string{a.group + "/" + a.name}
		}
		return nil
	},
}

// byGroupAlias files parents under the Azure name of each ResourceGroup that has another name as an object.
var byGroupAlias = &model.Index{
	Name:      "resource-group-alias",
	Kinds:     Parents(),
	FleetWide: true,
	Keys: func(o *object.Object) (keys []string) {
		for _, group := range groupsOf(o) {
			if group.inAzure != group.name {
				keys = append(keys, group.inAzure)
			}
		}
		return keys
	},
}

type embeddedGroup struct{ name, inAzure string }

func groupsOf(parent *object.Object) (groups []embeddedGroup) {
	for _, entry := range aks.Entries(parent) {
		if object.IsKind(entry, kinds.ResourceGroup) {
			group := model.Resource{Field: model.Field{Value: entry}}
			groups = append(groups, embeddedGroup{group.Ref().Name, lower(group.AzureName().Value)})
		}
	}
	return groups
}

// azureGroup returns the name in Azure of a control plane's resource group.
// A ResourceGroup that no parent embeds is taken to have its own name there.
func azureGroup(ctx context.Context, view model.View, controlPlane *object.Object, a address) (string, error) {
	if !a.groupIsObject {
		return a.group, nil
	}
	key := entryKey(object.Ref{Kind: kinds.ResourceGroup, Name: a.group})
	parents, err := view.Find(ctx, model.Query{Index: byEntry, Namespace: controlPlane.Namespace, Key: key})
	for _, parent := range append([]*object.Object{controlPlane}, parents...) {
		for _, group := range groupsOf(parent) {
			if group.name == a.group {
				return group.inAzure, err
			}
		}
	}
	return a.group, err
}

// controlPlanesNamed returns the control planes that may manage an AKS cluster, under any name of its group.
func controlPlanesNamed(ctx context.Context, view model.View, group, name string) (found []*object.Object, err error) {
	parents, err := view.Find(ctx, model.Query{Index: byGroupAlias, Key: group})
	if err != nil {
		return nil, err
	}
	spellings := []string{group}
	for _, parent := range parents {
		for _, alias := range groupsOf(parent) {
			if alias.inAzure == group && !slices.Contains(spellings, alias.name) {
				spellings = append(spellings, alias.name)
			}
		}
	}
	for _, spelling := range spellings {
		more, err := view.Find(ctx, model.Query{Index: byAKSCluster, Key: spelling + "/" + name})
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

// aksCluster finds the other control planes of the subject's AKS cluster, if that is a new one.
func (s *search) aksCluster(ctx context.Context, old *object.Object) error {
	ours, ok := addressOf(s.subject)
	if was, _ := addressOf(old); !ok || was == ours {
		return nil
	}
	group, err := azureGroup(ctx, s.view, s.subject, ours)
	if err != nil {
		return err
	}
	others, err := controlPlanesNamed(ctx, s.view, group, ours.name)
	if err != nil {
		return err
	}
	var conflicts rule.Findings
	for _, other := range others {
		theirs, _ := addressOf(other)
		known := ours.subscription != "" && theirs.subscription != ""
		if known && ours.subscription != theirs.subscription {
			continue
		}
		if theirGroup, err := azureGroup(ctx, s.view, other, theirs); err != nil {
			return err
		} else if theirGroup != group {
			continue
		}
		conflict, err := s.conflictWith(ctx, other)
		if err != nil {
			return err
		} else if conflict == none {
			continue
		}
		proviso := ""
		if !known {
			proviso = "in one subscription "
		}
		finding := rule.Denyf(s.namePath(), "AKS cluster %s in resource group %s is also managed by %s in namespace %s, so %sthe two overwrite each other and deleting either deletes it",
			object.Quote(ours.name), object.Quote(group), other.Ref, object.Quote(other.Namespace), proviso).
			Fix("choose another name or resource group, or to take it over, first pause the other Cluster").RelatedTo(other.Ref)
		conflicts.Add(aks.DenyIf(known && conflict == active, finding))
	}
	s.report(conflicts)
	return nil
}

func (s *search) namePath() string {
	if s.subject.Kind == kinds.ClassicControlPlane {
		return "metadata.name"
	}
	return model.FirstResource(s.subject, kinds.ManagedCluster).AzureName().Path()
}
