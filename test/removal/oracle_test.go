package removal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// storedPool is what the oracle reads of a pool in either API.
type storedPool struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Mode    string `json:"mode"`
		Scaling struct {
			MinSize *int `json:"minSize"`
		} `json:"scaling"`
		Resources []struct {
			Spec struct {
				Mode     string `json:"mode"`
				Count    *int   `json:"count"`
				MinCount *int   `json:"minCount"`
			} `json:"spec"`
		} `json:"resources"`
	} `json:"spec"`
}

func zero[N int | int32](n *N) bool { return n != nil && *n == 0 }

func (p storedPool) asksForSystemNodes() bool {
	if len(p.Spec.Resources) == 0 {
		return p.Spec.Mode == system && !zero(p.Spec.Scaling.MinSize)
	}
	spec := p.Spec.Resources[0].Spec
	return spec.Mode == system && !zero(spec.Count) && !zero(spec.MinCount)
}

// systemPools is the oracle: it names the System pools that would have nodes once
// the controllers had acted on what is stored. It uses none of the product's code.
func (c *cluster) systemPools(ctx context.Context) ([]string, error) {
	root, machinePools, pools := c.root(), &clusterv1.MachinePoolList{}, &unstructured.UnstructuredList{}
	pools.SetGroupVersionKind(c.pool("").GroupVersionKind())
	if err := errors.Join(
		cp.Client.Get(ctx, client.ObjectKeyFromObject(root), root),
		cp.Client.List(ctx, machinePools, client.InNamespace(c.namespace)),
		cp.Client.List(ctx, pools, client.InNamespace(c.namespace)),
	); err != nil {
		return nil, err
	}

	wanted := map[string]bool{}
	for _, m := range machinePools.Items {
		listed := !c.topology || slices.ContainsFunc(root.Spec.Topology.Workers.MachinePools, func(entry clusterv1.MachinePoolTopology) bool {
			return entry.Name == m.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel] && !zero(entry.Replicas)
		})
		if listed && m.DeletionTimestamp == nil && !zero(m.Spec.Replicas) {
			wanted[m.Spec.Template.Spec.InfrastructureRef.Name] = true
		}
	}
	var names []string
	for _, item := range pools.Items {
		var pool storedPool
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &pool); err != nil {
			return nil, err
		}
		if wanted[pool.Metadata.Name] && pool.Metadata.DeletionTimestamp == nil && pool.asksForSystemNodes() {
			names = append(names, pool.Metadata.Name)
		}
	}
	return names, nil
}

func (c *cluster) wantSystemPools(t *testing.T, want ...string) {
	t.Helper()
	got, err := c.systemPools(t.Context())
	must(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("the System pools are %q, want %q", got, want)
	}
}

// Each route is taken past the webhook, so the oracle is known to see every one.
func TestOracleSeesEveryRoute(t *testing.T) {
	lenient := startReplica(t, "--config="+writeFile(t, `{apiVersion: capz-guard/v1, kind: Config,
  rules: {system-pool: {mode: "off"}, pool-sync: {mode: "off"}, aks-limits: {mode: "off"}}}`))
	for _, api := range apis {
		for _, r := range slices.Concat(api.removals(), api.shrinkings()) {
			t.Run(api.name+"/"+r.name, func(t *testing.T) {
				c := newCluster(t, shape{api: api, modes: []string{system}, topology: r.topology})
				c.wantSystemPools(t, "a")
				c.sendTo(lenient)
				must(t, c.do(t.Context(), r, "a"))
				c.wantSystemPools(t)
			})
		}
	}
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
