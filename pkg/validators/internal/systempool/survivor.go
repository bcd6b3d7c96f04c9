package systempool

import (
	"context"
	"slices"
	"time"

	"github.com/capz-guard/capz-guard/internal/azure/identity"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// search looks for a System pool that outlives a removal.
type search struct {
	live    rule.Removal
	cluster model.Cluster
	// leaving holds the tokens of the removal itself.
	leaving          []string
	needsMachinePool bool
	// deleted holds the System pools that the removal deletes from Azure.
	deleted []model.Member

	// survivor is the best that has been found; one that keeps nodes ends the search.
	survivor model.Member
	// reserved would be a survivor but for another removal, which expires after wait.
	reserved model.Pool
	wait     time.Duration
	// twin names an object or entry that would be a survivor, but is the same pool in Azure as one that is deleted.
	twin string
}

// foundRunningSurvivor reports whether the survivor has nodes and is to keep some. A pool can come to
// want none, by being promoted and scaled to zero at the same moment.
func (s *search) foundRunningSurvivor() bool {
	return s.survivor.Pool.HasNodes() && !wantsNoNodes(s.survivor.MachinePool)
}

// run first confirms the pools that the cache suggests, which takes a few reads
// by name. Only if that fails does it ask the API server for the whole cluster.
func (s *search) run(ctx context.Context) error {
	// The cache is only a hint here, so it does not matter if it cannot answer.
	suggested, _ := model.Members(ctx, s.live.Cached(), s.cluster.Namespace, s.cluster.Name)
	if err := s.try(ctx, suggested); err != nil || s.foundRunningSurvivor() {
		return err
	}
	all, err := model.SweepMembers(ctx, s.live, s.cluster.Namespace, s.cluster.Name)
	if err != nil {
		return err
	}
	return s.try(ctx, all)
}

func (s *search) try(ctx context.Context, candidates []model.Member) error {
	for _, candidate := range candidates {
		if !candidate.Pool.System() || slices.Contains(s.leaving, poolToken(candidate.Pool.Ref)) {
			continue
		}
		member, err := s.reread(ctx, candidate.Pool.Ref)
		if err != nil {
			return err
		}
		if !s.survives(member) || s.isDeleted(member.Pool, member.Pool.Name) {
			continue
		}
		wait := s.live.Pending(poolToken(member.Pool.Ref))
		if name := member.TopologyName(); name != "" {
			wait = max(wait, s.live.Pending(topologyToken(name)))
		}
		if wait == 0 {
			if s.survivor = member; s.foundRunningSurvivor() {
				return nil
			}
		} else if s.wait == 0 || wait < s.wait {
			s.reserved, s.wait = member.Pool, wait
		}
	}
	return nil
}

func (s *search) reread(ctx context.Context, ref object.Ref) (model.Member, error) {
	pool, err := s.live.Get(ctx, ref)
	if err != nil || pool == nil {
		return model.Member{}, err
	}
	// Where a pool may stand in without a MachinePool, a terminating one must not be missed.
	machinePool, err := model.MachinePoolOf(ctx, s.live, pool, !s.needsMachinePool)
	return model.Member{Pool: model.Pool{Object: pool}, MachinePool: machinePool}, err
}

// isDeleted reports whether a pool is, in Azure, one that the removal deletes.
func (s *search) isDeleted(pool model.Pool, name string) bool {
	same := slices.ContainsFunc(s.deleted, func(m model.Member) bool { return identity.SamePool(m.Pool, pool) })
	if same {
		s.twin = name
	}
	return same
}

// survives reports whether a pool outlives this removal. It does not consider other removals in flight.
func (s *search) survives(m model.Member) bool {
	name, cluster := m.TopologyName(), s.cluster.Name
	switch {
	case !m.ActiveSystemPool():
		return false
	case name != "" && slices.Contains(s.leaving, topologyToken(name)):
		return false
	case name != "" && s.cluster.Get("spec.topology").Exists() && !s.cluster.TopologyPool(name).Exists():
		return false
	case m.MachinePool.Object != nil:
		return m.MachinePool.ClusterName() == cluster
	}
	return !s.needsMachinePool && (m.Pool.Label(model.ClusterNameLabel) == cluster || m.Pool.Owner(kinds.Cluster) == cluster)
}

func (s *search) findings(path, what string) rule.Findings {
	cluster := object.Quote(s.cluster.Name)
	switch {
	case s.foundRunningSurvivor():
		return nil
	case wantsNoNodes(s.survivor.MachinePool):
		return rule.Findings{rule.Warnf(path, "%s leaves cluster %s with only System pool %s, whose MachinePool has 0 replicas",
			what, cluster, object.Quote(s.survivor.Pool.Name)).Fix("raise them to at least 1, or AKS may hold the removal up")}
	case s.survivor.Pool.Object != nil:
		return rule.Findings{rule.Warnf(path, "%s leaves cluster %s with only System pool %s, which has no nodes yet",
			what, cluster, object.Quote(s.survivor.Pool.Name)).Fix("AKS will hold the removal up until that pool is ready, so check that it comes up")}
	case s.reserved.Object != nil:
		return rule.Findings{rule.Denyf(path, "%s could leave cluster %s without one, because the removal of System pool %s has just been admitted",
			what, cluster, object.Quote(s.reserved.Name)).Fix("keep one of them; if that removal failed, retry in %s", s.wait)}
	case s.twin != "":
		return rule.Findings{rule.Denyf(path, "%s would leave cluster %s without one, since %s is the same pool in Azure and is deleted with it", what, cluster, object.Quote(s.twin)).
			Fix("keep the old name, or give the new pool another name in Azure")}
	}
	return rule.Findings{rule.Denyf(path, "%s would leave cluster %s without one, which AKS refuses", what, cluster).
		Fix("add another System pool with its MachinePool first (a swap takes two commits), or delete the Cluster itself")}
}
