package availability

import (
	"context"
	"strconv"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// advance writes an unrelated object, and returns etcd's revision.
func advance(t *testing.T) int {
	t.Helper()
	filler := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, GenerateName: "filler-"}}
	must(t, admin.Create(t.Context(), filler))
	revision, err := strconv.Atoi(filler.ResourceVersion)
	must(t, err)
	return revision
}

// advancePast writes until etcd's revision is above the given one.
func advancePast(t *testing.T, revision int) {
	t.Helper()
	for now := advance(t); now <= revision; {
		now = advance(t)
	}
}

func TestEtcdIsRestored(t *testing.T) {
	objs := provision(t, samples.AKS)
	controlPlane := objs.Find("AzureManagedControlPlane", clusterName)
	replica := stack.ForTest(t, cp, stack.Options{Values: patient}).Replicas()[0]
	// The cache alone admits this change, once it has seen the control plane at that version.
	upgradePool := func(ctx context.Context) error {
		return patch(ctx, objs.Find("MachinePool", userPool).DeepCopy(), "{spec: {template: {spec: {version: v1.35.1}}}}", client.DryRunAll)
	}
	backup := t.TempDir()
	must(t, cp.BackUpEtcd(t.Context(), backup))

	for _, c := range []struct {
		name     string
		overtake bool
	}{{"its revision is behind the replica's", false}, {"its revision has passed the replica's again", true}} {
		t.Run(c.name, func(t *testing.T) {
			ctx := t.Context()
			await(t, "a denial", func(ctx context.Context) error { return refused(upgradePool(ctx), "[version-skew]") })
			advancePast(t, advance(t)+200)
			for _, version := range []string{"v1.34.1", "v1.35.1"} {
				must(t, patch(ctx, controlPlane, "{spec: {version: "+version+"}}"))
				must(t, write{controlPlane, `status {"status": {"version": "` + version + `"}}`}.send(ctx))
			}
			await(t, "the pool's upgrade", upgradePool)
			provision(t, samples.AKS)
			clusters := len(list(t, objs.Find("Cluster", clusterName)))
			awaitMetric(t, replica, "capz_guard_clusters", float64(clusters))
			seen := advance(t)

			// The replica is held, so that it meets none of the errors of an API server that is starting.
			must(t, replica.Signal(syscall.SIGSTOP))
			must(t, cp.RestoreEtcd(ctx, backup))
			for _, obj := range objs {
				awaitWatchCache(t, obj)
			}
			if c.overtake {
				advancePast(t, seen)
			} else if now := advance(t); now >= seen {
				t.Fatalf("the revision is %d after the restore, and was %d before", now, seen)
			}
			must(t, replica.Signal(syscall.SIGCONT))

			await(t, "the denial to return", func(ctx context.Context) error { return refused(upgradePool(ctx), "[version-skew]") })
			awaitMetric(t, replica, "capz_guard_clusters", float64(clusters-1))
			awaitMetric(t, replica, "capz_guard_cache_stale_seconds", 0)
		})
	}
}

func listOf(like *unstructured.Unstructured) *unstructured.UnstructuredList {
	all := &unstructured.UnstructuredList{}
	all.SetGroupVersionKind(like.GroupVersionKind().GroupVersion().WithKind(like.GetKind() + "List"))
	return all
}

// list returns the objects of one's kind that are not being deleted.
func list(t *testing.T, like *unstructured.Unstructured) (staying []unstructured.Unstructured) {
	t.Helper()
	all := listOf(like)
	must(t, admin.List(t.Context(), all))
	for _, obj := range all.Items {
		if obj.GetDeletionTimestamp() == nil {
			staying = append(staying, obj)
		}
	}
	return staying
}

// awaitWatchCache waits until the API server has a watch cache for an object's
// kind. From then on it accepts a watch from any later revision.
func awaitWatchCache(t *testing.T, like *unstructured.Unstructured) {
	t.Helper()
	await(t, "the watch cache of "+like.GetKind(), func(ctx context.Context) error {
		return admin.List(ctx, listOf(like), &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	})
}
