package celrule

import (
	"slices"
	"testing"
)

func TestFieldsOfAnExpression(t *testing.T) {
	for expression, want := range map[string][]string{
		`object.spec.sku != "a"`: {"spec", "spec.sku"},
		`has(object.spec.sku) && oldObject.spec.mode == cluster.spec.x`: {"spec"},
		`object.?spec.?tags.orValue({})["a.b/c"] == "d"`:                {"spec", "spec.tags", "spec.tags[a.b/c]"},
		`object.zones[0] == "1"`:                                        {"zones", "zones[]"},
		`object.pools.all(p, p.taints.exists(t, t.key == "a"))`:         {"pools", "pools[]", "pools[].taints", "pools[].taints[]", "pools[].taints[].key"},
		`["a"].all(x, x != "")`:                                         nil,
	} {
		if p, err := compile(expression); err != nil {
			t.Error(err)
		} else if !slices.Equal(p.fields, want) {
			t.Errorf("%s: got %q, want %q", expression, p.fields, want)
		}
	}
}
