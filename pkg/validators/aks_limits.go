package validators

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/akslimits"
)

//go:embed examples/aks-limits.yaml
var aksLimitsExamples string

type aksLimits struct {
	MaxPools int `json:"maxPools" doc:"The most node pools that one cluster may have. Raise it if Azure raises its limit."`
}

func newAKSLimits() rule.Rule { return &aksLimits{MaxPools: 100} }

func (r *aksLimits) Prepare() error {
	if r.MaxPools < 1 {
		return fmt.Errorf("maxPools is %d, but a cluster needs at least 1 pool", r.MaxPools)
	}
	return nil
}

func (*aksLimits) Describe() rule.Info {
	return rule.Info{
		ID:      "aks-limits",
		Summary: "Refuses names, sizes, address ranges and combinations of settings that CAPZ or AKS would refuse.",
		Description: `Azure refuses these values long after the apply, in a controller's log. The rule also repeats CAPZ's own checks of
the classic kinds, so that a pull request can fail on them; no override lifts what CAPZ itself refuses. Classic templates
get only the checks that CAPZ makes on them, and ASO API templates none, since ClusterClass patches complete them.
The requirements come from CAPZ's source and AKS's documentation, and were not tried against Azure.

A classic pool or control plane is judged as CAPZ sends it to Azure, after its asoManagedClustersAgentPoolPatches or
asoManagedClusterPatches. These are JSON merge patches, applied in order. The tables of the embedded kinds apply to the
result, and a value that a patch replaces is left to CAPZ's own checks. A patch that CAPZ cannot apply is denied, since
CAPZ stops reconciling: it must be an object in JSON, or in YAML that does not start with a brace. More than 100 patches,
or more than 64 KiB of them with YAML aliases expanded, are not read. They draw a warning, and only what CAPZ itself
refuses is then denied.

These checks compare two objects, or two versions of one. A missing object never causes a finding.

| Found | Outcome |
|---|---|
| More pools than maxPools, or several with the Basic load balancer | Denied; a warning while the others are incomplete |
| A MachinePool with over 1000 replicas, by /scale too | Denied, unless an autoscaler owns the count |
| A Windows pool with kubenet or the Cilium data plane | Denied; a warning while Azure has not created what it clashes with, which one commit may still correct. The check command denies it then too |
| A Cluster's service or pod range that overlaps a classic control plane's subnet | Denied; a warning for the default service range, or a network that CAPZ may not own |
| A DNS address outside the Cluster's service range | Denied; a warning in the ASO API or with a patch, where both may change in one commit |
| Several service or pod ranges for a classic control plane | Denied |
| A new Spot price, or host encryption turned on, in a classic pool | Denied once the pool has nodes; until then a warning |

The rest judge one object. (name) is the name in Azure: name or azureName, or else metadata.name.` + akslimits.Tables(),
		Examples: aksLimitsExamples,
		Targets:  akslimits.Targets(),
		Needs:    akslimits.Needs(),
		Inspects: akslimits.Inspects(),
	}
}

func (r *aksLimits) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	findings, err := akslimits.Check(ctx, req, r.MaxPools)
	return aks.WarnIfUnread(req.Object, findings), err
}
