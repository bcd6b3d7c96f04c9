package check

import (
	"cmp"
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/internal/state/overlay"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

type operation = admissionv1.Operation

// step is what the commit does to one object.
type step struct {
	// source is where findings point: into the old tree for a prune.
	source manifest.Document
	// old is nil for a create, and next for a prune.
	old, next *object.Object
	// position is the step's place in commit.steps.
	position int
}

func (s *step) ref() object.Ref { return s.source.Object.Ref }

func (s *step) operation() operation {
	switch {
	case s.old == nil:
		return rule.Create
	case s.next == nil:
		return rule.Delete
	}
	return rule.Update
}

func (s *step) change() model.Change {
	return model.Change{Operation: s.operation(), Object: s.next, Old: s.old, FromFiles: true}
}

// commit is a whole change, and the cluster on either side of it.
type commit struct {
	engine *engine.Engine
	// before is the cluster as it runs, and after as it will once every step has taken effect.
	before, after *store.Store
	steps         []*step
	byRef         map[object.Ref]*step
	unchanged     int
	// prunes means that some step is a prune.
	prunes bool
	// unsettled holds the Clusters whose topology has pools of unknown mode.
	unsettled map[object.Ref]bool
}

func plan(ctx context.Context, e *engine.Engine, before, after []manifest.Document) (*commit, error) {
	needs := e.Needs()
	c := &commit{engine: e, before: store.New(needs), after: store.New(needs), byRef: map[object.Ref]*step{}, unsettled: map[object.Ref]bool{}}
	written, wanted := store.New(needs), store.New(needs)
	old := make(map[object.Ref]manifest.Document, len(before))
	for _, d := range before {
		old[d.Object.Ref] = d
		written.Put(d.Object)
	}
	for _, d := range after {
		wanted.Put(d.Object)
	}
	for _, d := range before {
		o, err := running(ctx, d.Object, written, wanted)
		if err != nil {
			return nil, located(d, err)
		}
		c.before.Put(o)
	}
	if err := c.expandTopologies(ctx, wanted); err != nil {
		return nil, err
	}

	for _, d := range after {
		if err := c.write(ctx, old[d.Object.Ref].Object, d); err != nil {
			return nil, located(d, err)
		}
		delete(old, d.Object.Ref)
	}
	for _, d := range before {
		if _, pruned := old[d.Object.Ref]; pruned {
			if err := c.prune(ctx, d, wanted); err != nil {
				return nil, located(d, err)
			}
		}
	}
	for _, s := range c.steps {
		if err := c.mutate(ctx, s); err != nil {
			return nil, located(s.source, err)
		}
	}
	return c, nil
}

func located(d manifest.Document, err error) error {
	return fmt.Errorf("%s:%d: %s: %w", d.File, d.Line(""), d.Object.Ref, err)
}

func (c *commit) add(s *step) {
	s.position, c.prunes = len(c.steps), c.prunes || s.next == nil
	c.steps, c.byRef[s.ref()] = append(c.steps, s), s
}

// write plans the create or update of an object. was is its old manifest, or nil.
func (c *commit) write(ctx context.Context, was *object.Object, d manifest.Document) error {
	old, err := c.before.Get(ctx, d.Object.Ref)
	if err != nil {
		return err
	}
	next := old
	if was == nil || !was.Root.Equal(d.Object.Root) {
		if next, err = applied(old, was, d.Object); err != nil {
			return err
		}
		if next, err = defaults.Apply(next); err != nil {
			return err
		}
	}
	if old != nil && old.Root.Equal(next.Root) {
		c.unchanged++
		c.after.Put(old)
		return nil
	}
	c.add(&step{source: d, old: old, next: next})
	return c.settle(next)
}

// prune plans the deletion of an object, unless it is in a dump only because a
// topology made it: the manifest of its Cluster stands for it.
func (c *commit) prune(ctx context.Context, d manifest.Document, wanted model.View) error {
	o, err := c.before.Get(ctx, d.Object.Ref)
	if err != nil {
		return err
	}
	cluster, err := wanted.Get(ctx, object.Ref{Kind: kinds.Cluster, Namespace: o.Namespace, Name: o.Label(model.ClusterNameLabel)})
	if cluster.Get("spec.topology").Exists() && !isDump(cluster) && o.Get("metadata.labels").Field(model.TopologyOwnedLabel).Exists() {
		c.unchanged++
		c.after.Put(o)
	} else {
		c.add(&step{source: d, old: o})
	}
	return err
}

// settle records an object as others will see it once its change has taken
// effect. So a pool is compared with the version that its control plane moves to.
func (c *commit) settle(o *object.Object) (err error) {
	if plane := (model.ControlPlane{Object: o}); model.IsControlPlane(o.Kind) && plane.RunningVersion() != "" {
		version := cmp.Or(plane.Version().Text(), plane.RunningVersion())
		if o, _, err = o.Apply(object.Edit{Path: runningVersionPath, Value: object.Of(version)}); err != nil {
			return err
		}
	}
	c.after.Put(o)
	return nil
}

func (c *commit) mutate(ctx context.Context, s *step) error {
	mutation, err := c.engine.Mutate(ctx, &engine.State{View: c.viewFor(s)}, s.change())
	if err != nil || len(mutation.Patch) == 0 {
		return err
	}
	s.next = mutation.Object
	return c.settle(s.next)
}

// viewFor returns the cluster as it would be if this step were the commit's last.
func (c *commit) viewFor(s *step) overlay.View {
	view := overlay.View{Base: c.after}
	if s.old != nil {
		view.Shown = append(view.Shown, s.old)
		return view
	}
	// A Cluster is created ahead of its parts, and of two new objects that clash the second is at fault.
	view.Hidden = func(ref object.Ref) bool {
		other := c.byRef[ref]
		return other != nil && other.old == nil &&
			((other.position >= s.position && peers(ref, s.ref())) || (s.ref().Kind == kinds.Cluster && overlay.IsPart(ref.Kind)))
	}
	return view
}

func peers(a, b object.Ref) bool {
	return a.Kind == b.Kind || (model.IsControlPlane(a.Kind) && model.IsControlPlane(b.Kind))
}
