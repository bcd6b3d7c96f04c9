package neighbours

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Cluster API reconciles an object at most once in a second, so polling faster only costs CPU.
	pollEvery = 500 * time.Millisecond
	// patience bounds each wait. It is sized for a busy machine with two cores.
	patience = 3 * time.Minute
)

// Parts are the stored objects of an AKS cluster.
type Parts struct {
	Cluster                      *clusterv1.Cluster
	ControlPlane, Infrastructure *unstructured.Unstructured
	// Pools are by the name of the topology's entry, or else of the MachinePool.
	Pools map[string]Pool
}

// Pool is a MachinePool, and the object of CAPZ that it refers to.
type Pool struct {
	MachinePool *clusterv1.MachinePool
	Object      *unstructured.Unstructured
}

// Parts reads a cluster. It fails if a reference leads nowhere.
func (m *Management) Parts(ctx context.Context, cluster client.ObjectKey) (p Parts, err error) {
	p = Parts{Cluster: &clusterv1.Cluster{}, Pools: map[string]Pool{}}
	if err := m.Client.Get(ctx, cluster, p.Cluster); err != nil {
		return p, err
	}
	if p.ControlPlane, err = referent(ctx, m.Client, cluster.Namespace, p.Cluster.Spec.ControlPlaneRef); err != nil {
		return p, fmt.Errorf("reading the control plane: %w", err)
	}
	if p.Infrastructure, err = referent(ctx, m.Client, cluster.Namespace, p.Cluster.Spec.InfrastructureRef); err != nil {
		return p, fmt.Errorf("reading the infrastructure cluster: %w", err)
	}
	var list clusterv1.MachinePoolList
	if err := m.Client.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
		return p, err
	}
	for _, machinePool := range list.Items {
		obj, err := referent(ctx, m.Client, cluster.Namespace, machinePool.Spec.Template.Spec.InfrastructureRef)
		if err != nil {
			return p, fmt.Errorf("reading the pool of MachinePool %s: %w", machinePool.Name, err)
		}
		name := cmp.Or(machinePool.Labels[clusterv1.ClusterTopologyMachinePoolNameLabel], machinePool.Name)
		if _, taken := p.Pools[name]; taken {
			return p, fmt.Errorf("the entry %s has two MachinePools", name)
		}
		p.Pools[name] = Pool{&machinePool, obj}
	}
	return p, nil
}

func referent(ctx context.Context, c client.Reader, namespace string, ref clusterv1.ContractVersionedObjectReference) (*unstructured.Unstructured, error) {
	if ref.APIGroup != capzGroup {
		return nil, fmt.Errorf("the reference %v is to no object of CAPZ", ref)
	}
	obj := capzObject(ref.Kind)
	return obj, c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, obj)
}

// AwaitConverged waits until a cluster's topology, if it has one, is reconciled
// at the Cluster's generation, with one MachinePool for each entry. With the
// stand-in, the cluster must also run its version and have its nodes. It writes
// nothing, and so cannot tell that a class or a template has changed: see Resync.
func (m *Management) AwaitConverged(ctx context.Context, cluster client.ObjectKey) (p Parts, err error) {
	err = Await(ctx, "Cluster "+cluster.String()+" to converge", func(ctx context.Context) (err error) {
		if p, err = m.Parts(ctx, cluster); err != nil {
			return errors.Join(err, p.reconciled())
		}
		if m.capz == nil {
			return p.reconciled()
		}
		return errors.Join(p.reconciled(), p.running())
	})
	if err != nil {
		err = fmt.Errorf("%w\n%s%s", err, m.Errors(cluster.Namespace), m.Answers(cluster.Namespace).ToControllers().Denials())
	}
	return p, err
}

func (p Parts) reconciled() error {
	topology := p.Cluster.Spec.Topology
	if !topology.IsDefined() {
		return nil
	}
	condition := meta.FindStatusCondition(p.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	if condition == nil || condition.Status != metav1.ConditionTrue || condition.ObservedGeneration != p.Cluster.Generation {
		return fmt.Errorf("at generation %d the topology's condition is %v", p.Cluster.Generation, condition)
	}
	entries := topology.Workers.MachinePools
	if len(p.Pools) != len(entries) || slices.ContainsFunc(entries, func(entry clusterv1.MachinePoolTopology) bool { return p.Pools[entry.Name].Object == nil }) {
		return fmt.Errorf("the entries with a MachinePool are %q", slices.Sorted(maps.Keys(p.Pools)))
	}
	return nil
}

func (p Parts) running() error {
	status := p.Cluster.Status
	if provisioned := status.Initialization.InfrastructureProvisioned; provisioned == nil || !*provisioned {
		return errors.New("the infrastructure is not provisioned")
	}
	if !meta.IsStatusConditionTrue(status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition) || !p.Cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return errors.New("the control plane is not initialized")
	}
	want, _, _ := unstructured.NestedString(p.ControlPlane.Object, "spec", "version")
	if got, _, _ := unstructured.NestedString(p.ControlPlane.Object, "status", "version"); got != want {
		return fmt.Errorf("the control plane runs %q, not %s", got, want)
	}
	for name, pool := range p.Pools {
		spec, running := pool.MachinePool.Spec, pool.MachinePool.Status.Replicas
		if pool.MachinePool.DeletionTimestamp != nil || pool.Object.GetDeletionTimestamp() != nil {
			return fmt.Errorf("the pool %s is terminating", name)
		}
		if running == nil || *running != *spec.Replicas || len(spec.ProviderIDList) != int(*spec.Replicas) {
			return fmt.Errorf("the pool %s does not have its %d nodes", name, *spec.Replicas)
		}
	}
	return nil
}

// Resync has the topology controller look at a Cluster again, as it does by
// itself every ten minutes. Call it between the edit of a class or a template
// and AwaitConverged. It clears the topology's condition and annotates the Cluster.
func (m *Management) Resync(ctx context.Context, key client.ObjectKey) error {
	cluster := &clusterv1.Cluster{}
	if err := Await(ctx, "the ClusterClass to be reconciled", func(ctx context.Context) error {
		class := &clusterv1.ClusterClass{}
		if err := m.Client.Get(ctx, key, cluster); err != nil {
			return err
		}
		if err := m.Client.Get(ctx, cluster.GetClassKey(), class); err != nil || class.Status.ObservedGeneration == class.Generation {
			return err
		}
		return fmt.Errorf("its conditions are %v", class.Status.Conditions)
	}); err != nil {
		return err
	}
	return retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: 50 * time.Millisecond}, func() error {
		if err := m.Client.Get(ctx, key, cluster); err != nil {
			return err
		}
		meta.RemoveStatusCondition(&cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
		if err := m.Client.Status().Update(ctx, cluster); err != nil {
			return err
		}
		annotate(cluster, "test.capz-guard/resync", rand.String(8))
		return m.Client.Update(ctx, cluster)
	})
}

// AwaitGone waits until none of the objects, which share a namespace, is stored.
func (m *Management) AwaitGone(ctx context.Context, objs ...client.Object) error {
	for _, obj := range objs {
		if err := awaitGone(ctx, m.Client, obj); err != nil {
			namespace := cmp.Or(obj.GetNamespace(), obj.GetName())
			return fmt.Errorf("%w\n%s%s", err, m.Errors(namespace), m.Answers(namespace).ToControllers().Denials())
		}
	}
	return nil
}

func awaitGone(ctx context.Context, c client.Reader, obj client.Object) error {
	return Await(ctx, obj.GetName()+" to go", func(ctx context.Context) error {
		stored, _ := obj.DeepCopyObject().(client.Object)
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), stored); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s is there, with the finalizers %q and the deletion time %v", stored.GetObjectKind().GroupVersionKind().Kind, stored.GetFinalizers(), stored.GetDeletionTimestamp())
	})
}

// Await calls check until it passes, for as long as the controllers may take. Its error holds the last failure.
func Await(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollEvery, patience, true, func(ctx context.Context) (bool, error) {
		failure := check(ctx)
		if ctx.Err() == nil {
			last = failure
		}
		return failure == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, errors.Join(err, last))
	}
	return nil
}
