package offline

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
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

	engine *engine.Engine
	empty  *State
	byRef  map[object.Ref]*Step
	// unknownModes holds the Clusters whose topology has pools of unknown mode.
	unknownModes map[object.Ref]bool
}

// NewCommit works out what applying a new tree over an old one does. Each manifest has its namespace.
func NewCommit(ctx context.Context, e *engine.Engine, before, after []manifest.Document) (*Commit, error) {
	c := &Commit{Before: NewState(e), After: NewState(e), engine: e, empty: NewState(e),
		byRef: map[object.Ref]*Step{}, unknownModes: map[object.Ref]bool{}}
	t := newTrees(e, before, after)
	if err := c.storeOldTree(ctx, t, before); err != nil {
		return nil, err
	}
	if err := c.expandTopologies(ctx, t); err != nil {
		return nil, err
	}
	for _, d := range after {
		if err := c.apply(ctx, t, d); err != nil {
			return nil, d.Wrap(err)
		}
	}
	for _, d := range before {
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
		if next, err = applied(old, t.old[ref], d.Object); err != nil {
			return err
		}
		if next, err = defaults.Apply(next); err != nil {
			return err
		}
	}
	if next == nil || (old != nil && old.Root.Equal(next.Root)) {
		c.keep(old)
		return nil
	}
	s := &Step{Source: d, Old: old, New: next, OldRefusal: t.refused[ref]}
	c.add(s)
	return c.takeEffect(s)
}

// keep carries an object over to After. It is nil if its manifest was never stored.
func (c *Commit) keep(o *object.Object) {
	if c.Unchanged++; o != nil {
		c.After.Put(o)
	}
}

// prune adds the deletion of an object, unless it is in a dump only because a
// topology made it: the manifest of its Cluster stands for it.
func (c *Commit) prune(ctx context.Context, t *trees, d manifest.Document) error {
	o, err := c.Before.Get(ctx, d.Object.Ref)
	if o == nil {
		o = d.Object
	}
	cluster := t.next[object.Ref{Kind: kinds.Cluster, Namespace: o.Namespace, Name: o.Label(model.ClusterNameLabel)}]
	if cluster.Get("spec.topology").Exists() && !isDump(cluster) && o.Get("metadata.labels").Field(model.TopologyOwnedLabel).Exists() {
		c.keep(o)
	} else {
		c.add(&Step{Source: d, Old: o, OldRefusal: t.refused[o.Ref]})
	}
	return err
}

// takeEffect puts a step's object in After. A running control plane is shown at the
// version that the step asks for, so that its pools are compared with that.
func (c *Commit) takeEffect(s *Step) (err error) {
	o := s.New
	if old, next := (model.ControlPlane{Object: s.Old}), (model.ControlPlane{Object: o}); model.IsControlPlane(o.Kind) &&
		next.RunningVersion() != "" && next.Version().Text() != "" && !next.Version().Equal(old.Version().Value) {
		if o, _, err = o.Apply(object.Edit{Path: runningVersionPath, Value: next.Version().Value}); err != nil {
			return err
		}
	}
	c.After.Put(o)
	return nil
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
