package removal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// route is one way to change a pool.
type route struct {
	name string
	// topology is whether it needs a Cluster with one.
	topology bool
	take     func(ctx context.Context, as client.Client, c *cluster, pool string) error
}

var (
	deletePool = route{name: "delete", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.Delete(ctx, c.pool(pool))
	}}
	deleteCollection = route{name: "deletecollection", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.DeleteAllOf(ctx, c.pool(""), client.InNamespace(c.namespace), client.MatchingLabels{poolLabel: pool})
	}}
	deleteMachinePool = route{name: "MachinePool delete", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.Delete(ctx, c.machinePool(pool))
	}}
	repoint = route{name: "repoint", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.Patch(ctx, c.machinePool(pool), set("/spec/template/spec/infrastructureRef/name", `"not-`+pool+`"`))
	}}
	// A User pool takes the entry's place, since pool-sync always refuses a list with no agent pool.
	dropEntry = route{name: "entry drop", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		spec, err := yaml.YAMLToJSON(fmt.Appendf(nil, c.api.poolSpec, "not"+pool, user))
		if err != nil {
			return err
		}
		return as.Patch(ctx, c.pool(pool), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":%s}`, spec)))
	}}
	demote  = setting("demotion", "mode", `"User"`)
	promote = setting("promotion", "mode", `"System"`)

	dropFromTopology = topologyEdit("topology drop", func(entries []clusterv1.MachinePoolTopology, i int) []clusterv1.MachinePoolTopology {
		if len(entries) == 1 {
			return nil // The schema refuses an empty list.
		}
		return slices.Delete(entries, i, i+1)
	})
	zeroInTopology = topologyEdit("zero in the topology", func(entries []clusterv1.MachinePoolTopology, i int) []clusterv1.MachinePoolTopology {
		entries[i].Replicas = new(int32(0))
		return entries
	})
	zeroReplicas = route{name: "zero replicas", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.Patch(ctx, c.machinePool(pool), set("/spec/replicas", "0"))
	}}
	zeroByScale = route{name: "zero by scale", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.SubResource("scale").Patch(ctx, c.machinePool(pool), set("/spec/replicas", "0"), client.WithSubResourceBody(&autoscalingv1.Scale{}))
	}}
	autoscaleToZero = route{name: "autoscaling to zero", take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		if c.api == classic {
			return as.Patch(ctx, c.pool(pool), set("/spec/scaling", `{"minSize":0,"maxSize":3}`))
		}
		at := c.api.settings
		return as.Patch(ctx, c.pool(pool), set(at+"/enableAutoScaling", "true", at+"/minCount", "0", at+"/maxCount", "3"))
	}}
	zeroCount = setting("zero count", "count", "0")
)

// removals are the routes by which a pool stops being a System pool of its cluster.
func (a api) removals() []route {
	routes := []route{deletePool, deleteCollection, demote, deleteMachinePool, repoint, dropFromTopology}
	if a == aso {
		return append(routes, dropEntry)
	}
	return routes
}

// shrinkings are the routes by which a pool can be left with no nodes.
func (a api) shrinkings() []route {
	routes := []route{zeroReplicas, zeroByScale, zeroInTopology, autoscaleToZero}
	if a == aso {
		return append(routes, zeroCount)
	}
	return routes
}

// set returns a JSON patch from pairs of a pointer and a JSON value.
func set(pairs ...string) client.Patch {
	var operations []string
	for pair := range slices.Chunk(pairs, 2) {
		operations = append(operations, fmt.Sprintf(`{"op":"add","path":%q,"value":%s}`, pair[0], pair[1]))
	}
	return client.RawPatch(types.JSONPatchType, []byte("["+strings.Join(operations, ",")+"]"))
}

func setting(name, field, value string) route {
	return route{name: name, take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return as.Patch(ctx, c.pool(pool), set(c.api.settings+"/"+field, value))
	}}
}

// topologyEdit reads, edits and updates the Cluster, again if another write came first.
func topologyEdit(name string, edit func(entries []clusterv1.MachinePoolTopology, i int) []clusterv1.MachinePoolTopology) route {
	return route{name: name, topology: true, take: func(ctx context.Context, as client.Client, c *cluster, pool string) error {
		return retry.RetryOnConflict(retry.DefaultRetry, func() error {
			root := c.root()
			if err := as.Get(ctx, client.ObjectKeyFromObject(root), root); err != nil {
				return err
			}
			entries := &root.Spec.Topology.Workers.MachinePools
			*entries = edit(*entries, slices.IndexFunc(*entries, func(e clusterv1.MachinePoolTopology) bool { return e.Name == pool }))
			return as.Update(ctx, root)
		})
	}}
}
