package model_test

import (
	"fmt"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

func TestOneModelOverBothAPIs(t *testing.T) {
	everywhere(t, "update: MachinePool/demo-sys", func(t *testing.T, view model.View, change *model.Change) {
		place, err := model.Locate(t.Context(), view, change, false)
		if err != nil {
			t.Fatal(err)
		}
		pool, err := model.PoolOf(t.Context(), view, place.MachinePool)
		if err != nil {
			t.Fatal(err)
		}
		plane, err := model.ControlPlaneOf(t.Context(), view, place.Cluster)
		if err != nil {
			t.Fatal(err)
		}
		machinePool, err := model.MachinePoolOf(t.Context(), view, pool.Object, false)
		if err != nil {
			t.Fatal(err)
		}
		replicas, _ := machinePool.Replicas()
		got := fmt.Sprintln(pool.System(), pool.HasNodes(), pool.AzureName().Text(), pool.Mode().Path(),
			plane.Version().Text(), plane.RunningVersion(), machinePool.Version(), replicas)
		spec := apis[0].spec
		if pool.ASO() {
			spec = apis[1].spec
		}
		if want := "true true sys " + spec + ".mode v1.33.2 v1.33.2 v1.33.2 3\n"; got != want {
			t.Errorf("got %swant %s", got, want)
		}
	})
}

func TestPool(t *testing.T) {
	const agentPool = `"apiVersion":"containerservice.azure.com/v1api20240901","kind":"ManagedClustersAgentPool"`
	of := func(ref object.Ref, text string) model.Pool {
		ref.Name = "p"
		return model.Pool{Object: &object.Object{Ref: ref, Root: object.MustParse(text)}}
	}
	classic, aso, template := object.Ref{Kind: kinds.ClassicPool}, object.Ref{Kind: kinds.ASOPool}, object.Ref{Kind: kinds.ClassicPoolTemplate}
	for _, c := range []struct {
		pool model.Pool
		want string
	}{
		{model.Pool{}, "system=false nodes=false name= autoscaling=false spec.scaling.minSize=unset"},
		{of(classic, `{"spec":{"mode":"system","scaling":{"minSize":0},"providerIDList":["a"]}}`),
			"system=false nodes=true name=p autoscaling=true spec.scaling.minSize=0"},
		{of(template, `{"spec":{"template":{"spec":{"mode":"System","name":"n"}}}}`),
			"system=true nodes=false name=n autoscaling=false spec.template.spec.scaling.minSize=unset"},
		{of(aso, `{"spec":{"providerIDList":"a","resources":[null,{"kind":"ManagedClustersAgentPool"},
			{`+agentPool+`,"metadata":{"name":"e"},"spec":{"mode":"System","enableAutoScaling":true,"minCount":2}},{`+agentPool+`}]}}`),
			"system=true nodes=false name=e autoscaling=true spec.resources[2].spec.minCount=2"},
	} {
		on, minimum, _ := c.pool.Autoscaling()
		got := fmt.Sprintf("system=%v nodes=%v name=%s autoscaling=%v %s=%s",
			c.pool.System(), c.pool.HasNodes(), c.pool.AzureName().Text(), on, minimum.Path(), minimum)
		if got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
