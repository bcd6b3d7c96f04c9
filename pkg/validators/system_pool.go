package validators

import (
	"context"
	_ "embed"
	"strings"

	"github.com/capz-guard/capz-guard/internal/azure/asospec"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/systempool"
)

//go:embed examples/system-pool.yaml
var systemPoolExamples string

type systemPool struct {
	AllowWhilePaused bool `json:"allowWhilePaused" doc:"Let a pause alone excuse the removal of the last System pool. It still takes effect at unpause."`
}

func newSystemPool() rule.Rule { return &systemPool{} }

func (*systemPool) Describe() rule.Info {
	return rule.Info{
		ID:      "system-pool",
		Summary: "Keeps a System pool with nodes in every AKS cluster.",
		Description: `AKS refuses to be without a System pool, but only after Kubernetes has accepted the change, and a
deletion cannot be taken back: the pool hangs in Terminating until someone repairs it by hand.

**Denied:** removing a cluster's last System pool, by deleting or demoting it, by deleting or repointing its
MachinePool, or by dropping its entry from spec.resources or from the Cluster's topology. Two removals at once
cannot both pass. Also denied, whatever other pools there are: a System pool at zero nodes, or one that can
autoscale to zero. A count that an autoscaler reports is let through.

**Warned about:** a removal whose only survivors have no nodes yet or want none, and a topology edit that
relies on a new pool whose mode [cannot be worked out](topology-edit.md#what-is-not-judged).

**Admitted:** a move, a teardown, and the removal of a pool whose Cluster is gone.

A pool is no survivor if it or its MachinePool is terminating, if its entry has left the topology, or if it has the
same name in Azure as the one that goes. An entry that the same topology edit promotes does count. A pool
that no MachinePool refers to cannot stand in for one that has a MachinePool. A classic pool's mode and size are
read after its asoManagedClustersAgentPoolPatches, so a patch can promote or demote it.`,
		Examples: systemPoolExamples,
		Targets: []rule.Target{
			{Kind: kinds.ClassicPool, Operations: rule.On(rule.Create, rule.Update, rule.Delete), Fields: []string{"spec.mode", "spec.scaling", asospec.PoolPatchesPath}},
			{Kind: kinds.ASOPool, Operations: rule.On(rule.Create, rule.Update, rule.Delete), Fields: []string{"spec.resources"}},
			{
				Kind: kinds.MachinePool, Operations: rule.On(rule.Update, rule.Delete),
				Fields: machinePoolLinks, Condition: wasAKSMachinePool,
			},
			{
				Kind: kinds.MachinePool, Operations: rule.On(rule.Create, rule.Update), Scale: true,
				Fields: append([]string{"spec.replicas"}, machinePoolLinks...),
				Condition: aks.MachinePoolCondition + " && object.?spec.?replicas.orValue(1) == 0 && " +
					"!('" + model.ReplicasManagedByAnnotation + "' in object.metadata.?annotations.orValue({}))",
				ScaleCondition: "object.?spec.?replicas.orValue(0) == 0",
			},
			{
				Kind: kinds.Cluster, Operations: rule.On(rule.Create, rule.Update), Fields: []string{model.TopologyPoolsPath},
				Condition: "(object.?spec.?topology.hasValue() || oldObject != null) && " + mayBeAKSCluster,
			},
		},
		Needs: model.Needs{Reads: topology.Reads()},
	}
}

func (s *systemPool) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	findings, err := systempool.CheckSize(ctx, req)
	if err != nil {
		return nil, err
	}
	removals, err := systempool.CheckRemoval(ctx, req, s.AllowWhilePaused)
	return aks.WarnIfUnread(req.Object, append(findings, removals...)), err
}

// machinePoolLinks are the fields that tie a MachinePool to its pool and its cluster.
var machinePoolLinks = []string{"spec.clusterName", "spec.template.spec.infrastructureRef.kind", "spec.template.spec.infrastructureRef.name"}

// wasAKSMachinePool is a match condition on the stored object.
var wasAKSMachinePool = strings.Replace(aks.MachinePoolCondition, "object.", "oldObject.", 1)

// mayBeAKSCluster is a match condition. A Cluster made from a ClusterClass has no control plane at first.
const mayBeAKSCluster = aks.ControlPlaneKind + " in ['', 'AzureManagedControlPlane', 'AzureASOManagedControlPlane']"
