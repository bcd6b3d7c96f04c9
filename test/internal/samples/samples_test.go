package samples

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/repo"
	"github.com/capz-guard/capz-guard/test/internal/tools"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSubstitute(t *testing.T) {
	vars := map[string]string{"A": "a", "B": "b"}
	for template, want := range map[string]string{
		"${A}-x":           "a-x",
		"${A:=${B}}":       "a",
		"${C:=${B}-net}":   "b-net",
		`${C:=""}`:         `""`,
		"${C:-https://x/}": "https://x/",
	} {
		if got, err := substitute(template, vars); got != want || err != nil {
			t.Errorf("substitute(%q) = %q, %v; want %q", template, got, err, want)
		}
	}
	if _, err := substitute("${MISSING}", vars); err == nil || !strings.Contains(err.Error(), "MISSING") {
		t.Errorf("a variable with no value: %v, want an error that names it", err)
	}
}

func TestLoadBadInput(t *testing.T) {
	if _, err := Load("eks", Options{Name: "a", Namespace: "b"}); err == nil || !strings.Contains(err.Error(), AKSASO) {
		t.Errorf("an unknown sample: %v, want an error that lists the samples", err)
	}
	if _, err := Load(AKS, Options{Name: "a"}); err == nil || !strings.Contains(err.Error(), "namespace") {
		t.Errorf("no namespace: %v, want an error that says so", err)
	}
}

func TestSamplesOnARealServer(t *testing.T) {
	t.Run("with upstream if it is there", func(t *testing.T) {
		cp := controlplane.ForTest(t, controlplane.Options{})
		provisionAll(t, cp, "first-")
		// The built-in samples must satisfy the real schemas too.
		t.Setenv(repo.UpstreamEnv, "off")
		provisionAll(t, cp, "builtin-")
	})
	t.Run("without upstream", func(t *testing.T) {
		t.Setenv(repo.UpstreamEnv, "off")
		if got := Names(); !slices.Equal(got, []string{AKS, AKSASO, AKSASOClass, AKSClass}) {
			t.Errorf("Names() = %q, want the built-in samples alone", got)
		}
		provisionAll(t, controlplane.ForTest(t, controlplane.Options{}), "builtin-")
	})
}

func provisionAll(t *testing.T, cp *controlplane.ControlPlane, prefix string) {
	t.Helper()
	for _, sample := range Names() {
		t.Run(prefix+sample, func(t *testing.T) {
			opts := Options{Name: "c", Namespace: prefix + sample, Vars: map[string]string{"WORKER_MACHINE_COUNT": "3"}}
			objs, err := Provision(t.Context(), cp.Client, sample, opts)
			must(t, err)
			for _, obj := range objs {
				root := slices.Contains([]string{"Cluster", "ClusterClass", "AzureClusterIdentity"}, obj.GetKind())
				if owners := obj.GetOwnerReferences(); root != (len(owners) == 0) {
					t.Errorf("%s %s has the owners %v", obj.GetKind(), obj.GetName(), owners)
				}
			}
			switch sample {
			case AKS:
				expectRunning(t, cp, objs, "AzureManaged")
			case AKSASO:
				expectRunning(t, cp, objs, "AzureASOManaged")
			}
		})
	}
}

func expectRunning(t *testing.T, cp *controlplane.ControlPlane, objs Objects, kindPrefix string) {
	t.Helper()
	if got := text(objs.Find(kindPrefix+"ControlPlane", "c"), "status", "version"); got != KubernetesVersion {
		t.Errorf("running version = %q, want %q", got, KubernetesVersion)
	}
	for _, name := range []string{"c-pool0", "c-pool1"} {
		pool := objs.Find(kindPrefix+"MachinePool", name)
		replicas, _, _ := unstructured.NestedInt64(pool.Object, "status", "replicas")
		ids, _, _ := unstructured.NestedStringSlice(pool.Object, "spec", "providerIDList")
		if replicas != 3 || len(ids) != 3 || pool.GetLabels()[clusterv1.ClusterNameLabel] != "c" || len(pool.GetFinalizers()) != 1 {
			t.Errorf("want 3 nodes, the cluster's label and a finalizer in %v", pool.Object)
		}

		scale := &unstructured.Unstructured{}
		scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
		must(t, cp.Client.SubResource("scale").Get(t.Context(), objs.Find("MachinePool", name), scale))
		if replicas, _, _ := unstructured.NestedInt64(scale.Object, "status", "replicas"); replicas != 3 {
			t.Errorf("/scale of %s reports %d replicas, want 3", name, replicas)
		}
	}
	expectMovable(t, cp, objs)
}

// expectMovable has the real clusterctl check the cluster and walk its objects.
func expectMovable(t *testing.T, cp *controlplane.ControlPlane, objs Objects) {
	t.Helper()
	clusterctl, err := tools.Path(t.Context(), "clusterctl")
	must(t, err)
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), clusterctl, "move", "--kubeconfig", cp.Kubeconfig, "--namespace", objs[0].GetNamespace(), "--to-directory", dir)
	cmd.Env = append(os.Environ(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "XDG_CONFIG_HOME="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	for _, obj := range objs {
		key := client.ObjectKeyFromObject(obj)
		if _, err := os.Stat(filepath.Join(dir, obj.GetKind()+"_"+key.Namespace+"_"+key.Name+".yaml")); err != nil {
			t.Errorf("clusterctl passed over %s %s: %v", obj.GetKind(), key, err)
		}
	}
}
