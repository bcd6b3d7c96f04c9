package validators

import (
	"context"
	_ "embed"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/deletionprotection"
)

//go:embed examples/deletion-protection.yaml
var deletionProtectionExamples string

// Match conditions. The label may be on a MachinePool's pool, which the API server does not see.
const (
	wasPaused = "oldObject.?spec.?paused.orValue(false) || '" + model.PausedAnnotation + "' in oldObject.metadata.?annotations.orValue({})"

	wasAzureMachinePool = "oldObject.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') in " +
		"['AzureManagedMachinePool', 'AzureASOManagedMachinePool', 'AzureMachinePool']"
	isSelfManagedCluster = "object.?spec.?infrastructureRef.?kind.orValue('') == 'AzureCluster'"
)

type deletionProtection struct{}

func newDeletionProtection() rule.Rule { return &deletionProtection{} }

func (*deletionProtection) Describe() rule.Info {
	targets := []rule.Target{
		{Kind: kinds.Cluster, Operations: rule.On(rule.Delete), Condition: deletionprotection.Condition},
		// Only a warning is at stake, so an outage need not stop a teardown.
		{Kind: kinds.Cluster, Operations: rule.On(rule.Delete), Condition: wasPaused, FailOpen: true},
		{Kind: kinds.Cluster, Operations: rule.On(rule.Update), Fields: []string{model.TopologyPoolsPath}, Condition: mayBeAKSCluster + " || " + isSelfManagedCluster},
		{Kind: kinds.MachinePool, Operations: rule.On(rule.Delete), Condition: wasAzureMachinePool + " || " + deletionprotection.Condition},
		{Kind: kinds.Namespace, Operations: rule.On(rule.Delete), FailOpen: true},
		{Kind: kinds.CRD, Operations: rule.On(rule.Delete), Condition: "oldObject.metadata.name.endsWith('.cluster.x-k8s.io')", FailOpen: true},
	}
	for _, kind := range []schema.GroupKind{
		kinds.ClassicCluster, kinds.ClassicControlPlane, kinds.ClassicPool, kinds.AzureCluster, kinds.AzureMachinePool, kinds.AzureClusterIdentity,
	} {
		targets = append(targets, rule.Target{Kind: kind, Operations: rule.On(rule.Delete)})
	}
	for _, kind := range []schema.GroupKind{kinds.ASOCluster, kinds.ASOControlPlane, kinds.ASOPool} {
		targets = append(targets, rule.Target{Kind: kind, Operations: rule.On(rule.Update, rule.Delete), Fields: []string{"spec.resources"}})
	}
	return rule.Info{
		ID:      "deletion-protection",
		Summary: "Refuses to delete a protected cluster or pool, an embedded AKS cluster or resource group, or an identity in use.",
		Description: "A GitOps account needs the right to delete, so RBAC cannot stop a wrong prune. Label a Cluster or a pool\n`" +
			deletionprotection.Label + `: "true"` + "`" + `; to delete it later, remove the label in an earlier commit.

**Denied:**

- Deleting a labelled Cluster, or the CAPZ control plane or infrastructure cluster that it refers to. Its pools
  stay free to come and go.
- Deleting a labelled pool or its MachinePool, or dropping it from spec.resources or the topology. The label may be on either.
- Deleting the Namespace or the CRD that holds any of these. The API server removes a deleted CRD's objects
  without asking any webhook.
- Dropping or renaming a ManagedCluster or ResourceGroup in spec.resources, label or not: CAPZ deletes it from Azure.
- Deleting an AzureClusterIdentity that a cluster uses, unless that cluster is being deleted.

**Warned about:** deleting that identity during a move; deleting a paused Cluster outside a move; dropping any
other embedded resource, one whose reconcile policy keeps it in Azure, or one that Azure never created.

Namespace and CRD deletes are admitted while the webhook is down. Alone among the rules, this one holds in a
terminating Namespace, which then waits until the label is removed.

clusterctl before v1.5 marks a move only by emptying finalizers, and an AzureManagedCluster has none to empty.
Remove the label from a classic Cluster before such a release moves it. It is also refused an identity that a
cluster in another namespace still uses.`,
		Examples:                    deletionProtectionExamples,
		Targets:                     targets,
		Needs:                       deletionprotection.Needs(),
		HoldsInTerminatingNamespace: true,
	}
}

func (*deletionProtection) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	switch kind := req.Kind(); {
	case req.Operation == rule.Update && kind == kinds.Cluster:
		return deletionprotection.CheckTopology(ctx, req)
	case req.Operation == rule.Update:
		return deletionprotection.CheckEmbedded(ctx, req)
	case kind == kinds.Namespace:
		return deletionprotection.CheckNamespace(ctx, req)
	case kind == kinds.CRD:
		return deletionprotection.CheckCRD(ctx, req)
	case kind == kinds.AzureClusterIdentity:
		return deletionprotection.CheckIdentity(ctx, req)
	default:
		return deletionprotection.CheckDelete(ctx, req)
	}
}
