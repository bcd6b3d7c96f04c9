package validators

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/azure/clouds"
	"github.com/capz-guard/capz-guard/internal/suggest"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

//go:embed examples/cloud-environment.yaml
var cloudEnvironmentExamples string

type cloudEnvironment struct {
	ASOClouds []string `json:"asoClouds" doc:"The clouds that Azure Service Operator is set up to reach, globally or through the aso-cloud rule."`
}

func newCloudEnvironment() rule.Rule {
	return &cloudEnvironment{ASOClouds: []string{clouds.Public}}
}

func (c *cloudEnvironment) Prepare() error {
	if len(c.ASOClouds) == 0 {
		return errors.New("asoClouds is empty; list at least one of " + strings.Join(clouds.Names(), ", "))
	}
	for i, name := range c.ASOClouds {
		if _, known := clouds.Named(name); !known {
			return fmt.Errorf("asoClouds[%d]: unknown cloud %s; did you mean %q?", i, object.Quote(name), suggest.Nearest(name, clouds.Names()))
		}
	}
	return nil
}

func (*cloudEnvironment) Describe() rule.Info {
	var targets []rule.Target
	for _, kind := range []schema.GroupKind{kinds.ClassicControlPlane, kinds.ClassicControlPlaneTemplate, kinds.AzureCluster, kinds.AzureClusterTemplate} {
		path := model.Spec(&object.Object{Ref: object.Ref{Kind: kind}}).At("azureEnvironment").Path()
		target := rule.Target{Kind: kind, Operations: rule.On(rule.Create, rule.Update), Fields: []string{path}}
		target.Condition = fmt.Sprintf("!(object.?%s.orValue('') in ['', '%s'])",
			strings.ReplaceAll(path, ".", ".?"), strings.Join(clouds.Names(), "', '"))
		targets = append(targets, target)
		// The chart's conditions cannot follow asoClouds, so any cloud may draw the warning.
		target.Condition, target.FailOpen = "", true
		targets = append(targets, target)
	}
	return rule.Info{
		ID:      "cloud-environment",
		Summary: "Refuses an unknown `azureEnvironment`, and warns of a cloud that Azure Service Operator is not set up for.",
		Description: `CAPZ admits any azureEnvironment, fails on an unknown one only when it reconciles, and then refuses
the correction. The names are case-sensitive: ` + strings.Join(clouds.Names(), ", ") + `.

CAPZ does not tell Azure Service Operator (ASO) which cloud a cluster is in. ASO calls its own, by
default the public one, and fails with "subscription not found". Its running settings cannot be read
from outside, so list the clouds that it can reach in ` + "`asoClouds`" + `; any other draws a warning. The page
on non-public clouds says how to set one up.

The ASO API has no such field: its users write their own credential Secret.`,
		Examples: cloudEnvironmentExamples,
		Targets:  targets,
	}
}

func (c *cloudEnvironment) Validate(_ context.Context, req *rule.Request) (rule.Findings, error) {
	field := model.Spec(req.Object).At("azureEnvironment")
	name := cmp.Or(field.Text(), clouds.Public)
	if _, known := clouds.Named(name); !known || (field.Exists() && field.Type() != object.String) {
		return rule.Findings{rule.Denyf(field.Path(), "%s is not a cloud that CAPZ knows, so it can never create the cluster", field.Value).
			Fix("use %q, or another of %s", suggest.Nearest(name, clouds.Names()), strings.Join(clouds.Names(), ", "))}, nil
	}
	if slices.Contains(c.ASOClouds, name) {
		return nil, nil
	}
	remedy := fmt.Sprintf("set %s, %s and %s in aso-controller-settings", clouds.EndpointKey, clouds.AudienceKey, clouds.AuthorityHostKey)
	if name != clouds.Public {
		remedy += ", or turn on aso-cloud and ASO's ALLOW_MULTI_ENV_MANAGEMENT"
	}
	return rule.Findings{rule.Warnf(field.Path(), "ASO is not set up for %s, so it will not find the subscription", name).
		Fix("%s, then add the cloud to rules.cloud-environment.asoClouds", remedy)}, nil
}
