package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

var ruleInMessage = regexp.MustCompile(`\[([a-z]+(?:-[a-z]+)+)\] `)

func rulesIn(text string) string {
	var ids []string
	for _, match := range ruleInMessage.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), " ")
}

func TestCheckAgreesWithTheWebhook(t *testing.T) {
	const (
		classic, aso     = samples.AKS, samples.AKSASO
		pool, asoPool    = "AzureManagedMachinePool", "AzureASOManagedMachinePool"
		plane, asoPlane  = "AzureManagedControlPlane", "AzureASOManagedControlPlane"
		embedded         = "spec.resources[0].spec."
		prune, duplicate = "prune", "metadata.name"
	)
	cp := controlplane.ForTest(t, controlplane.Options{})
	live := map[string]samples.Objects{}
	for sample := range poolKinds {
		live[sample] = provision(t, cp, sample, sample, "demo")
	}
	stack.ForTest(t, cp, stack.Options{})

	for _, c := range []struct{ sample, kind, name, path, value, deniedBy string }{
		{classic, pool, "demo-pool0", prune, "", "system-pool"},
		{classic, "MachinePool", "demo-pool0", prune, "", "system-pool"},
		{classic, pool, "demo-pool1", prune, "", ""},
		{classic, "Cluster", "demo", prune, "", ""},
		{classic, "AzureClusterIdentity", "demo-identity", prune, "", "deletion-protection"},
		{classic, pool, "demo-pool0", "spec.mode", `"User"`, "system-pool"},
		{classic, pool, "demo-pool1", "spec.mode", `"System"`, ""},
		{classic, pool, "demo-pool1", "spec.sku", `"Standard_D8s_v5"`, "immutable-fields"},
		{classic, pool, "demo-pool1", "spec.nodeLabels", `{"team":"a"}`, ""},
		{classic, pool, "demo-pool0", "spec.scaling", `{"minSize":0,"maxSize":3}`, "system-pool"},
		{classic, pool, "demo-pool1", duplicate, `"demo-pool2"`, ""},
		{classic, "MachinePool", "demo-pool0", "spec.replicas", "0", "system-pool"},
		{classic, "MachinePool", "demo-pool1", "spec.replicas", "0", ""},
		{classic, "MachinePool", "demo-pool1", "spec.replicas", "5000", "aks-limits"},
		{classic, "MachinePool", "demo-pool1", "spec.template.spec.version", `"v1.35.0"`, "version-skew"},
		{classic, plane, "demo", "spec.version", `"v1.34.1"`, ""},
		{classic, plane, "demo", "spec.version", `"v1.35.0"`, "version-skew"},
		{classic, plane, "demo", "spec.location", `"eastus"`, "immutable-fields"},
		{aso, asoPool, "demo-pool0", prune, "", "system-pool"},
		{aso, "MachinePool", "demo-pool0", prune, "", "system-pool"},
		{aso, "MachinePool", "demo-pool1", prune, "", ""},
		{aso, asoPool, "demo-pool0", embedded + "mode", `"User"`, "system-pool"},
		{aso, asoPool, "demo-pool1", embedded + "azureName", `"other"`, "immutable-fields"},
		{aso, asoPool, "demo-pool1", embedded + "count", "9", "pool-sync"},
		{aso, asoPool, "demo-pool1", embedded + "tags", `{"team":"a"}`, ""},
		{aso, asoPool, "demo-pool1", duplicate, `"demo-pool2"`, "duplicate-target"},
		{aso, asoPlane, "demo", "spec.version", `"v1.32.0"`, "version-skew"},
		{aso, asoPlane, "demo", embedded + "location", `"eastus"`, "immutable-fields"},
		{aso, "AzureASOManagedCluster", "demo", "spec.resources", "[]", "deletion-protection"},
	} {
		t.Run(fmt.Sprintf("%s %s %s %s", c.kind, c.name, c.path, c.value), func(t *testing.T) {
			files := load(t, c.sample, c.sample, "demo")
			before := save(t, asYAML(t, files))
			written, obj := files.Find(c.kind, c.name), live[c.sample].Find(c.kind, c.name).DeepCopy()
			var refusal error
			switch c.path {
			case prune:
				files = slices.DeleteFunc(files, func(other *unstructured.Unstructured) bool { return other == written })
				refusal = cp.Client.Delete(t.Context(), obj, client.DryRunAll)
			case duplicate:
				obj = written.DeepCopy()
				set(t, obj, c.path, c.value)
				files = append(files, obj.DeepCopy())
				refusal = cp.Client.Create(t.Context(), obj, client.DryRunAll)
			default:
				set(t, written, c.path, c.value)
				set(t, obj, c.path, c.value)
				refusal = cp.Client.Update(t.Context(), obj, client.DryRunAll)
			}
			if got := rulesIn(fmt.Sprint(refusal)); got != c.deniedBy || (refusal == nil) != (c.deniedBy == "") {
				t.Errorf("the API server says %v, want a denial by %q", refusal, c.deniedBy)
			}
			r := run(t, asYAML(t, files), "check", "-", "--before", before)
			denials := slices.DeleteFunc(strings.Split(r.stdout, "\n"), func(line string) bool { return !strings.Contains(line, ": deny: ") })
			if got := rulesIn(strings.Join(denials, "\n")); got != c.deniedBy || r.code != min(len(c.deniedBy), 1) {
				t.Errorf("check says %s\nwant a denial by %q", r, c.deniedBy)
			}
		})
	}
}
