package lifecycle

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/test/internal/neighbours"
	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// oldProvider is a webhook that refuses what an old release of a provider did.
type oldProvider struct {
	resource  string
	operation registrationv1.OperationType
	refusal   string
	refuses   func(context.Context, *side, *unstructured.Unstructured) (bool, error)
	refusals  atomic.Int64
}

func (p *oldProvider) install(t *testing.T, s *side, namespaces ...string) {
	t.Helper()
	remove, err := stack.AddWebhook(t.Context(), s.ControlPlane, registrationv1.ValidatingWebhook{
		Name: p.resource + ".example.com",
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
		}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{p.operation},
			Rule:       registrationv1.Rule{APIGroups: []string{"infrastructure.cluster.x-k8s.io"}, APIVersions: []string{"*"}, Resources: []string{p.resource}},
		}},
	}, func(ctx context.Context, req admission.Request) admission.Response {
		raw, obj := req.Object.Raw, &unstructured.Unstructured{}
		if p.operation == registrationv1.Delete {
			raw = req.OldObject.Raw
		}
		if err := obj.UnmarshalJSON(raw); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if refuses, err := p.refuses(ctx, s, obj); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		} else if !refuses {
			return admission.Allowed("")
		}
		p.refusals.Add(1)
		return admission.Denied(p.refusal)
	})
	must(t, err)
	t.Cleanup(func() { must(t, remove()) })
}

// wantMoveStuck stops clusterctl at its third refusal, since it would go on for minutes.
func (p *oldProvider) wantMoveStuck(t *testing.T, objs samples.Objects) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	before := p.refusals.Load()
	go func() {
		_ = neighbours.Await(ctx, "refusals", func(context.Context) error {
			if p.refusals.Load() < before+3 {
				return errors.New("too few")
			}
			return nil
		})
		stop()
	}()
	err := move(ctx, t, &home, &away, objs[0].GetNamespace())
	if err == nil || !strings.Contains(err.Error(), p.refusal) || p.refusals.Load() < before+3 {
		t.Fatalf("got %v, want a move that is refused again and again with %q", err, p.refusal)
	}
	for _, s := range []*side{&home, &away} {
		copies, err := s.stored(t.Context(), objs)
		must(t, err)
		if cluster := copies.Find("Cluster", clusterName); cluster == nil || !paused(cluster) {
			t.Errorf("the Cluster is %v, want it left paused on both sides", cluster)
		}
	}
}

// wantMoveFinishes moves the objects, which must arrive as given.
func (p *oldProvider) wantMoveFinishes(t *testing.T, objs samples.Objects) {
	t.Helper()
	before := p.refusals.Load()
	must(t, move(t.Context(), t, &home, &away, objs[0].GetNamespace()))
	home.wantNone(t, objs)
	if objs.Find("AzureManagedControlPlane", clusterName) != nil {
		away.converged(t, objs[0].GetNamespace())
	}
	away.wantRunning(t, objs)
	if n := p.refusals.Load() - before; n > 0 {
		t.Errorf("the provider refused %d requests", n)
	}
}

// isLastSystemPool heeds no annotation and no pause. Like CAPZ, it passes a pool that has no cluster-name label.
func isLastSystemPool(ctx context.Context, s *side, pool *unstructured.Unstructured) (bool, error) {
	notSystem := func(pool unstructured.Unstructured) bool {
		mode, _, _ := unstructured.NestedString(pool.Object, "spec", "mode")
		return mode != "System"
	}
	cluster, labelled := pool.GetLabels()[clusterv1.ClusterNameLabel]
	if !labelled || notSystem(*pool) {
		return false, nil
	}
	pools := &unstructured.UnstructuredList{}
	pools.SetGroupVersionKind(pool.GroupVersionKind())
	err := s.Client.List(ctx, pools, client.InNamespace(pool.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster})
	return len(slices.DeleteFunc(pools.Items, notSystem)) < 2, err
}

func TestMovePastAnOldCAPZ(t *testing.T) {
	t.Parallel()
	capz := &oldProvider{
		resource: "azuremanagedmachinepools", operation: registrationv1.Delete,
		refusal: "the cluster needs its one System pool", refuses: isLastSystemPool,
	}
	capz.install(t, &home, "without-move-release", "with-move-release")
	t.Run("without move-release", func(t *testing.T) {
		capz.wantMoveStuck(t, home.provisionProtected(t, samples.AKS, "without-move-release"))
	})
	t.Run("with move-release", func(t *testing.T) {
		capz.wantMoveFinishes(t, home.provisionProtected(t, samples.AKS, "with-move-release"))
	})
}

var deviceName = []string{"spec", "awsLaunchTemplate", "rootVolume", "deviceName"}

// awsCluster has a pool with the device name that its controller wrote.
var awsCluster = []string{
	`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}, spec: {
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: AWSManagedControlPlane, name: demo}}}`,
	`{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: AWSManagedControlPlane, metadata: {name: demo}, spec: {region: eu-west-1}}`,
	`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: workers}, spec: {clusterName: demo, template: {spec: {
  clusterName: demo, bootstrap: {dataSecretName: workers},
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachinePool, name: workers}}}}}`,
	`{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachinePool, metadata: {name: workers}, spec: {minSize: 1, maxSize: 3,
  awsLaunchTemplate: {instanceType: m5.large, rootVolume: {size: 100, deviceName: /dev/sda1}}}}`,
}

func (s *side) provisionAWS(t *testing.T, namespace string) samples.Objects {
	t.Helper()
	var objs samples.Objects
	for _, text := range awsCluster {
		obj := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(text), &obj.Object))
		obj.SetNamespace(namespace)
		objs = append(objs, obj)
	}
	must(t, objs.Create(t.Context(), s.Client))
	// No controller of this provider runs, so the test reports the control plane ready.
	ready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"ready":true,"initialized":true}}`))
	must(t, s.Client.Status().Patch(t.Context(), objs.Find("AWSManagedControlPlane", clusterName), ready))
	must(t, neighbours.Await(t.Context(), "Cluster API to adopt the objects", func(ctx context.Context) error {
		cluster := &clusterv1.Cluster{}
		current, err := s.stored(ctx, objs)
		if err := errors.Join(err, s.Client.Get(ctx, client.ObjectKeyFromObject(objs[0]), cluster)); err != nil {
			return err
		}
		objs = current
		if !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition) ||
			slices.ContainsFunc(objs[1:], func(obj *unstructured.Unstructured) bool { return len(obj.GetOwnerReferences()) == 0 }) {
			return errors.New("it has not")
		}
		return nil
	}))
	return objs
}

func TestMovePastAnOldCAPA(t *testing.T) {
	t.Parallel()
	capa := &oldProvider{
		resource: "awsmachinepools", operation: registrationv1.Create, refusal: "a new root volume may have no device name",
		refuses: func(_ context.Context, _ *side, pool *unstructured.Unstructured) (bool, error) {
			_, found, err := unstructured.NestedString(pool.Object, deviceName...)
			return found, err
		},
	}
	capa.install(t, &away, "without-move-repair", "with-move-repair")
	t.Run("without move-repair", func(t *testing.T) {
		capa.wantMoveStuck(t, home.provisionAWS(t, "without-move-repair"))
	})
	t.Run("with move-repair", func(t *testing.T) {
		objs := home.provisionAWS(t, "with-move-repair")
		// It is the only thing that may differ on the target.
		unstructured.RemoveNestedField(objs.Find("AWSMachinePool", "workers").Object, deviceName...)
		capa.wantMoveFinishes(t, objs)
	})
}
