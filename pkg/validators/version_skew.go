package validators

import (
	"context"
	_ "embed"

	"github.com/capz-guard/capz-guard/internal/azure/asospec"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/versionskew"
)

//go:embed examples/version-skew.yaml
var versionSkewExamples string

type versionSkew struct{}

func newVersionSkew() rule.Rule { return &versionSkew{} }

func (*versionSkew) Describe() rule.Info {
	write := rule.On(rule.Create, rule.Update)
	return rule.Info{
		ID:      "version-skew",
		Summary: "Refuses Kubernetes versions that AKS cannot upgrade to, or that put a pool too far from its control plane.",
		Description: `CAPZ accepts these versions, and Azure then refuses them on every reconcile. The rule reads a control plane's
version or embedded kubernetesVersion, a Cluster's topology version, a MachinePool's version and each embedded
orchestratorVersion, whenever one is set or changed. A version without a patch equals every patch of its minor.
In the classic API, the versions, the support plan and the upgrade channel are read after the ASO patches.

| Change | Outcome |
|---|---|
| A control plane skips a minor from the higher of its old spec and its running version | Denied, unless it has long-term support or its ClusterClass plans the steps between |
| A control plane goes below its running version | Denied. Where CAPZ refuses that too, immutable-fields reports it |
| A pool is two or more minors ahead of the control plane | Denied; a warning under long-term support |
| A pool is ahead by less | Warning |
| A pool is more than three minors behind | Denied; a warning if its version is rising |
| A control plane upgrade leaves a pool more than three minors behind | Denied for a jump of several minors without auto-upgrade; otherwise a warning |

The warnings are for writes that the rest of their commit may put right, since a GitOps dry run judges each one
against the old state. One commit may raise the control plane and its pools by one minor in any order, even a pool
that is three behind. Until Azure has created the control plane its version can still be corrected, so every
finding is a warning.

The check command sees the whole commit. It also denies a pool left behind by an upgrade of one minor, and a pool
too far from a control plane that is new or has long-term support.`,
		Examples: versionSkewExamples,
		Targets: []rule.Target{
			{Kind: kinds.ClassicControlPlane, Operations: write, Fields: []string{"spec.version", asospec.ControlPlanePatchesPath}},
			{Kind: kinds.ClassicPool, Operations: write, Fields: []string{asospec.PoolPatchesPath}, Condition: "object.?spec.?asoManagedClustersAgentPoolPatches.hasValue()"},
			{Kind: kinds.ASOControlPlane, Operations: write, Fields: []string{"spec.version", "spec.resources"}},
			{Kind: kinds.ASOPool, Operations: write, Fields: []string{"spec.resources"}},
			{Kind: kinds.MachinePool, Operations: write, Fields: []string{"spec.template.spec.version"}, Condition: aks.MachinePoolCondition},
			{Kind: kinds.Cluster, Operations: rule.On(rule.Update), Fields: []string{"spec.topology.version"}, Condition: aks.ClusterCondition},
		},
		Needs: versionskew.Needs(),
	}
}

func (*versionSkew) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	findings, err := versionskew.Check(ctx, req)
	return aks.WarnIfUnread(req.Object, findings), err
}
