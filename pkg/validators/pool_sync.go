package validators

import (
	"context"
	_ "embed"
	"errors"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/poolsync"
)

//go:embed examples/pool-sync.yaml
var poolSyncExamples string

const poolSyncDescription = `In the ASO API, CAPZ fills in parts of the first embedded ManagedCluster and agent pool from Cluster
API's objects. A value that is already there is a pin. If it differs, even as "1.33" does from "1.33.2",
CAPZ stops reconciling the object and says so only in its log.

| Pin | Source | New, contradicts | Changed, or its source changed, and contradicts | New, agrees |
|---|---|---|---|---|
| orchestratorVersion | The MachinePool's version | denied | warning | warning |
| count | The MachinePool's replicas, by /scale too | denied | warning | warning |
| serviceCidr, podCidr | The Cluster's first range | denied | warning | admitted |
| kubernetesVersion | The control plane's spec.version | denied | denied | admitted |

Two objects cannot change in one request, so a change to either side of an old pin draws only a warning.
So does a count on an existing autoscaled pool, which CAPZ does not compare.
A pin with no source, as on an adopted pool, is admitted.

Also denied:

- An entry of spec.resources that is not an object, has no apiVersion, kind or name, or has a mistyped spec. aks-limits reports a mistyped pin.
- A spec.resources of more than 1000 entries, which is as far as the rules read.
- A control plane with no ManagedCluster or with agentPoolProfiles, and a pool with no agent pool.
- Turning autoscaling on while the MachinePool's replicas are managed by anything but "aks".
- A Cluster, or a new pool, that mixes the ASO API's kinds with others.
- Giving an entry a reconcile-policy other than "skip" while the Cluster is paused. At other times CAPZ accepts it, so it draws a warning.

Also warned of:

- An entry that is listed twice.
- A kubeconfig Secret that both ASO and CAPZ would write, when local accounts are disabled.
- In both APIs, anyone but CAPZ changing the replicas of an autoscaled MachinePool, as a sync from Git does.

Templates are not checked, since a ClusterClass's patches may complete them.`

type poolSync struct {
	CAPZUser string `json:"capzUser" doc:"The user that CAPZ runs as. Its changes to autoscaled replicas draw no warning."`
}

func newPoolSync() rule.Rule {
	return &poolSync{CAPZUser: "system:serviceaccount:capz-system:capz-manager"}
}

func (p *poolSync) Prepare() error {
	if p.CAPZUser == "" {
		return errors.New("capzUser is empty; write it like system:serviceaccount:NAMESPACE:NAME")
	}
	return nil
}

func (*poolSync) Describe() rule.Info {
	const (
		asoPlane = aks.ControlPlaneKind + " == 'AzureASOManagedControlPlane'"
		asoInfra = "object.?spec.?infrastructureRef.?kind.orValue('') == 'AzureASOManagedCluster'"
	)
	writes := rule.On(rule.Create, rule.Update)
	return rule.Info{
		ID:          "pool-sync",
		Summary:     "Catches the contents of `spec.resources` on which CAPZ would stop reconciling, and resets of autoscaled replicas.",
		Description: poolSyncDescription,
		Examples:    poolSyncExamples,
		Needs:       poolsync.Needs(),
		Targets: []rule.Target{
			{Kind: kinds.ASOCluster, Operations: writes, Fields: []string{"spec.resources"}},
			{Kind: kinds.ASOControlPlane, Operations: writes, Fields: []string{"spec.resources", "spec.version"}},
			{Kind: kinds.ASOPool, Operations: writes, Fields: []string{"spec.resources"}},
			{Kind: kinds.MachinePool, Operations: rule.On(rule.Create), Condition: aks.MachinePoolCondition},
			// It has no Condition, which a Scale could not meet.
			{Kind: kinds.MachinePool, Operations: rule.On(rule.Update), Scale: true, FailOpen: true, Fields: []string{
				poolsync.ReplicasPath, poolsync.VersionPath, poolsync.PoolKindPath, poolsync.PoolNamePath, poolsync.ManagedByPath}},
			{Kind: kinds.Cluster, Operations: writes, Condition: "(" + asoPlane + ") != (" + asoInfra + ")",
				Fields: []string{"spec.controlPlaneRef.kind", "spec.infrastructureRef.kind"}},
			{Kind: kinds.Cluster, Operations: writes, Condition: asoPlane, FailOpen: true,
				Fields: []string{"spec.clusterNetwork", "spec.controlPlaneRef.name"}},
		},
	}
}

func (p *poolSync) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	switch req.Kind() {
	case kinds.MachinePool:
		return poolsync.MachinePool(ctx, req, p.CAPZUser)
	case kinds.Cluster:
		return poolsync.Cluster(ctx, req)
	}
	if findings := poolsync.List(req); findings != nil {
		return findings, nil
	}
	findings, err := poolsync.Entries(ctx, req)
	if err != nil {
		return nil, err
	}
	var more rule.Findings
	switch req.Kind() {
	case kinds.ASOPool:
		more, err = poolsync.Pool(ctx, req)
	case kinds.ASOControlPlane:
		more, err = poolsync.ControlPlane(ctx, req)
	}
	return append(findings, more...), err
}
