package preflight

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

func TestOnlyForMissingCluster(t *testing.T) {
	const denied, missing = `admission webhook "w.example.com" denied the request: `, `Cluster.cluster.x-k8s.io "demo" not found`
	for message, want := range map[string]bool{
		denied + missing: true,
		denied + `clusters.cluster.x-k8s.io "demo" not found`:                                       true,
		denied + `AzureManagedControlPlane.x "demo" is invalid: spec: Internal error: ` + missing:   true,
		denied + "cluster fleet/demo does not exist":                                                true,
		denied + "failed to fetch owner cluster for AzureMachine fleet/demo-a":                      true,
		denied + "[" + missing + ", " + missing + "]":                                               true,
		denied + "[" + missing + ", spec.version: Invalid value]":                                   false,
		denied + missing + "; the name is too long":                                                 false,
		denied + `Cluster.cluster.x-k8s.io "demo-2" not found`:                                      false,
		denied + `AzureCluster.infrastructure.cluster.x-k8s.io "demo" not found`:                    false,
		denied + `AzureClusterIdentity.infrastructure.cluster.x-k8s.io "demo" not found`:            false,
		`Internal error occurred: failed calling webhook "w.example.com": service "demo" not found`: false,
		"": false,
	} {
		if got := onlyForMissingCluster(message, "demo"); got != want {
			t.Errorf("%s: got %t", message, got)
		}
	}
}

func TestWhatMoves(t *testing.T) {
	g := &graph{byRef: map[object.Ref]*node{}}
	// An object's UID is its name.
	add := func(kind schema.GroupKind, name, label, spec string, owners ...string) {
		for i, owner := range owners {
			owners[i] = fmt.Sprintf(`{"uid":%q}`, owner)
		}
		root := object.MustParse(fmt.Sprintf(`{"metadata":{"uid":%q,"labels":{%q:""},"ownerReferences":[%s]},"spec":{%s}}`, name, label, strings.Join(owners, ","), spec))
		n := &node{Object: &object.Object{Ref: object.Ref{Kind: kind, Namespace: "fleet", Name: name}, Root: root}, resource: &resource{}}
		g.nodes, g.byRef[n.Ref] = append(g.nodes, n), n
	}
	add(kinds.ClassicPool, "pool", "", "", "machinepool")
	add(kinds.MachinePool, "machinepool", "", "", "demo")
	add(kinds.ClusterClass, "class", "", "")
	add(kinds.Cluster, "demo", "", `"topology":{"classRef":{"name":"class"}}`)
	add(kinds.Secret, "demo-kubeconfig", "", "")
	add(kinds.Secret, "demo-notes", "", "")
	add(kinds.Secret, "labelled", moveLabel, "")
	add(kinds.Secret, "below-labelled", "", "", "labelled")
	add(kinds.Secret, "shared", "", "", "demo", "deployment")
	add(kinds.Secret, "egg", moveHierarchyLabel, "", "hen")
	add(kinds.Secret, "hen", "", "", "egg")
	g.link()
	g.order()

	var moved, stranded []string
	for _, n := range g.sequence {
		moved = append(moved, n.Name+"@"+n.cluster)
	}
	for _, f := range (&move{graph: g}).leftBehind() {
		stranded = append(stranded, f.Object.Name)
	}
	if want := []string{"class@", "labelled@", "demo@demo", "machinepool@demo", "demo-kubeconfig@demo", "pool@demo"}; !slices.Equal(moved, want) {
		t.Errorf("moved %q, want %q", moved, want)
	}
	if want := []string{"shared", "egg", "hen"}; !slices.Equal(stranded, want) {
		t.Errorf("stranded %q, want %q", stranded, want)
	}
}

func TestUnprovisioned(t *testing.T) {
	const initialized = `"conditions":[{"type":"ControlPlaneInitialized","status":"True"}]`
	for _, c := range []struct{ version, status, want string }{
		{"v1beta1", `"infrastructureReady":true,"controlPlaneReady":true,` + initialized, ""},
		{"v1beta1", `"infrastructureReady":true,` + initialized, "status.controlPlaneReady"},
		{"v1beta2", `"infrastructureReady":true`, "status.initialization.infrastructureProvisioned"},
		{"v1beta2", `"initialization":{"infrastructureProvisioned":true,"controlPlaneInitialized":true}`, "status.conditions"},
	} {
		root := object.MustParse(fmt.Sprintf(`{"apiVersion":"cluster.x-k8s.io/%s","spec":{"controlPlaneRef":{}},"status":{%s}}`, c.version, c.status))
		if got, _ := unprovisioned(&object.Object{Root: root}); got != c.want {
			t.Errorf("%s: got %q, want %q", root, got, c.want)
		}
	}
}
