package offline

import (
	"cmp"
	"context"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/internal/state/apply"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Step is what a commit does to one object.
type Step struct {
	// Source is the object's manifest. For a prune it is in the old tree.
	Source manifest.Document
	// Old is nil for a create, and New for a prune.
	Old, New *object.Object
	// OldRefusal says why CAPZ would not have stored the old manifest, if it would not.
	// The step is then a create, or the prune of an object that probably does not exist.
	OldRefusal *engine.Result
	// Origin is nil unless it is the topology controller that makes the step.
	Origin *Origin
	// Cluster names the object's Cluster, which need not exist.
	Cluster object.Ref
	// Partner is the other half of a node pool: a pool's MachinePool, or the reverse.
	Partner object.Ref

	// lostPartner is a partner that the commit prunes or parts from the object. The step is judged with it as it was.
	lostPartner object.Ref
	// position is the step's index in Commit.Steps.
	position int
}

// Ref names the step's object.
func (s *Step) Ref() object.Ref { return s.Source.Object.Ref }

// Operation returns the request that the step amounts to.
func (s *Step) Operation() admissionv1.Operation {
	switch {
	case s.Old == nil:
		return rule.Create
	case s.New == nil:
		return rule.Delete
	}
	return rule.Update
}

// Commit is the change between two trees of manifests.
type Commit struct {
	// Before is the management cluster as it runs, and After as it will once every step has taken effect.
	Before, After *State
	// Steps holds the creates and updates in the order of the new tree, and then the prunes.
	Steps []*Step
	// Unchanged counts the objects that have no step.
	Unchanged int
	// Unexpanded lists the Clusters whose topologies have no steps, although they may change.
	Unexpanded []Unexpanded

	engine *engine.Engine
	empty  *State
	byRef  map[object.Ref]*Step
}

// NewCommit works out what applying a new tree over an old one does. Each manifest has its namespace.
func NewCommit(ctx context.Context, e *engine.Engine, before, after []manifest.Document) (*Commit, error) {
	c := &Commit{Before: NewState(e), After: NewState(e), engine: e, empty: NewState(e),
		byRef: map[object.Ref]*Step{}}
	t := newTrees(e, before, after)
	if err := c.expandTopologies(ctx, t); err != nil {
		return nil, err
	}
	if err := c.storeOldTree(ctx, t); err != nil {
		return nil, err
	}
	for _, d := range t.nextDocuments {
		if err := c.apply(ctx, t, d); err != nil {
			return nil, d.Wrap(err)
		}
	}
	for _, d := range t.oldDocuments {
		if t.next[d.Object.Ref] == nil {
			if err := c.prune(ctx, t, d); err != nil {
				return nil, d.Wrap(err)
			}
		}
	}
	for _, s := range c.Steps {
		if err := c.complete(ctx, s); err != nil {
			return nil, s.Source.Wrap(err)
		}
	}
	return c, nil
}

// Prunes reports whether the commit deletes an object.
func (c *Commit) Prunes(ref object.Ref) bool { return c.byRef[ref] != nil && c.byRef[ref].New == nil }

// InTeardown reports whether a step prunes a part of a cluster whose Cluster is pruned too.
func (c *Commit) InTeardown(s *Step) bool {
	return s.New == nil && s.Ref() != s.Cluster && c.Prunes(s.Cluster)
}

func (c *Commit) add(s *Step) {
	s.position = len(c.Steps)
	c.Steps, c.byRef[s.Ref()] = append(c.Steps, s), s
}

// apply adds the create or update of a manifest of the new tree, if it changes anything.
func (c *Commit) apply(ctx context.Context, t *trees, d manifest.Document) error {
	ref := d.Object.Ref
	old, err := c.Before.Get(ctx, ref)
	if err != nil {
		return err
	}
	next := old
	if !t.unchanged(ref) {
		if next, err = applied(old, cmp.Or(t.lastApplied[ref], t.old[ref]), t.next[ref]); err != nil {
			return err
		}
		if next, err = defaults.Apply(next); err != nil {
			return err
		}
	}
	if next == nil || (old != nil && old.Root.Equal(next.Root)) {
		c.keep(t, ref, old)
		return nil
	}
	s := &Step{Source: d, Old: old, New: next, OldRefusal: t.refused[ref], Origin: t.origins[ref]}
	c.add(s)
	return c.takeEffect(s)
}

// keep carries an object over to After. It is nil if its manifest was never stored.
func (c *Commit) keep(t *trees, ref object.Ref, o *object.Object) {
	if origin := t.origins[ref]; origin == nil || !origin.generated {
		c.Unchanged++
	}
	if o != nil {
		c.After.Put(o)
	}
}

// prune adds the deletion of an object of the old tree.
func (c *Commit) prune(ctx context.Context, t *trees, d manifest.Document) error {
	ref := d.Object.Ref
	stored, err := c.Before.Get(ctx, ref)
	s := &Step{Source: d, Old: cmp.Or(stored, d.Object), OldRefusal: t.refused[ref], Origin: t.origins[ref]}
	cluster := t.next[object.Ref{Kind: kinds.Cluster, Namespace: ref.Namespace, Name: s.Old.Label(model.ClusterNameLabel)}]
	if s.Origin == nil && (!topology.Owns(s.Old) || !cluster.Get("spec.topology").Exists() || isDump(cluster)) {
		c.add(s)
		return err
	}
	// The manifest of its Cluster stands for this object. If its entry is dropped it is
	// still there while all else is written, since the topology controller deletes last.
	c.keep(t, ref, stored)
	if s.Origin != nil && ref.Kind == kinds.MachinePool && !(model.Cluster{Object: cluster}).TopologyPool(s.Origin.Part.Entry).Exists() {
		c.add(s)
	}
	return err
}

// takeEffect puts a step's object in After.
func (c *Commit) takeEffect(s *Step) error {
	o, err := apply.Upgraded(s.Old, s.New)
	if err == nil {
		c.After.Put(o)
	}
	return err
}

// complete finds a step's cluster and partner, and runs the mutators on it.
func (c *Commit) complete(ctx context.Context, s *Step) error {
	home, change := c.Before, s.change()
	if s.Old == nil {
		home = c.After
	}
	place, err := model.Locate(ctx, home, &change, false)
	if err != nil {
		return err
	}
	s.Cluster = object.Ref{Kind: kinds.Cluster, Namespace: s.Ref().Namespace, Name: place.ClusterName}
	if s.Ref().Kind == kinds.MachinePool {
		s.Partner = model.MachinePool{Object: s.Source.Object}.InfrastructureRef()
		if had := (model.MachinePool{Object: s.Old}).InfrastructureRef(); s.New == nil || had != s.Partner || c.Prunes(had) {
			s.lostPartner = had
		}
	} else if place.MachinePool.Object != nil {
		if s.Partner = place.MachinePool.Ref; c.Prunes(s.Partner) {
			s.lostPartner = s.Partner
		}
	}

	mutation, err := c.mutation(ctx, s)
	if err != nil || len(mutation.Patch) == 0 {
		return err
	}
	s.New = mutation.Object
	return c.takeEffect(s)
}
