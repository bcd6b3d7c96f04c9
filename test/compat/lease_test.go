package compat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/test/internal/samples"
)

const removalsAnnotation = "capz-guard/removals"

// testLeases shows that the replicas of two releases can share a Lease during an
// upgrade: this one writes what the release wrote, and heeds what the release wrote.
func (s server) testLeases(t *testing.T) {
	for name, c := range map[string]struct{ sample, kind string }{
		"pool":         {samples.AKS, classicPool},
		"aso-pool":     {samples.AKSASO, "AzureASOManagedMachinePool"},
		"machine-pool": {samples.AKS, "MachinePool"},
		"topology":     {samples.AKS, "Cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, objs := t.Context(), s.twoSystemPools(t, c.sample, "lease-"+name)
			removeOther := func() error { return s.cp.Client.Delete(ctx, objs.Find("MachinePool", "demo-pool1"), client.DryRunAll) }

			subject, removal := objs.Find(c.kind, "demo-pool0"), request{}
			if c.kind == "Cluster" {
				subject = objs.Find(c.kind, "demo")
				removal.new = replace(t, asJSON(t, subject), `{"class":"pool","name":"pool0"},`, "")
			}
			removal.old = asJSON(t, subject)
			// Sent to the replica itself, the removal is admitted but never lands, so it stays pending.
			if _, answer := call(t, "https://"+s.replica.WebhookAddress+"/validate", review(t, removal)); !strings.Contains(answer, `"allowed":true`) {
				t.Fatalf("the removal is refused: %s", answer)
			}
			written := s.onlyLease(t)
			must(t, s.cp.Client.Delete(ctx, written))
			current := template(t, written, subject)
			released := recorded(t, "leases/"+name+".yaml", current)
			leaseFacts(t, current).mustInclude(t, leaseFacts(t, released))

			must(t, removeOther())
			lease := fill(t, released, subject)
			must(t, s.cp.Client.Create(ctx, lease))
			if err := removeOther(); !strings.Contains(fmt.Sprint(err), "has just been admitted") {
				t.Errorf("with the release's Lease, the other pool's removal gets %v; want it refused for the pending one", err)
			}
			must(t, s.cp.Client.Delete(ctx, lease))
		})
	}
}

// twoSystemPools provisions a cluster whose topology lists two System pools.
func (s server) twoSystemPools(t *testing.T, sample, namespace string) samples.Objects {
	t.Helper()
	objs, err := samples.Load(sample, samples.Options{Namespace: namespace, Name: "demo"})
	must(t, err)
	for _, obj := range objs {
		must(t, obj.UnmarshalJSON([]byte(strings.ReplaceAll(asJSON(t, obj), `"mode":"User"`, `"mode":"System"`))))
		if pool, ok := strings.CutPrefix(obj.GetName(), "demo-"); ok && strings.HasPrefix(pool, "pool") {
			obj.SetLabels(map[string]string{"topology.cluster.x-k8s.io/owned": "", "topology.cluster.x-k8s.io/pool-name": pool})
		}
	}
	must(t, objs.Create(t.Context(), s.cp.Client))
	must(t, objs.Reconcile(t.Context(), s.cp.Client))
	must(t, s.cp.Client.Patch(t.Context(), objs.Find("Cluster", "demo"), merge(t, `spec: {topology: {classRef: {name: aks}, version: `+samples.KubernetesVersion+`,
		workers: {machinePools: [{class: pool, name: pool0}, {class: pool, name: pool1}]}}}`)))
	return objs
}

func (s server) onlyLease(t *testing.T) *coordinationv1.Lease {
	t.Helper()
	var leases coordinationv1.LeaseList
	if must(t, s.cp.Client.List(t.Context(), &leases, client.InNamespace(s.Namespace))); len(leases.Items) != 1 {
		t.Fatalf("there are %d Leases, want 1", len(leases.Items))
	}
	return &leases.Items[0]
}

func asJSON(t *testing.T, obj *unstructured.Unstructured) string {
	t.Helper()
	data, err := json.Marshal(obj)
	must(t, err)
	return string(data)
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// template returns a Lease as YAML, with placeholders for what differs from run to run.
func template(t *testing.T, lease *coordinationv1.Lease, subject *unstructured.Unstructured) string {
	t.Helper()
	data, err := yaml.Marshal(coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name, Labels: lease.Labels, Annotations: lease.Annotations},
		Spec:       lease.Spec,
	})
	must(t, err)
	return strings.NewReplacer(string(subject.GetUID()), "$UID", `"`+subject.GetResourceVersion()+`"`, `"$VERSION"`).Replace(timestamp.ReplaceAllLiteralString(string(data), "$TIME"))
}

// fill makes a Lease from a template. Its removal is of the subject as it is now, and lasts an hour.
func fill(t *testing.T, text string, subject *unstructured.Unstructured) *coordinationv1.Lease {
	t.Helper()
	lease := &coordinationv1.Lease{}
	must(t, yaml.Unmarshal([]byte(strings.NewReplacer("$UID", string(subject.GetUID()), "$VERSION", subject.GetResourceVersion(),
		"$TIME", time.Now().Add(time.Hour).UTC().Format(metav1.RFC3339Micro)).Replace(text)), lease))
	return lease
}

// leaseFacts looks inside the JSON of a template's removals, whose members may be added to.
func leaseFacts(t *testing.T, text string) (all facts) {
	t.Helper()
	var lease unstructured.Unstructured
	must(t, yaml.Unmarshal([]byte(text), &lease.Object))
	all.addDocument(t, removalsAnnotation, lease.GetAnnotations()[removalsAnnotation])
	unstructured.RemoveNestedField(lease.Object, "metadata", "annotations", removalsAnnotation)
	all.addValue("", lease.Object)
	return all
}
