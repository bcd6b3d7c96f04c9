package deletionprotection

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

const anyProtected = "protected"

var protectedByNamespace = &model.Index{
	Name: "protected-by-namespace", Kinds: protectable,
	Keys: func(o *object.Object) []string {
		if !labelled(o) {
			return nil
		}
		return []string{anyProtected}
	},
}

// protectedInFleet files a labelled object under each kind that its label protects.
var protectedInFleet = &model.Index{
	Name: "protected-by-kind", Kinds: protectable, FleetWide: true,
	Keys: func(o *object.Object) []string {
		if !labelled(o) {
			return nil
		}
		var related []schema.GroupKind
		switch o.Kind {
		case kinds.Cluster:
			cluster := model.Cluster{Object: o}
			related = append(related, cluster.ControlPlaneRef().Kind, cluster.InfrastructureRef().Kind)
		case kinds.MachinePool:
			related = append(related, model.MachinePool{Object: o}.InfrastructureRef().Kind)
		default:
			related = append(related, kinds.MachinePool)
		}
		keys := []string{o.Kind.String()}
		for _, kind := range related {
			keys = append(keys, kind.String())
		}
		return keys
	},
}

// CheckNamespace judges the DELETE of a Namespace.
func CheckNamespace(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	protected, err := findProtected(ctx, req, model.Query{Index: protectedByNamespace, Namespace: req.Old.Name, Key: anyProtected})
	if protected == nil {
		return nil, err
	}
	return rule.Findings{refuse("metadata.name", "this would delete everything in the namespace", protected)}, nil
}

// CheckCRD judges the DELETE of a CustomResourceDefinition.
func CheckCRD(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	kind := definedKind(req.Old)
	if kind.Kind == "" {
		return nil, nil
	}
	protected, err := findProtected(ctx, req, model.Query{Index: protectedInFleet, Key: kind.String()})
	if protected == nil {
		return nil, err
	}
	act := "this would delete every " + object.Quote(kind.Kind) + ", also in namespace " + object.Quote(protected.Namespace)
	return rule.Findings{refuse("spec.names.kind", act, protected)}, nil
}

// definedKind returns the kind that a CRD defines. For a known kind its name is enough.
func definedKind(crd *object.Object) schema.GroupKind {
	for _, kind := range kinds.Known() {
		if crd.Name == kinds.APIOf(kind).Resource+"."+kind.Group {
			return kind
		}
	}
	return schema.GroupKind{Group: crd.Get("spec.group").Text(), Kind: crd.Get("spec.names.kind").Text()}
}

// findProtected returns one labelled object that is not being deleted or moved, or nil. There may be
// thousands, so it confirms those in the cache one by one before it lists any.
func findProtected(ctx context.Context, req *rule.Request, query model.Query) (*object.Object, error) {
	suggested, _ := req.Cached().Find(ctx, query) // An error does no harm here, since a list follows.
	if protected, err := firstInLiveCluster(ctx, req, suggested); protected != nil || err != nil {
		return protected, err
	}
	query.Sweep = &model.Sweep{Kinds: protectable, Selector: Label + "=true"}
	all, err := req.Find(ctx, query)
	if err != nil {
		return nil, err
	}
	return firstInLiveCluster(ctx, req, all)
}

func firstInLiveCluster(ctx context.Context, req *rule.Request, candidates []*object.Object) (*object.Object, error) {
	// Clusters come first, since naming one makes the clearest message.
	slices.SortStableFunc(candidates, func(a, b *object.Object) int {
		return slices.Index(protectable, a.Kind) - slices.Index(protectable, b.Kind)
	})
	for _, candidate := range candidates {
		current, err := req.Get(ctx, candidate.Ref)
		if err != nil {
			return nil, err
		}
		if !labelled(current) {
			continue
		}
		if staying, err := inLiveCluster(ctx, req, current); err != nil {
			return nil, err
		} else if staying {
			return current, nil
		}
	}
	return nil, nil
}

// inLiveCluster reports whether a stored object belongs to a Cluster, and neither is on its way out.
func inLiveCluster(ctx context.Context, view model.View, o *object.Object) (bool, error) {
	place, err := model.LocateStored(ctx, view, o)
	return err == nil && place.Cluster.Object != nil && !place.Phase.Leaving(), err
}
