package samples

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// finalizers holds what each kind's controller adds. Several borrow another kind's.
var finalizers = map[string]string{
	"Cluster":                     clusterv1.ClusterFinalizer,
	"MachinePool":                 clusterv1.MachinePoolFinalizer,
	"AzureCluster":                "azurecluster.infrastructure.cluster.x-k8s.io",
	"AzureMachinePool":            "azuremachinepool.infrastructure.cluster.x-k8s.io",
	"AzureManagedControlPlane":    "azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io",
	"AzureManagedMachinePool":     "azurecluster.infrastructure.cluster.x-k8s.io",
	"AzureASOManagedCluster":      clusterv1.ClusterFinalizer,
	"AzureASOManagedControlPlane": "azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io",
	"AzureASOManagedMachinePool":  clusterv1.ClusterFinalizer,
}

// change is a merge patch of what controllers write outside the status.
type change struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		ProviderIDList []string `json:"providerIDList,omitempty"`
	} `json:"spec,omitzero"`
}

// status is what controllers report, over all kinds.
type status struct {
	Ready          bool                                  `json:"ready,omitempty"`
	Replicas       *int64                                `json:"replicas,omitempty"`
	Version        string                                `json:"version,omitempty"`
	Initialization clusterv1.ClusterInitializationStatus `json:"initialization,omitzero"`
	Conditions     []metav1.Condition                    `json:"conditions,omitempty"`
}

// Reconcile does to stored objects what Cluster API and CAPZ would have done
// by the time the cluster runs: it adds cluster-name labels, owner references
// and finalizers, gives pools their nodes, and reports the running version and
// the status that clusterctl move requires. Each object is updated with the
// server's answer.
//
// Only links among objs are followed, so to add a pool, pass its Cluster with
// it. A topology is not expanded into objects.
func (objs Objects) Reconcile(ctx context.Context, c client.Client) error {
	changes := map[*unstructured.Unstructured]*change{}
	statuses := map[*unstructured.Unstructured]*status{}
	for _, obj := range objs {
		meta := metav1.ObjectMeta{Finalizers: obj.GetFinalizers(), OwnerReferences: obj.GetOwnerReferences()}
		if finalizer, ok := finalizers[obj.GetKind()]; ok && !slices.Contains(meta.Finalizers, finalizer) {
			meta.Finalizers = append(meta.Finalizers, finalizer)
		}
		changes[obj] = &change{Metadata: meta}
	}
	for _, link := range objs.links() {
		link.apply(&changes[link.dependent].Metadata)
	}

	for _, obj := range objs {
		switch obj.GetKind() {
		case "Cluster":
			statuses[obj] = provisioned()
		case "AzureManagedControlPlane", "AzureASOManagedControlPlane":
			statuses[obj] = &status{Ready: true, Version: text(obj, "spec", "version")}
		case "AzureCluster", "AzureManagedCluster", "AzureASOManagedCluster":
			statuses[obj] = &status{Ready: true}
		case "MachinePool":
			ids := providerIDs(obj)
			replicas := new(int64(len(ids)))
			changes[obj].Spec.ProviderIDList, statuses[obj] = ids, &status{Replicas: replicas}
			if pool := objs.referredTo(obj, "spec", "template", "spec", "infrastructureRef"); pool != nil {
				changes[pool].Spec.ProviderIDList, statuses[pool] = ids, &status{Ready: true, Replicas: replicas}
			}
		}
	}

	for _, obj := range objs {
		if err := write(ctx, c, obj, changes[obj], statuses[obj]); err != nil {
			return fmt.Errorf("reconciling %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

func write(ctx context.Context, c client.Client, obj *unstructured.Unstructured, ch *change, st *status) error {
	patch, err := json.Marshal(ch)
	if err != nil {
		return err
	}
	if err := c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch)); err != nil || st == nil {
		return err
	}
	if patch, err = json.Marshal(map[string]*status{"status": st}); err != nil {
		return err
	}
	return c.Status().Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch))
}

func provisioned() *status {
	return &status{
		Initialization: clusterv1.ClusterInitializationStatus{InfrastructureProvisioned: new(true), ControlPlaneInitialized: new(true)},
		Conditions: []metav1.Condition{{
			Type:               clusterv1.ClusterControlPlaneInitializedCondition,
			Status:             metav1.ConditionTrue,
			Reason:             clusterv1.ClusterControlPlaneInitializedReason,
			LastTransitionTime: metav1.Now(),
		}},
	}
}

// providerIDs names one scale set instance for each of a MachinePool's replicas.
func providerIDs(machinePool *unstructured.Unstructured) []string {
	replicas, found, _ := unstructured.NestedInt64(machinePool.Object, "spec", "replicas")
	if !found {
		replicas = 1
	}
	var ids []string
	for i := range replicas {
		ids = append(ids, fmt.Sprintf(
			"azure:///subscriptions/%s/resourceGroups/mc_%s/providers/Microsoft.Compute/virtualMachineScaleSets/aks-%s-vmss/virtualMachines/%d",
			subscription(machinePool.GetNamespace()), text(machinePool, "spec", "clusterName"), machinePool.GetName(), i))
	}
	return ids
}
