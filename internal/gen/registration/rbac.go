package registration

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
)

// policyRule is an rbacv1.PolicyRule with the tags that the YAML encoder reads.
type policyRule struct {
	APIGroups []string `yaml:"apiGroups,flow"`
	Resources []string `yaml:"resources"`
	Verbs     []string `yaml:"verbs,flow"`
}

// readRules grants get and list on every kind that is read, and watch on those that are cached.
func readRules(needs model.Needs) ([]rbacv1.PolicyRule, error) {
	cached := map[schema.GroupKind]bool{}
	for _, read := range needs.Reads {
		cached[read.Kind] = cached[read.Kind] || !read.OnDemand
	}
	for _, index := range needs.Indexes {
		for _, kind := range index.Kinds {
			cached[kind] = true
		}
	}
	if _, ok := cached[kinds.Secret]; ok {
		return nil, errors.New("a rule reads Secrets, which hold Azure credentials; the chart grants no access to them")
	}

	var rules []rbacv1.PolicyRule
	for _, kind := range slices.SortedFunc(maps.Keys(cached), func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	}) {
		verbs := []string{"get", "list"}
		if cached[kind] {
			verbs = append(verbs, "watch")
		}
		i := slices.IndexFunc(rules, func(r rbacv1.PolicyRule) bool {
			return r.APIGroups[0] == kind.Group && slices.Equal(r.Verbs, verbs)
		})
		if i < 0 {
			i, rules = len(rules), append(rules, rbacv1.PolicyRule{APIGroups: []string{kind.Group}, Verbs: verbs})
		}
		rules[i].Resources = append(rules[i].Resources, kinds.APIOf(kind).Resource)
	}
	return rules, nil
}
