package validators

import (
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/example"
)

func TestDeletionProtectionInBothAPIs(t *testing.T) {
	const (
		label     = `'metadata.labels[capz-guard/protect]': "true"`
		protected = `Cluster/demo: {` + label + `}`
		crd       = `CustomResourceDefinition/crd: {spec: {group: GROUP, names: {kind: KIND}}}`
	)
	crdOf := func(group, kind string) string { return strings.NewReplacer("GROUP", group, "KIND", kind).Replace(crd) }
	clusterCRD, poolCRD := crdOf("cluster.x-k8s.io", "Cluster"), crdOf("infrastructure.cluster.x-k8s.io", "POOL")
	const deleteCRD, deleteNamespace = `delete: CustomResourceDefinition/crd`, `delete: Namespace/fleet`
	denies := func(harm, labelled string) string {
		return wants(example.Deny, "deletion-protection", harm+", and "+labelled+" is labelled capz-guard/protect")
	}
	const (
		cluster, pool, machinePool = `Cluster "demo"`, `POOL "demo-apps"`, `MachinePool "demo-apps"`

		destroysCluster  = "metadata.labels[capz-guard/protect]: this would destroy the cluster"
		deletesPool      = "metadata.name: this would delete a node pool"
		deletesNamespace = "metadata.name: this would delete everything in the namespace"
	)
	deletesEvery := func(kind string) string {
		return `spec.names.kind: this would delete every "` + kind + `", also in namespace "fleet"`
	}

	for name, text := range map[string]string{
		"a protected Cluster":    `with: {` + protected + `}, delete: Cluster/demo, ` + denies(destroysCluster, cluster),
		"an unprotected Cluster": `delete: Cluster/demo, want: allow`,
		"the label says false":   `with: {Cluster/demo: {'metadata.labels[capz-guard/protect]': "false"}}, delete: Cluster/demo, want: allow`,
		"a paused Cluster":       `with: {` + pausedCluster + `}, delete: Cluster/demo, ` + wants(example.Warn, "deletion-protection", `spec.paused: Cluster "demo" is paused, so its deletion will wait`),
		"paused and protected":   `with: {Cluster/demo: {spec.paused: true, ` + label + `}}, delete: Cluster/demo, ` + denies(destroysCluster, cluster),
		"a protected Cluster moves": `with: {Cluster/demo: {spec.paused: true, ` + label +
			`, 'metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]': ""}}, delete: Cluster/demo, want: allow`,
		"in a terminating Namespace": `with: {` + protected + `, Namespace/fleet: ` + terminatingEdit + `}, delete: Cluster/demo, ` + denies(destroysCluster, cluster),
		"a protected Cluster's pool": `with: {` + protected + `}, delete: POOL/demo-apps, want: allow`,

		"a labelled pool":                `with: {POOL/demo-apps: {` + label + `}}, delete: POOL/demo-apps, ` + denies(deletesPool, pool),
		"a labelled pool's MachinePool":  `with: {POOL/demo-apps: {` + label + `}}, delete: MachinePool/demo-apps, ` + denies(deletesPool, pool),
		"a labelled MachinePool":         `with: {MachinePool/demo-apps: {` + label + `}}, delete: MachinePool/demo-apps, ` + denies(deletesPool, machinePool),
		"a labelled MachinePool's pool":  `with: {MachinePool/demo-apps: {` + label + `}}, delete: POOL/demo-apps, ` + denies(deletesPool, machinePool),
		"a labelled pool in a teardown":  `with: {POOL/demo-apps: {` + label + `}, Cluster/demo: ` + terminatingEdit + `}, delete: POOL/demo-apps, want: allow`,
		"a labelled pool, Cluster gone":  `with: {POOL/demo-apps: {` + label + `}}, without: [Cluster/demo], delete: POOL/demo-apps, want: allow`,
		"a labelled pool that has moved": `with: {` + pausedCluster + `, POOL/demo-apps: {` + label + `}, MachinePool/demo-apps: ` + markedEdit + `}, delete: MachinePool/demo-apps, want: allow`,
		"a labelled pool leaves the topology": `with: {Cluster/demo: {spec.topology.workers.machinePools: [{name: apps}]}, POOL/demo-apps: {` + label +
			`, 'metadata.labels[topology.cluster.x-k8s.io/pool-name]': apps}}, update: Cluster/demo, set: {spec.topology.workers: null}, ` + denies(`spec.topology.workers.machinePools: dropping "apps" would delete a node pool`, pool),
		"another pool leaves the topology": `with: {Cluster/demo: {spec.topology.workers.machinePools: [{name: other}]}, POOL/demo-apps: {` + label +
			`, 'metadata.labels[topology.cluster.x-k8s.io/pool-name]': apps}}, update: Cluster/demo, set: {spec.topology.workers: null}, want: allow`,

		"a protected Cluster's Namespace": `with: {` + protected + `, Namespace/fleet: {}}, ` + deleteNamespace + `, ` + denies(deletesNamespace, cluster),
		"a labelled pool's Namespace":     `with: {POOL/demo-apps: {` + label + `}, Namespace/fleet: {}}, ` + deleteNamespace + `, ` + denies(deletesNamespace, pool),
		"an unprotected Namespace":        `with: {Namespace/fleet: {}}, ` + deleteNamespace + `, want: allow`,
		"another Namespace":               `with: {` + protected + `, Namespace/other: {}}, delete: Namespace/other, want: allow`,
		"the Namespace of a teardown": `with: {Cluster/demo: {` + label + `, metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}, Namespace/fleet: {}}, ` +
			deleteNamespace + `, want: allow`,

		"a protected Cluster's CRD":       `with: {` + protected + `, ` + clusterCRD + `}, ` + deleteCRD + `, ` + denies(deletesEvery("Cluster"), cluster),
		"the CRD with nothing protected":  `with: {` + clusterCRD + `}, ` + deleteCRD + `, want: allow`,
		"a labelled pool's CRD":           `with: {POOL/demo-apps: {` + label + `}, ` + poolCRD + `}, ` + deleteCRD + `, ` + denies(deletesEvery("POOL"), pool),
		"the CRD of its MachinePool":      `with: {POOL/demo-apps: {` + label + `}, ` + crdOf("cluster.x-k8s.io", "MachinePool") + `}, ` + deleteCRD + `, ` + denies(deletesEvery("MachinePool"), pool),
		"another group's kind of Cluster": `with: {` + protected + `, ` + crdOf("example.com", "Cluster") + `}, ` + deleteCRD + `, want: allow`,
	} {
		inBothAPIs(t, name, newDeletionProtection, "given: [API], "+text)
	}
}
