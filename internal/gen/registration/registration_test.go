package registration

import (
	"context"
	"reflect"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

type validator struct{ info rule.Info }

func (v *validator) Describe() rule.Info { return v.info }
func (*validator) Validate(context.Context, *rule.Request) (rule.Findings, error) {
	return nil, nil
}

type mutator struct{ info rule.Info }

func (m *mutator) Describe() rule.Info                                        { return m.info }
func (*mutator) Mutate(context.Context, *rule.Request) ([]object.Edit, error) { return nil, nil }

func TestDeclarationsReachTheChart(t *testing.T) {
	content, err := Generate([]rule.Rule{
		&mutator{rule.Info{ID: "opt-in", Off: true, Targets: []rule.Target{{Kind: kinds.Secret, Operations: rule.On(rule.Create), Condition: "true"}}}},
		&validator{rule.Info{ID: "check", Targets: []rule.Target{
			{Kind: schema.GroupKind{Group: "example.com", Kind: "Goose"}, Resource: "geese", Operations: rule.On(rule.Delete), FailOpen: true},
			{Kind: kinds.MachinePool, Operations: rule.On(rule.Update), Fields: []string{"spec.b", "spec.a"}, Scale: true, ScaleCondition: "false"},
		}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	var got data
	if err := yaml.UnmarshalStrict(content, &got); err != nil {
		t.Fatal(err)
	}
	want := []declaration{
		{ID: "opt-in", Route: "mutate", Mode: engine.Off, Targets: []target{{Kind: "Secret", Operations: rule.On(rule.Create), Condition: "true"}}},
		{ID: "check", Route: "validate", Mode: engine.Deny, Targets: []target{
			{Group: "cluster.x-k8s.io", Kind: "MachinePool", Operations: rule.On(rule.Update), Fields: []string{"spec.a", "spec.b"}, Scale: true, ScaleCondition: "false"},
			{Group: "example.com", Kind: "Goose", Resource: "geese", Operations: rule.On(rule.Delete), FailOpen: true},
		}},
	}
	if len(got.Rules) != 4 || !reflect.DeepEqual(got.Rules[:2], want) {
		t.Fatalf("got %+v\nwant %+v and the two override rules", got.Rules, want)
	}
	for _, override := range got.Rules[2:] {
		if !override.Fixed || len(override.Targets) != 2 {
			t.Errorf("%+v should be fixed, and cover the validator's two kinds", override)
		}
	}
	for key, want := range map[string]servedKind{
		"/Namespace":                   {Resource: "namespaces", Versions: []string{"v1"}, Scope: "Cluster"},
		"cluster.x-k8s.io/MachinePool": {Resource: "machinepools", Versions: []string{"v1beta2", "v1beta1"}, Scope: "Namespaced"},
	} {
		if !reflect.DeepEqual(got.Kinds[key], want) {
			t.Errorf("%s: got %+v, want %+v", key, got.Kinds[key], want)
		}
	}
}

func TestOnlyCachedKindsMayBeWatched(t *testing.T) {
	got, err := readRules(model.Needs{
		Reads: []model.Read{
			{Kind: kinds.MachinePool}, {Kind: kinds.MachinePool, OnDemand: true},
			{Kind: kinds.ClusterClass, OnDemand: true},
			{Kind: kinds.Cluster, OnDemand: true},
		},
		Indexes: []*model.Index{{Kinds: []schema.GroupKind{kinds.Cluster, kinds.Namespace}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: []string{"cluster.x-k8s.io"}, Resources: []string{"clusters", "machinepools"}, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: []string{"cluster.x-k8s.io"}, Resources: []string{"clusterclasses"}, Verbs: []string{"get", "list"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFaultyDeclarationsAreRefused(t *testing.T) {
	for want, info := range map[string]rule.Info{
		"reads Secrets":         {ID: "a", Needs: model.Needs{Reads: []model.Read{{Kind: kinds.Secret, OnDemand: true}}}},
		"a target needs a kind": {ID: "a", Targets: []rule.Target{{Kind: kinds.Cluster}}},
	} {
		if _, err := Generate([]rule.Rule{&validator{info}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
