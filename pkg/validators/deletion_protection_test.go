package validators

import (
	"strings"
	"testing"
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

	for name, text := range map[string]string{
		"a protected Cluster":    `with: {` + protected + `}, delete: Cluster/demo, want: deny`,
		"an unprotected Cluster": `delete: Cluster/demo, want: allow`,
		"the label says false":   `with: {Cluster/demo: {'metadata.labels[capz-guard/protect]': "false"}}, delete: Cluster/demo, want: allow`,
		"a paused Cluster":       `with: {` + pausedCluster + `}, delete: Cluster/demo, want: warn`,
		"paused and protected":   `with: {Cluster/demo: {spec.paused: true, ` + label + `}}, delete: Cluster/demo, want: deny`,
		"a protected Cluster moves": `with: {Cluster/demo: {spec.paused: true, ` + label +
			`, 'metadata.annotations[clusterctl.cluster.x-k8s.io/delete-for-move]': ""}}, delete: Cluster/demo, want: allow`,
		"in a terminating Namespace": `with: {` + protected + `, Namespace/fleet: ` + terminatingEdit + `}, delete: Cluster/demo, want: deny`,
		"a protected Cluster's pool": `with: {` + protected + `}, delete: POOL/demo-apps, want: allow`,

		"a labelled pool":                `with: {POOL/demo-apps: {` + label + `}}, delete: POOL/demo-apps, want: deny`,
		"a labelled pool's MachinePool":  `with: {POOL/demo-apps: {` + label + `}}, delete: MachinePool/demo-apps, want: deny`,
		"a labelled MachinePool":         `with: {MachinePool/demo-apps: {` + label + `}}, delete: MachinePool/demo-apps, want: deny`,
		"a labelled MachinePool's pool":  `with: {MachinePool/demo-apps: {` + label + `}}, delete: POOL/demo-apps, want: deny`,
		"a labelled pool in a teardown":  `with: {POOL/demo-apps: {` + label + `}, Cluster/demo: ` + terminatingEdit + `}, delete: POOL/demo-apps, want: allow`,
		"a labelled pool, Cluster gone":  `with: {POOL/demo-apps: {` + label + `}}, without: [Cluster/demo], delete: POOL/demo-apps, want: allow`,
		"a labelled pool that has moved": `with: {` + pausedCluster + `, POOL/demo-apps: {` + label + `}, MachinePool/demo-apps: ` + markedEdit + `}, delete: MachinePool/demo-apps, want: allow`,
		"a labelled pool leaves the topology": `with: {Cluster/demo: {spec.topology.workers.machinePools: [{name: apps}]}, POOL/demo-apps: {` + label +
			`, 'metadata.labels[topology.cluster.x-k8s.io/pool-name]': apps}}, update: Cluster/demo, set: {spec.topology.workers: null}, want: deny`,
		"another pool leaves the topology": `with: {Cluster/demo: {spec.topology.workers.machinePools: [{name: other}]}, POOL/demo-apps: {` + label +
			`, 'metadata.labels[topology.cluster.x-k8s.io/pool-name]': apps}}, update: Cluster/demo, set: {spec.topology.workers: null}, want: allow`,

		"a protected Cluster's Namespace": `with: {` + protected + `, Namespace/fleet: {}}, ` + deleteNamespace + `, want: deny`,
		"a labelled pool's Namespace":     `with: {POOL/demo-apps: {` + label + `}, Namespace/fleet: {}}, ` + deleteNamespace + `, want: deny`,
		"an unprotected Namespace":        `with: {Namespace/fleet: {}}, ` + deleteNamespace + `, want: allow`,
		"another Namespace":               `with: {` + protected + `, Namespace/other: {}}, delete: Namespace/other, want: allow`,
		"the Namespace of a teardown": `with: {Cluster/demo: {` + label + `, metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}, Namespace/fleet: {}}, ` +
			deleteNamespace + `, want: allow`,

		"a protected Cluster's CRD":       `with: {` + protected + `, ` + clusterCRD + `}, ` + deleteCRD + `, want: deny`,
		"the CRD with nothing protected":  `with: {` + clusterCRD + `}, ` + deleteCRD + `, want: allow`,
		"a labelled pool's CRD":           `with: {POOL/demo-apps: {` + label + `}, ` + poolCRD + `}, ` + deleteCRD + `, want: deny`,
		"the CRD of its MachinePool":      `with: {POOL/demo-apps: {` + label + `}, ` + crdOf("cluster.x-k8s.io", "MachinePool") + `}, ` + deleteCRD + `, want: deny`,
		"another group's kind of Cluster": `with: {` + protected + `, ` + crdOf("example.com", "Cluster") + `}, ` + deleteCRD + `, want: allow`,
	} {
		inBothAPIs(t, name, newDeletionProtection, "given: [API], "+text)
	}
}
