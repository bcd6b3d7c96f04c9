package live

import (
	"context"
	"encoding/json"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Authorizer asks the API server who may set overrides.
type Authorizer struct{ Client *kube.Client }

// MayOverride reports whether a user may override a rule in a namespace. It serves as engine.State.Authorize.
func (a Authorizer) MayOverride(ctx context.Context, userInfo object.Value, namespace, ruleID string) (bool, error) {
	var user authenticationv1.UserInfo
	if json.Unmarshal(userInfo.Raw(), &user) != nil || (user.Username == "" && len(user.Groups) == 0) {
		return false, nil //nolint:nilerr // A request that names no one has no permissions.
	}
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "use", Group: "capz-guard", Resource: "overrides", Name: ruleID, Namespace: namespace,
		},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	review, err := a.Client.AccessReviews.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("checking the permission to override: %w", err)
	}
	return review.Status.Allowed, nil
}
