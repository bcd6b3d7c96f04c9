package systempool

import (
	"context"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// checkReplacements judges a topology edit that leaves no System pool among those
// that exist, by the entries that have no pool yet. The topology controller makes
// their pools before it deletes the old one, and that DELETE is judged in its turn.
// It returns nil if no entry can replace the old pool.
func checkReplacements(ctx context.Context, req *rule.Request, live model.View, what string) (rule.Findings, error) {
	cluster := model.Cluster{Object: req.Object}
	members, err := model.SweepMembers(ctx, live, cluster.Namespace, cluster.Name)
	if err != nil {
		return nil, err
	}
	made := map[string]bool{}
	for _, member := range members {
		made[member.TopologyName()] = made[member.TopologyName()] || member.Pool.Object != nil
	}
	var findings rule.Findings
	for _, entry := range model.FieldOf(req.Object, model.TopologyPoolsPath).Each() {
		name := entry.Get("name")
		if made[name.Text()] {
			continue
		}
		switch mode, err := classMode(ctx, live, cluster, entry.Get("class").Text()); {
		case err != nil:
			return nil, err
		case mode == "System":
			return rule.Findings{rule.Warnf(entry.Path(), "%s leaves only the new System pool %s, which has no nodes yet", what, name).
				Fix("AKS will hold the removal up until that pool is ready, so check that it comes up")}, nil
		case mode == "" && findings == nil:
			findings.Add(rule.Warnf(entry.Path(), "%s leaves none unless the new pool %s is one, which its ClusterClass does not settle", what, name).
				Fix("check that it has mode System; if not, the old pool's deletion will be refused"))
		}
	}
	return findings, nil
}

// classMode returns the mode of the pools of one class of a Cluster's ClusterClass. It is "" if that is not known, or a patch may set it.
func classMode(ctx context.Context, view model.View, cluster model.Cluster, poolClass string) (string, error) {
	class, err := topology.ClassOf(ctx, view, cluster)
	if err != nil {
		return "", err
	}
	mode, patched, err := class.PoolMode(ctx, view, poolClass)
	if patched {
		return "", err
	}
	return mode, err
}
