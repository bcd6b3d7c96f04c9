package deletionprotection

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

var byIdentity = &model.Index{
	Name: "identity", Kinds: []schema.GroupKind{kinds.ClassicControlPlane, kinds.AzureCluster}, FleetWide: true,
	Keys: func(o *object.Object) []string { return []string{identityOf(o)} },
}

// identityOf returns the namespace and name of the identity that an object uses.
func identityOf(o *object.Object) string {
	namespace := o.Get("spec.identityRef.namespace").Text()
	if namespace == "" {
		namespace = o.Namespace
	}
	return namespace + "/" + o.Get("spec.identityRef.name").Text()
}

// CheckIdentity judges the DELETE of an AzureClusterIdentity. One identity may serve
// a whole fleet, so it reads only as many of its users as it takes to find a live one.
func CheckIdentity(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	key := req.Old.Namespace + "/" + req.Old.Name
	users, err := req.Cached().Find(ctx, model.Query{Index: byIdentity, Key: key})
	if err != nil {
		return nil, err
	}
	for _, cached := range users {
		user, err := req.Get(ctx, cached.Ref)
		if err != nil {
			return nil, err
		}
		if user == nil || identityOf(user) != key {
			continue
		}
		if live, err := inLiveCluster(ctx, req, user); err != nil {
			return nil, err
		} else if !live {
			continue
		}
		finding := rule.Denyf("metadata.name", "%s in namespace %s still uses this identity, and without it can be neither changed nor deleted",
			user.Ref, object.Quote(user.Namespace)).Fix("first point that cluster at another identity, or delete the cluster")
		if req.Old.Annotation(model.DeleteForMoveAnnotation).Exists() {
			finding.Severity, finding.Remedy = rule.Warn, "create the identity here again once the move is done"
		}
		return rule.Findings{finding}, nil
	}
	return nil, nil
}
