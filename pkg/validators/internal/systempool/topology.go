package systempool

import (
	"context"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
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

// classMode returns the mode of the pools of one class of a Cluster's ClusterClass, or "" if it is not known.
func classMode(ctx context.Context, view model.View, cluster model.Cluster, class string) (string, error) {
	topology := cluster.Get("spec.topology")
	ref := object.Ref{
		Kind:      kinds.ClusterClass,
		Namespace: topology.Get("classRef.namespace").Or(topology.Field("classNamespace")).Text(),
		Name:      topology.Get("classRef.name").Or(topology.Field("class")).Text(),
	}
	if ref.Namespace == "" {
		ref.Namespace = cluster.Namespace
	}
	clusterClass, err := view.Get(ctx, ref)
	if err != nil {
		return "", err
	}
	for _, definition := range clusterClass.Get("spec.workers.machinePools").Items() {
		templateRef := definition.Get("infrastructure.templateRef").Or(definition.Get("template.infrastructure.ref"))
		kind := object.KindOf(templateRef)
		if !definition.Field("class").Is(class) || (kind != kinds.ClassicPoolTemplate && kind != kinds.ASOPoolTemplate) ||
			mayPatchMode(clusterClass, kind.Kind, class) {
			continue
		}
		template, err := view.Get(ctx, object.Ref{Kind: kind, Namespace: ref.Namespace, Name: templateRef.Field("name").Text()})
		return model.Pool{Object: template}.Mode().Text(), err
	}
	return "", nil
}

// mayPatchMode reports whether a ClusterClass's patches could give a class another mode than its template's.
func mayPatchMode(clusterClass *object.Object, templateKind, class string) bool {
	for _, patch := range clusterClass.Get("spec.patches").Items() {
		if patch.Field("external").Exists() {
			return true
		}
		for _, definition := range patch.Field("definitions").Items() {
			if !selects(definition.Field("selector"), templateKind, class) {
				continue
			}
			for _, operation := range definition.Field("jsonPatches").Items() {
				if reachesMode(operation.Field("path").Text()) {
					return true
				}
			}
		}
	}
	return false
}

func selects(selector object.Value, templateKind, class string) bool {
	for _, name := range selector.Get("matchResources.machinePoolClass.names").Items() {
		// A name may begin or end with a wildcard.
		if name.Is(class) || strings.Contains(name.Text(), "*") {
			return selector.Field("kind").Is(templateKind)
		}
	}
	return false
}

// reachesMode reports whether a JSON pointer is to a pool template's mode or to one of its parents.
func reachesMode(pointer string) bool {
	return slices.ContainsFunc([]string{"/spec/template/spec/mode/", "/spec/template/spec/resources/0/spec/mode/"},
		func(mode string) bool { return strings.HasPrefix(mode, pointer+"/") })
}
