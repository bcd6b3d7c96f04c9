package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// A Cluster with a topology has a control plane and pools that no file holds.
// This file stands in for them, with as much as the rules need.

func (c *commit) expandTopologies(ctx context.Context, wanted model.View) error {
	for _, ref := range c.before.Refs(kinds.Cluster) {
		cluster, err := c.before.Get(ctx, ref)
		if err != nil {
			return err
		}
		next, err := wanted.Get(ctx, ref)
		if err != nil {
			return err
		}
		settled, err := c.expand(ctx, model.Cluster{Object: cluster}, next != nil)
		if err != nil {
			return fmt.Errorf("working out the topology of %s: %w", ref, err)
		}
		c.unsettled[ref] = !settled
	}
	return nil
}

// expand adds what the topology of a stored Cluster has made, as far as its
// ClusterClass settles it. It reports whether the modes of the pools are known.
func (c *commit) expand(ctx context.Context, cluster model.Cluster, stays bool) (settled bool, err error) {
	topology := cluster.Get("spec.topology")
	members, err := model.Members(ctx, c.before, cluster.Namespace, cluster.Name)
	if err != nil || !topology.Exists() || len(members) > 0 {
		return true, err
	}
	class, err := c.before.Get(ctx, object.Ref{
		Kind:      kinds.ClusterClass,
		Namespace: cmp.Or(topology.Get("classRef.namespace").Or(topology.Field("classNamespace")).Text(), cluster.Namespace),
		Name:      topology.Get("classRef.name").Or(topology.Field("class")).Text(),
	})
	if err != nil || class == nil {
		return false, err
	}
	template := templateRef(class, class.Get("spec.controlPlane"))
	if !model.IsControlPlane(madeKind(template)) {
		return true, nil
	}
	made, settled, err := c.poolsOf(ctx, cluster, class)
	if err != nil {
		return false, err
	}
	planeTemplate, err := c.before.Get(ctx, template)
	if err != nil {
		return false, err
	}
	// Long-term support changes which upgrades are allowed, so a class that may turn it on gets no control plane.
	if ref := cluster.ControlPlaneRef(); ref.Name == "" && planeTemplate != nil && !mayTurnOnLTS(class, planeTemplate, cluster.Object) {
		plane := standIn(madeKind(template), cluster, "", fmt.Sprintf(`"spec":{"version":%s},"status":{"version":%[1]s}`, quoted(topology.Field("version").Text())))
		linked, _, err := cluster.Apply(object.Edit{Path: "spec.controlPlaneRef", Value: object.MustParse(reference(plane))})
		if err != nil {
			return false, err
		}
		c.before.Put(linked)
		made = append(made, plane)
	}
	c.before.Put(made...)
	if stays {
		c.after.Put(made...)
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
func (c *commit) poolsOf(ctx context.Context, cluster model.Cluster, class *object.Object) (made []*object.Object, settled bool, err error) {
	for _, entry := range cluster.Get(model.TopologyPoolsPath).Items() {
		var ref object.Ref
		for _, definition := range class.Get("spec.workers.machinePools").Items() {
			if definition.Field("class").Equal(entry.Field("class")) {
				ref = templateRef(class, definition.Field("infrastructure").Or(definition.Get("template.infrastructure")))
			}
		}
		template, err := c.before.Get(ctx, ref)
		if err != nil || template == nil {
			return nil, false, err
		}
		mode := patchedMode(class, ref.Kind.Kind, entry.Field("class").Text(), model.Pool{Object: template}.Mode().Text())
		if mode == "" {
			return nil, false, nil
		}
		name, spec := entry.Field("name").Text(), `{"mode":`+quoted(mode)+`}`
		if madeKind(ref) == kinds.ASOPool {
			spec = fmt.Sprintf(`{"resources":[{"apiVersion":"%s/v1","kind":%q,"spec":%s}]}`, kinds.AgentPool.Group, kinds.AgentPool.Kind, spec)
		}
		pool := standIn(madeKind(ref), cluster, name, `"spec":`+spec+`,"status":{"replicas":1}`)
		made = append(made, pool, standIn(kinds.MachinePool, cluster, name,
			fmt.Sprintf(`"spec":{"clusterName":%s,"template":{"spec":{"infrastructureRef":%s}}}`, quoted(cluster.Name), reference(pool))))
	}
	return made, true, nil
}

// templateRef reads a ClusterClass's reference in v1beta2 or v1beta1.
func templateRef(class *object.Object, holder object.Value) object.Ref {
	ref := holder.Field("templateRef").Or(holder.Field("ref"))
	return object.Ref{Kind: object.KindOf(ref), Namespace: class.Namespace, Name: ref.Field("name").Text()}
}

func madeKind(template object.Ref) schema.GroupKind {
	return schema.GroupKind{Group: template.Kind.Group, Kind: strings.TrimSuffix(template.Kind.Kind, "Template")}
}

// A patch reaches the mode if its path leads one of these.
const (
	classicModePointer  = "/spec/template/spec/mode/"
	embeddedModePointer = "/spec/template/spec/resources/0/spec/mode/"
)

var (
	literalMode = regexp.MustCompile(`(?m)(?:^\s*|")mode"?: ?"?(System|User)\b`)
	branching   = regexp.MustCompile(`\{\{-?\s*(if|with|range)\b`)
)

// patchedMode returns the mode that a ClusterClass's patches leave a class of pools with, or "" if that depends on anything.
func patchedMode(class *object.Object, templateKind, poolClass, mode string) string {
	for _, patch := range class.Get("spec.patches").Items() {
		if patch.Field("external").Exists() {
			return ""
		}
		for _, definition := range patch.Field("definitions").Items() {
			names := definition.Get("selector.matchResources.machinePoolClass.names").Raw()
			wildcard := bytes.Contains(names, []byte("*"))
			if !definition.Get("selector.kind").Is(templateKind) || (!wildcard && !bytes.Contains(names, []byte(quoted(poolClass)))) {
				continue
			}
			for _, operation := range definition.Field("jsonPatches").Items() {
				pointer := operation.Field("path").Text() + "/"
				if !strings.HasPrefix(classicModePointer, pointer) && !strings.HasPrefix(embeddedModePointer, pointer) {
					continue
				}
				text := cmp.Or(operation.Get("valueFrom.template").Text(), string(operation.Field("value").Raw()))
				if strings.HasSuffix(pointer, "/mode/") {
					text = "mode: " + text
				}
				found := literalMode.FindAllStringSubmatch(text, 2)
				if wildcard || patch.Field("enabledIf").Exists() || len(found) != 1 || branching.MatchString(text) {
					return ""
				}
				mode = found[0][1]
			}
		}
	}
	return mode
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

// unjudgedDrop says so when a topology loses a pool of unknown mode.
func (c *commit) unjudgedDrop(j *judgement) []report.Finding {
	if !c.unsettled[j.ref()] || j.next == nil {
		return nil
	}
	for _, entry := range j.old.Get(model.TopologyPoolsPath).Items() {
		if name := entry.Field("name"); !(model.Cluster{Object: j.next}).TopologyPool(name.Text()).Exists() {
			return []report.Finding{j.finding(report.Note, model.TopologyPoolsPath,
				fmt.Sprintf("dropping pool %s was not judged, since the files do not settle which pools are System pools", name),
				"put the ClusterClass and its templates in both trees")}
		}
	}
	return nil
}
