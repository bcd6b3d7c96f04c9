package validators

import (
	"strconv"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/example/ruletest"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// inBothAPIs runs an example in each API. In its text, API stands for the
// ready-made cluster, POOL for the pool's kind and MODE for the path of its mode.
func inBothAPIs(t *testing.T, name string, newRule func() rule.Rule, text string) {
	t.Helper()
	for api, replacer := range map[string]*strings.Replacer{
		"classic": strings.NewReplacer("API", "classic", "POOL", "AzureManagedMachinePool", "MODE", "spec.mode"),
		"aso":     strings.NewReplacer("API", "aso", "POOL", "AzureASOManagedMachinePool", "MODE", "spec.resources[0].spec.mode"),
	} {
		t.Run(name+"/"+api, func(t *testing.T) {
			examples, err := example.Parse("- {" + replacer.Replace(text) + "}")
			if err != nil {
				t.Fatal(err)
			}
			ruletest.Check(t, newRule, examples[0])
		})
	}
}

// wants returns the members of an example that want a verdict with one finding,
// which starts with the given field and problem. The field may be MODE.
func wants(verdict, rule, finding string) string {
	return "want: " + verdict + ", messages: [" + strconv.Quote("["+rule+"] "+finding+"...") + "]"
}

const (
	terminatingEdit = `{metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}`
	markedEdit      = `{'metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]': ""}`
	pausedCluster   = `Cluster/demo: {spec.paused: true}`
	unlinkedEdit    = `{metadata.labels: null, metadata.ownerReferences: null}`
	leavesNone      = ` System pool "demo-sys" would leave cluster "demo" without one`
)

func TestSystemPoolRoutes(t *testing.T) {
	// Each route has its request, and the words with which a finding about it starts.
	routes := map[string]struct{ request, action string }{
		"delete":             {`delete: POOL/demo-sys`, "MODE: deleting"},
		"demote":             {`update: POOL/demo-sys, set: {'MODE': User}`, "MODE: demoting"},
		"demote and relabel": {`update: POOL/demo-sys, set: {'MODE': User, metadata.labels: {cluster.x-k8s.io/cluster-name: other}}`, "MODE: demoting"},
		"delete MachinePool": {`delete: MachinePool/demo-sys`, "spec.template.spec.infrastructureRef: deleting the MachinePool of"},
		"repoint": {`update: MachinePool/demo-sys, set: {spec.template.spec.infrastructureRef.name: demo-apps}`,
			"spec.template.spec.infrastructureRef: pointing the MachinePool away from"},
		"change clusterName": {`update: MachinePool/demo-sys, set: {spec.clusterName: other}`, "spec.clusterName: giving another cluster the MachinePool of"},
	}
	const onlySpare = `ACTION System pool "demo-sys" leaves cluster "demo" with only System pool "demo-spare", `
	denied := wants(example.Deny, "system-pool", "ACTION"+leavesNone)
	const one, two = `given: [API], `, `given: [API, API-spare], `
	states := map[string]string{
		"the only one":                 one + denied,
		"one of two":                   two + `want: allow`,
		"the survivor has no nodes":    two + `with: {POOL/demo-spare: {status: null}}, ` + wants(example.Warn, "system-pool", onlySpare+"which has no nodes yet"),
		"the survivor is to have none": two + `with: {MachinePool/demo-spare: {spec.replicas: 0}}, ` + wants(example.Warn, "system-pool", onlySpare+"whose MachinePool has 0 replicas"),
		"the survivor lists its IDs":   two + `with: {POOL/demo-spare: {status: null, spec.providerIDList: [a]}}, want: allow`,
		"the other is terminating":     two + `with: {POOL/demo-spare: ` + terminatingEdit + `}, ` + denied,
		"its MachinePool is":           two + `with: {MachinePool/demo-spare: ` + terminatingEdit + `}, ` + denied,
		"the other has no pool yet":    two + `without: [POOL/demo-spare], ` + denied,
		"the other lacks MachinePool":  two + `without: [MachinePool/demo-spare], ` + denied,
		"the other is in another cluster, whatever its label": two +
			`with: {MachinePool/demo-spare: {spec.clusterName: other}}, ` + denied,
		"the survivor has no links": two + `with: {POOL/demo-spare: ` + unlinkedEdit + `, MachinePool/demo-spare: ` + unlinkedEdit + `}, want: allow`,
		"the pool has no links":     one + `with: {POOL/demo-sys: ` + unlinkedEdit + `, MachinePool/demo-sys: ` + unlinkedEdit + `}, ` + denied,
		"its label names a teardown": one + `with: {Cluster/other: ` + terminatingEdit +
			`, POOL/demo-sys: {metadata.labels: {cluster.x-k8s.io/cluster-name: other}}}, ` + denied,
		"paused":                   one + `with: {` + pausedCluster + `}, ` + denied,
		"paused, and allowed":      one + `with: {` + pausedCluster + `}, settings: {allowWhilePaused: true}, want: allow`,
		"allowed, but not paused":  one + `settings: {allowWhilePaused: true}, ` + denied,
		"a leftover mark":          one + `with: {POOL/demo-sys: ` + markedEdit + `, MachinePool/demo-sys: ` + markedEdit + `}, ` + denied,
		"a move":                   one + `with: {` + pausedCluster + `, POOL/demo-sys: ` + markedEdit + `, MachinePool/demo-sys: ` + markedEdit + `}, want: allow`,
		"a teardown":               one + `with: {Cluster/demo: ` + terminatingEdit + `}, want: allow`,
		"MachinePool terminating":  one + `with: {MachinePool/demo-sys: ` + terminatingEdit + `}, want: allow`,
		"pool already terminating": one + `with: {POOL/demo-sys: ` + terminatingEdit + `}, want: allow`,
		"a terminating Namespace":  one + `with: {Namespace/fleet: ` + terminatingEdit + `}, want: allow`,
		"an orphan":                one + `without: [Cluster/demo], want: allow`,
		"a User pool":              one + `with: {POOL/demo-sys: {'MODE': User}}, want: allow`,
	}
	for name, route := range routes {
		for state, text := range states {
			inBothAPIs(t, name+"/"+state, newSystemPool, strings.ReplaceAll(text, "ACTION", route.action)+", "+route.request)
		}
	}
}

func TestSystemPoolInBothAPIs(t *testing.T) {
	const (
		zero       = `set: {spec.replicas: 0}`
		autoscaled = `{'metadata.annotations[cluster.x-k8s.io/replicas-managed-by]': aks}`
		atZero     = `spec.replicas: 0 would leave System pool "demo-sys" with no nodes`
	)
	denies := func(finding string) string { return wants(example.Deny, "system-pool", finding) }
	for name, text := range map[string]string{
		"an old clusterctl":             `given: [API], with: {` + pausedCluster + `, POOL/demo-sys: {metadata.finalizers: null}}, delete: POOL/demo-sys, want: allow`,
		"no finalizer, no pause":        `given: [API], with: {POOL/demo-sys: {metadata.finalizers: null}}, delete: POOL/demo-sys, ` + denies("MODE: deleting"+leavesNone),
		"the last, with no MachinePool": `given: [API], without: [MachinePool/demo-sys], delete: POOL/demo-sys, ` + denies("MODE: deleting"+leavesNone),
		"neither has a MachinePool":     `given: [API, API-spare], without: [MachinePool/demo-sys, MachinePool/demo-spare], delete: POOL/demo-sys, want: allow`,
		"nothing links it to a cluster": `given: [API], with: {POOL/demo-sys: ` + unlinkedEdit + `}, without: [MachinePool/demo-sys], delete: POOL/demo-sys, want: allow`,
		"a MachinePool with no pool":    `given: [API], without: [POOL/demo-sys], delete: MachinePool/demo-sys, want: allow`,

		"zero, though another survives": `given: [API, API-spare], update: MachinePool/demo-sys, ` + zero + `, ` + denies(atZero),
		"zero by scale":                 `given: [API], scale: MachinePool/demo-sys, ` + zero + `, ` + denies(atZero),
		"zero on CREATE":                `given: [API], create: MachinePool/demo-sys, ` + zero + `, ` + denies(atZero),
		"zero on arrival":               `given: [API], with: {` + pausedCluster + `}, create: MachinePool/demo-sys, ` + zero + `, ` + wants(example.Warn, "system-pool", atZero),
		"zero before its pool":          `given: [API], without: [POOL/demo-sys], create: MachinePool/demo-sys, ` + zero + `, want: allow`,
		"the pool after its zero":       `given: [API], with: {MachinePool/demo-sys: {spec.replicas: 0}}, create: POOL/demo-sys, ` + denies(`MODE: MachinePool "demo-sys" has 0 replicas`),
		"promotion at zero":             `given: [API], with: {MachinePool/demo-apps: {spec.replicas: 0}}, update: POOL/demo-apps, set: {'MODE': System}, ` + denies(`MODE: MachinePool "demo-apps" has 0 replicas`),
		"promotion":                     `given: [API], update: POOL/demo-apps, set: {'MODE': System}, want: allow`,
		"zero for a User pool":          `given: [API], scale: MachinePool/demo-apps, ` + zero + `, want: allow`,
		"zero as reported":              `given: [API], with: {MachinePool/demo-sys: ` + autoscaled + `}, update: MachinePool/demo-sys, ` + zero + `, want: allow`,
		"zero as reported, by scale":    `given: [API], with: {MachinePool/demo-sys: ` + autoscaled + `}, scale: MachinePool/demo-sys, ` + zero + `, want: allow`,
		"one":                           `given: [API], scale: MachinePool/demo-sys, set: {spec.replicas: 1}, want: allow`,
	} {
		inBothAPIs(t, name, newSystemPool, text)
	}
}
