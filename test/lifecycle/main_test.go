package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// side is a management cluster with the chart installed.
type side struct {
	*controlplane.ControlPlane
	guard *stack.Stack
}

// The tests share two sides, and each keeps to namespaces of its own. Only home runs kube-controller-manager.
var home, away side

// values are the chart's defaults, but for two namespaces that each lack a mutator.
const values = `
webhooks: {timeoutSeconds: 30}
config:
  namespaces:
  - {names: [without-move-release], rules: {move-release: {mode: "off"}}}
  - {names: [without-move-repair], rules: {move-repair: {mode: "off"}}}
`

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	defer func() { err = errors.Join(err, home.stop(), away.stop()) }()
	started := make(chan error)
	go func() { started <- away.start(controlplane.Options{}) }()
	if err := errors.Join(home.start(controlplane.Options{ControllerManager: true}), <-started); err != nil {
		return err
	}
	m.Run()
	return nil
}

func (s *side) start(opts controlplane.Options) (err error) {
	if s.ControlPlane, err = controlplane.Start(context.Background(), opts); err == nil {
		s.guard, err = stack.Start(context.Background(), s.ControlPlane, stack.Options{Values: values})
	}
	return err
}

func (s *side) stop() (err error) {
	if s.guard != nil {
		err = s.guard.Stop()
	}
	if s.ControlPlane != nil {
		err = errors.Join(err, s.Stop())
	}
	return err
}

const (
	clusterName = "demo"
	// systemPool names the samples' only System pool, and its MachinePool.
	systemPool   = clusterName + "-pool0"
	protectLabel = "capz-guard/protect"
)

// poolKinds holds a sample of each API, and the kind of its pools.
var poolKinds = map[string]string{samples.AKS: "AzureManagedMachinePool", samples.AKSASO: "AzureASOManagedMachinePool"}

// inBothAPIs runs a test on each sample, with a namespace's name for it.
func inBothAPIs(t *testing.T, namespace string, test func(t *testing.T, sample, namespace string)) {
	for sample := range poolKinds {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			test(t, sample, namespace+"-"+sample)
		})
	}
}

func (s *side) provision(t *testing.T, sample, namespace string) samples.Objects {
	t.Helper()
	objs, err := samples.Provision(t.Context(), s.Client, sample, samples.Options{Name: clusterName, Namespace: namespace})
	must(t, err)
	return objs
}

// provisionProtected labels the Cluster and its System pool.
func (s *side) provisionProtected(t *testing.T, sample, namespace string) samples.Objects {
	t.Helper()
	objs := s.provision(t, sample, namespace)
	for _, obj := range []client.Object{objs.Find("Cluster", clusterName), objs.Find(poolKinds[sample], systemPool)} {
		s.patch(t, obj, `{"metadata":{"labels":{"`+protectLabel+`":"true"}}}`)
	}
	return objs
}

func (s *side) patch(t *testing.T, obj client.Object, patch string) {
	t.Helper()
	must(t, s.Client.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// stored returns this side's copies of those of the objects that it has.
func (s *side) stored(ctx context.Context, objs samples.Objects) (samples.Objects, error) {
	var found samples.Objects
	for _, obj := range objs {
		current := &unstructured.Unstructured{}
		current.SetGroupVersionKind(obj.GroupVersionKind())
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), current); err == nil {
			found = append(found, current)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return found, nil
}

// wantGuarded checks that both rules hold for a protected cluster.
func (s *side) wantGuarded(t *testing.T, sample string, objs samples.Objects) {
	t.Helper()
	wantDenied(t, s.Client.Delete(t.Context(), objs.Find("Cluster", clusterName), client.DryRunAll), "deletion-protection")
	err := s.Client.Delete(t.Context(), objs.Find(poolKinds[sample], systemPool), client.DryRunAll)
	wantDenied(t, err, "deletion-protection")
	wantDenied(t, err, "system-pool")
}

func (s *side) wantNoDenials(t *testing.T, namespace string) {
	t.Helper()
	metrics, err := s.guard.Metrics(t.Context())
	must(t, err)
	if denials := metrics.Select("capz_guard_denials_total", "namespace", namespace, "dry_run", "false"); len(denials) > 0 {
		t.Errorf("requests were denied:\n%s", denials)
	}
}

func names(objs samples.Objects) []string {
	var all []string
	for _, obj := range objs {
		all = append(all, obj.GetKind()+"/"+obj.GetName())
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantDenied(t *testing.T, err error, rule string) {
	t.Helper()
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "["+rule+"]") {
		t.Fatalf("got %v, want a denial by %s", err, rule)
	}
}
