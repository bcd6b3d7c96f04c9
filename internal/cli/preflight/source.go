package preflight

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	pausedPath = "metadata.annotations[" + model.PausedAnnotation + "]"
	unpause    = "find out why it is paused, and unpause it if no other management cluster runs it"
)

// preconditions applies the tests that clusterctl makes before it pauses anything.
func (m *move) preconditions() (findings []report.Finding) {
	if !m.graph.discovered[kinds.Cluster] {
		return []report.Finding{{Level: report.Deny, Rule: preconditionID,
			Problem: fmt.Sprintf("the CRD %s lacks the label %s, so clusterctl would report success and move no cluster", clusterCRD, clusterctlLabel),
			Remedy:  "put that label, with an empty value, on the CRDs of Cluster API and of each provider"}}
	}
	clusters := 0
	for _, n := range m.graph.nodes {
		deny := func(path, problem, remedy string) {
			findings = append(findings, n.finding(report.Deny, preconditionID, path, problem, remedy))
		}
		if n.Kind == kinds.Cluster {
			clusters++
			if path, problem := unprovisioned(n.Object); problem != "" {
				deny(path, problem+", and clusterctl moves only provisioned clusters", "wait for the cluster to come up")
			}
		}
		switch {
		case n.Kind == kinds.Cluster && model.Cluster{Object: n.Object}.Paused():
			deny("spec.paused", "the Cluster is already paused, which clusterctl refuses since v1.12", unpause)
		case (n.Kind == kinds.Cluster || n.Kind == kinds.ClusterClass) && n.Annotation(model.PausedAnnotation).Exists():
			deny(pausedPath, "the "+n.Kind.Kind+" is already paused, which clusterctl refuses since v1.12", unpause)
		case n.Kind == machineKind && n.Get("status.nodeRef.name").Text() == "":
			deny("status.nodeRef", "the Machine has no Node, and clusterctl moves only provisioned Machines", "wait for the Node, or delete the Machine")
		}
		if n.moves && n.Terminating() {
			findings = append(findings, n.finding(report.Warn, preconditionID, "metadata.deletionTimestamp",
				"the object is being deleted, and its copy on the target would not be", "let the deletion finish first"))
		}
	}
	if clusters == 0 {
		findings = append(findings, report.Finding{Level: report.Warn, Rule: preconditionID,
			Problem: "found no Cluster in namespace " + object.Quote(m.Namespace), Remedy: "name the clusters' namespace with -n"})
	}
	return findings
}

// unprovisioned says why a Cluster, in v1beta2 or v1beta1, is not provisioned. The problem is empty if it is.
func unprovisioned(cluster *object.Object) (path, problem string) {
	infrastructure, controlPlane := "status.initialization.infrastructureProvisioned", "status.initialization.controlPlaneInitialized"
	if cluster.Get("apiVersion").Is(kinds.Cluster.Group + "/v1beta1") {
		infrastructure, controlPlane = "status.infrastructureReady", "status.controlPlaneReady"
	}
	initialized := false
	for _, condition := range cluster.Get("status.conditions").Items() {
		initialized = initialized || (condition.Field("type").Is("ControlPlaneInitialized") && condition.Field("status").Is("True"))
	}
	switch {
	case !cluster.Get(infrastructure).True():
		return infrastructure, "the infrastructure is not provisioned"
	case !initialized:
		return "status.conditions", "the condition ControlPlaneInitialized is not True"
	case cluster.Get("spec.controlPlaneRef").Exists() && !cluster.Get(controlPlane).True():
		return controlPlane, "the control plane is not initialized"
	}
	return "", ""
}

// foreignClasses looks at the ClusterClasses that are not in the namespace.
func (m *move) foreignClasses(ctx context.Context) (findings []report.Finding, err error) {
	seen := map[object.Ref]bool{}
	for _, n := range m.graph.sequence {
		ref := topology.ClassRef(n.Object)
		if n.Kind != kinds.Cluster || ref.Name == "" || ref.Namespace == m.Namespace || seen[ref] {
			continue
		}
		seen[ref] = true
		class, err := m.Source.Get(ctx, ref)
		f := report.Finding{Level: report.Deny, Rule: preconditionID, Object: ref}
		switch {
		case err != nil:
			return nil, err
		case class == nil:
			f.Problem, f.Remedy = n.String()+" uses this ClusterClass, which does not exist", "restore it"
		case class.Annotation(model.PausedAnnotation).Exists():
			f.Path, f.Problem, f.Remedy = pausedPath, "the ClusterClass is already paused, which clusterctl refuses since v1.12", unpause
		default:
			f.Level, f.Rule = report.Note, notTriedID
			f.Problem, f.Remedy = "not tried: this ClusterClass and its templates are in another namespace", "run preflight for that namespace too"
		}
		findings = append(findings, f)
	}
	return findings, nil
}

// leftBehind finds the parts of a cluster that clusterctl would pass over in silence.
func (m *move) leftBehind() (findings []report.Finding) {
	for _, n := range m.graph.nodes {
		if n.wanted && !n.moves {
			findings = append(findings, n.finding(report.Warn, leftBehindID, "metadata.ownerReferences",
				"one of its owners does not move, so clusterctl would leave it on the source", "remove that owner reference, or label the owner "+moveLabel))
		}
		if !n.moves {
			continue
		}
		for _, ref := range m.graph.partsOf(n) {
			f := report.Finding{Level: report.Warn, Rule: leftBehindID, Object: ref, Cluster: n.cluster}
			switch part := m.graph.byRef[ref]; {
			case ref.Name == "":
				continue
			case !m.graph.discovered[ref.Kind]:
				f.Problem, f.Remedy = "its CRD lacks the label "+clusterctlLabel+", so clusterctl would leave it on the source", "add that label, with an empty value"
			case part != nil && !part.wanted:
				f.Problem, f.Remedy = n.String()+" needs it, but nothing that moves owns it, so clusterctl would leave it on the source",
					"wait for its controller to adopt it, or label it "+moveHierarchyLabel
			default:
				continue
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// partsOf names the objects of its namespace that an object cannot do without.
func (g *graph) partsOf(n *node) []object.Ref {
	switch n.Kind {
	case kinds.Cluster:
		cluster := model.Cluster{Object: n.Object}
		parts := []object.Ref{cluster.ControlPlaneRef(), cluster.InfrastructureRef()}
		for _, machinePool := range g.machinePools[n.Name] {
			parts = append(parts, machinePool.Ref)
		}
		return parts
	case kinds.MachinePool:
		return []object.Ref{model.MachinePool{Object: n.Object}.InfrastructureRef()}
	}
	return nil
}

// blockingReleases are the CAPZ releases that refuse to let a move delete the last System pool. Each range leaves out its end.
var blockingReleases = [][2]string{{"v0.5.1", "v1.8.0"}, {"v1.12.0", "v1.12.2"}}

func blocksMove(capz *version.Version) bool {
	return slices.ContainsFunc(blockingReleases, func(releases [2]string) bool {
		return capz.AtLeast(version.MustParseSemantic(releases[0])) && capz.LessThan(version.MustParseSemantic(releases[1]))
	})
}

// sourceRefusals reports, once for each cluster, what the source's CAPZ is known to refuse.
func (m *move) sourceRefusals(source installation) (findings []report.Finding) {
	capz := source.newest("azure", infrastructureRole)
	release := m.engine.Rule("move-release")
	seen := map[string]bool{}
	for _, n := range m.graph.sequence {
		// CAPZ's webhook goes by spec.mode, whatever the pool's ASO patches say.
		if n.Kind != kinds.ClassicPool || !n.Get("spec.mode").Is("System") || n.Label(model.ClusterNameLabel) == "" || seen[n.cluster] {
			continue
		}
		seen[n.cluster] = true
		if capz == nil {
			return []report.Finding{{Level: report.Note, Rule: notTriedID,
				Problem: "clusterctl's inventory on the source names no CAPZ release, so its known refusals were not looked up",
				Remedy:  "make sure that it is v1.8 to v1.11, or v1.12.2 or later"}}
		}
		if !blocksMove(capz) {
			return nil
		}
		f := n.finding(report.Deny, sourceID, "spec.mode",
			fmt.Sprintf("CAPZ v%s on the source refuses to delete a cluster's last System pool, even for a move", capz),
			"upgrade CAPZ to v1.12.2 or later, or install capz-guard on the source with move-release on")
		if release != nil && release.Mode != engine.Off && source.mutates(n.resource) {
			f.Level, f.Remedy = report.Note, "capz-guard is registered there, and its rule move-release is expected to let the delete through"
		}
		findings = append(findings, f)
	}
	return findings
}
