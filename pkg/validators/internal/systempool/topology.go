package systempool

import (
	"context"
	"errors"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// replacements judges a topology edit that leaves no System pool among those that exist, by
// the entries that will become one. The topology controller creates and promotes before it
// deletes, and that DELETE is judged in its turn. It returns nil if no entry replaces the old pool.
func (s *search) replacements(ctx context.Context, req *rule.Request, what string) (findings rule.Findings, err error) {
	cluster := model.Cluster{Object: req.Object}
	made, err := topology.Made(ctx, s.live, cluster)
	if err != nil {
		return nil, err
	}
	expander := topology.NewExpander(s.live)
	for _, entry := range model.FieldOf(req.Object, model.TopologyPoolsPath).Each() {
		name := entry.Get("name")
		stored := model.Pool{Object: made[topology.Part{Role: topology.Pool, Entry: name.Text()}]}
		if stored.System() || stored.Terminating() {
			continue // The search has turned this one down.
		}
		if stored.Object == nil && (model.Cluster{Object: req.Old}).TopologyPool(name.Text()).Exists() {
			continue // The entry is not new, so another removal may just have taken its pool.
		}
		switch pool, err := expandPool(ctx, expander, cluster, made, name.Text()); {
		case err != nil:
			return nil, err
		case pool.Object == nil && stored.Object == nil && findings == nil:
			findings.Add(rule.Warnf(entry.Path(), "%s leaves none unless the new pool %s is one, which its ClusterClass does not settle", what, name).
				Fix("check that it has mode System; if not, the old pool's deletion will be refused"))
		case !pool.System() || s.isDeleted(pool, name.Text()):
		case stored.HasNodes():
			return rule.Findings{}, nil
		default:
			return rule.Findings{rule.Warnf(entry.Path(), "%s leaves only the new System pool %s, which has no nodes yet", what, name).
				Fix("AKS will hold the removal up until that pool is ready, so check that it comes up")}, nil
		}
	}
	return findings, nil
}

// expandPool returns the pool that the topology controller makes of an entry. It is empty if that cannot be worked out.
func expandPool(ctx context.Context, expander *topology.Expander, cluster model.Cluster, made topology.Objects, entry string) (model.Pool, error) {
	part := topology.Part{Role: topology.Pool, Entry: entry}
	objects, err := expander.ExpandParts(ctx, cluster, made, part)
	if _, unknown := errors.AsType[*topology.UnknownError](err); unknown {
		return model.Pool{}, nil
	}
	return model.Pool{Object: objects[part]}, err
}
