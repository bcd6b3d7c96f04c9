package removal

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const (
	infrastructure = "infrastructure.cluster.x-k8s.io"
	clusterName    = "demo"
	// poolLabel holds a pool's name, for a deletecollection to select.
	poolLabel = "example.com/pool"

	system, user = "System", "User"
)

// api is one of CAPZ's two APIs for AKS.
type api struct {
	name, poolKind, controlPlaneKind string
	// poolSpec is formatted with a name and a mode.
	poolSpec string
	// settings is the JSON pointer to the parent of a pool's mode.
	settings string
}

var (
	classic = api{
		"classic", "AzureManagedMachinePool", "AzureManagedControlPlane",
		`{name: %s, mode: %s, sku: Standard_D4s_v5}`, "/spec",
	}
	aso = api{
		"aso", "AzureASOManagedMachinePool", "AzureASOManagedControlPlane",
		`{resources: [{apiVersion: containerservice.azure.com/v1api20240901, kind: ManagedClustersAgentPool, metadata: {name: %[1]s},
  spec: {azureName: %[1]s, mode: %[2]s, owner: {name: demo}, vmSize: Standard_D4s_v5, type: VirtualMachineScaleSets}}]}`,
		"/spec/resources/0/spec",
	}
	apis = []api{classic, aso}
)

// shape describes a running cluster. Its pools are named a, b and so on.
type shape struct {
	api      api
	modes    []string
	topology bool
	// noFinalizers makes a DELETE take the API server's other path, which removes the object at once.
	noFinalizers bool
}

// twoPools is the shape that most tests start from.
var twoPools = shape{api: classic, modes: []string{system, system}}

func poolName(i int) string { return string(rune('a' + i)) }

// cluster is a stored cluster, alone in its namespace.
type cluster struct {
	shape
	namespace string
}

var clustersMade atomic.Int64

func newCluster(t *testing.T, s shape) *cluster {
	t.Helper()
	c, err := s.create(t.Context())
	must(t, err)
	return c
}

func (s shape) create(ctx context.Context) (*cluster, error) {
	c := &cluster{s, fmt.Sprintf("cluster-%d", clustersMade.Add(1))}
	if err := cp.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}); err != nil {
		return nil, err
	}
	if err := c.addCluster(ctx); err != nil {
		return nil, err
	}
	for i, mode := range s.modes {
		if err := c.addPool(ctx, poolName(i), mode); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *cluster) addCluster(ctx context.Context) error {
	root := c.root()
	root.Finalizers = []string{clusterv1.ClusterFinalizer}
	root.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure, Kind: c.api.controlPlaneKind, Name: clusterName}
	if c.topology {
		root.Spec.Topology = clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: "aks"}, Version: samples.KubernetesVersion}
		for i := range c.modes {
			workers := &root.Spec.Topology.Workers
			workers.MachinePools = append(workers.MachinePools, clusterv1.MachinePoolTopology{Class: "pool", Name: poolName(i)})
		}
	}
	return cp.Client.Create(ctx, root)
}

// addPool stores a pool and its MachinePool as their controllers would leave them.
func (c *cluster) addPool(ctx context.Context, name, mode string) error {
	labels := map[string]string{clusterv1.ClusterNameLabel: clusterName, poolLabel: name}
	if c.topology {
		labels[clusterv1.ClusterTopologyOwnedLabel] = ""
		labels[clusterv1.ClusterTopologyMachinePoolNameLabel] = name
	}
	var finalizers []string
	if !c.noFinalizers {
		finalizers = []string{"example.com/controller"}
	}

	machinePool := c.machinePool(name)
	machinePool.Labels, machinePool.Finalizers = labels, finalizers
	machinePool.Spec = clusterv1.MachinePoolSpec{ClusterName: clusterName, Replicas: new(int32(1))}
	machinePool.Spec.Template.Spec = clusterv1.MachineSpec{
		ClusterName:       clusterName,
		Bootstrap:         clusterv1.Bootstrap{DataSecretName: new("")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure, Kind: c.api.poolKind, Name: name},
	}
	if err := cp.Client.Create(ctx, machinePool); err != nil {
		return err
	}

	pool := c.pool(name)
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{spec: "+c.api.poolSpec+"}", name, mode), &pool.Object); err != nil {
		return err
	}
	pool.SetLabels(labels)
	pool.SetFinalizers(finalizers)
	pool.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(machinePool, clusterv1.GroupVersion.WithKind("MachinePool"))})
	node := fmt.Sprintf("azure:///subscriptions/0/resourceGroups/%s/providers/Microsoft.Compute/virtualMachineScaleSets/%s/virtualMachines/0", c.namespace, name)
	if err := unstructured.SetNestedStringSlice(pool.Object, []string{node}, "spec", "providerIDList"); err != nil {
		return err
	}
	return cp.Client.Create(ctx, pool)
}

// root, machinePool and pool return objects that hold only their names.

func (c *cluster) root() *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: clusterName}}
}

func (c *cluster) machinePool(name string) *clusterv1.MachinePool {
	return &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name}}
}

func (c *cluster) pool(name string) *unstructured.Unstructured {
	pool := &unstructured.Unstructured{}
	pool.SetAPIVersion(infrastructure + "/v1beta1")
	pool.SetKind(c.api.poolKind)
	pool.SetNamespace(c.namespace)
	pool.SetName(name)
	return pool
}

// do takes a route to one of the cluster's pools, as the administrator.
func (c *cluster) do(ctx context.Context, r route, pool string) error {
	return r.take(ctx, cp.Client, c, pool)
}

// try is do as a dry run.
func (c *cluster) try(ctx context.Context, r route, pool string) error {
	return r.take(ctx, client.NewDryRunClient(cp.Client), c, pool)
}

// intercept gives the cluster's admission requests to an interceptor.
func (c *cluster) intercept(interceptor stack.Interceptor) {
	interceptors.Store(c.namespace, interceptor)
}

// sendTo sends the cluster's admission requests to one replica.
func (c *cluster) sendTo(replica *stack.Replica) {
	c.intercept(func(ctx context.Context, call *stack.Call) bool {
		call.Replica = replica
		return forward(ctx, call)
	})
}
