package offline

import (
	"bytes"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// A Cluster with a topology has a control plane and pools that no file holds.
// This file stands in for them, with as much as the rules need.

func (c *Commit) expandTopologies(ctx context.Context, t *trees) error {
	for _, ref := range c.Before.Refs(kinds.Cluster) {
		cluster, err := c.Before.Get(ctx, ref)
		if err != nil {
			return err
		}
		settled, err := c.expand(ctx, model.Cluster{Object: cluster}, t.next[ref] != nil)
		if err != nil {
			return fmt.Errorf("working out the topology of %s: %w", ref, err)
		}
		c.unknownModes[ref] = !settled
	}
	return nil
}

// expand adds what the topology of a stored Cluster has made, as far as its
// ClusterClass settles it. It reports whether the modes of the pools are known.
func (c *Commit) expand(ctx context.Context, cluster model.Cluster, stays bool) (settled bool, err error) {
	members, err := model.Members(ctx, c.Before, cluster.Namespace, cluster.Name)
	if err != nil || !cluster.Get("spec.topology").Exists() || len(members) > 0 {
		return true, err
	}
	class, err := topology.ClassOf(ctx, c.Before, cluster)
	if err != nil || class.Object == nil {
		return false, err
	}
	template := class.ControlPlaneTemplate()
	if !model.IsControlPlane(topology.MadeKind(template)) {
		return true, nil
	}
	made, settled, err := c.poolsOf(ctx, cluster, class)
	if err != nil {
		return false, err
	}
	planeTemplate, err := c.Before.Get(ctx, template)
	if err != nil {
		return false, err
	}
	// Long-term support changes which upgrades are allowed, so a class that may turn it on gets no control plane.
	if ref := cluster.ControlPlaneRef(); ref.Name == "" && planeTemplate != nil && !mayTurnOnLTS(class.Object, planeTemplate, cluster.Object) {
		plane := standIn(topology.MadeKind(template), cluster, "", fmt.Sprintf(`"spec":{"version":%s},"status":{"version":%[1]s}`, quoted(cluster.Get("spec.topology.version").Text())))
		linked, _, err := cluster.Apply(object.Edit{Path: "spec.controlPlaneRef", Value: object.MustParse(reference(plane))})
		if err != nil {
			return false, err
		}
		c.Before.Put(linked)
		made = append(made, plane)
	}
	c.Before.Put(made...)
	if stays {
		c.After.Put(made...)
	}
	return settled, nil
}

func mayTurnOnLTS(objects ...*object.Object) bool {
	for _, o := range objects {
		if raw := o.Get("spec").Raw(); bytes.Contains(raw, []byte("supportPlan")) || bytes.Contains(raw, []byte(`"external"`)) {
			return true
		}
	}
	return false
}

// poolsOf returns a pool and a MachinePool for each entry, or none if any mode is in doubt.
func (c *Commit) poolsOf(ctx context.Context, cluster model.Cluster, class topology.Class) (made []*object.Object, settled bool, err error) {
	for _, entry := range cluster.Get(model.TopologyPoolsPath).Items() {
		mode, _, err := class.PoolMode(ctx, c.Before, entry.Field("class").Text())
		if err != nil || mode == "" {
			return nil, false, err
		}
		ref := class.PoolTemplate(entry.Field("class").Text())
		name, spec := entry.Field("name").Text(), `{"mode":`+quoted(mode)+`}`
		if topology.MadeKind(ref) == kinds.ASOPool {
			spec = fmt.Sprintf(`{"resources":[{"apiVersion":"%s/v1","kind":%q,"spec":%s}]}`, kinds.AgentPool.Group, kinds.AgentPool.Kind, spec)
		}
		pool := standIn(topology.MadeKind(ref), cluster, name, `"spec":`+spec+`,"status":{"replicas":1}`)
		made = append(made, pool, standIn(kinds.MachinePool, cluster, name,
			fmt.Sprintf(`"spec":{"clusterName":%s,"template":{"spec":{"infrastructureRef":%s}}}`, quoted(cluster.Name), reference(pool))))
	}
	return made, true, nil
}

func quoted(text string) string { return string(object.Of(text).Raw()) }

func reference(o *object.Object) string {
	return fmt.Sprintf(`{"apiGroup":%s,"kind":%s,"name":%s}`, quoted(o.Kind.Group), quoted(o.Kind.Kind), quoted(o.Name))
}

// standIn returns an object of a cluster. The slash in a pool's name keeps it apart from any real one.
func standIn(kind schema.GroupKind, cluster model.Cluster, entry, members string) *object.Object {
	ref := object.Ref{Kind: kind, Namespace: cluster.Namespace, Name: cluster.Name + "/" + entry}
	return &object.Object{Ref: ref, Root: object.MustParse(fmt.Sprintf(`{"metadata":{"labels":{%q:%s,%q:%s}},%s}`,
		model.ClusterNameLabel, quoted(cluster.Name), model.TopologyPoolLabel, quoted(entry), members))}
}

// UnjudgedDrop returns the name of a pool that a step drops from a topology whose pools are of unknown mode. It is absent if there is none.
func (c *Commit) UnjudgedDrop(s *Step) object.Value {
	for _, entry := range s.Old.Get(model.TopologyPoolsPath).Items() {
		if name := entry.Field("name"); c.unknownModes[s.Ref()] && s.New != nil && !(model.Cluster{Object: s.New}).TopologyPool(name.Text()).Exists() {
			return name
		}
	}
	return object.Value{}
}
