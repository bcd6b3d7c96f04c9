package controlplane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/repo"
	"github.com/capz-guard/capz-guard/test/internal/samples"
)

// childEnv makes the test binary a program that runs a control plane until its input ends.
const childEnv = "CONTROLPLANE_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childEnv) == "" {
		os.Exit(m.Run())
	}
	cp, err := Start(context.Background(), Options{NoCRDs: true, ControllerManager: true})
	if err != nil {
		panic(err)
	}
	fmt.Println(cp.Sandbox.Dir)
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := cp.Stop(); err != nil {
		panic(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clientFor(t *testing.T, kubeconfig string) client.Client {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	c, err := client.New(config, client.Options{})
	must(t, err)
	return c
}

func TestCredentialsAndDataSurviveARestart(t *testing.T) {
	ctx, cp := t.Context(), ForTest(t, Options{NoCRDs: true})
	if _, err := cp.ServiceAccountKubeconfig(ctx, "default", "reader"); !apierrors.IsNotFound(err) {
		t.Errorf("a token for a missing ServiceAccount: %v, want NotFound", err)
	}

	meta := metav1.ObjectMeta{Namespace: "default", Name: "reader"}
	for _, obj := range []client.Object{
		&corev1.ConfigMap{ObjectMeta: meta},
		&corev1.ServiceAccount{ObjectMeta: meta},
		&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}}}},
		&rbacv1.RoleBinding{
			ObjectMeta: meta,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: meta.Name}},
		},
	} {
		must(t, clientFor(t, cp.Kubeconfig).Create(ctx, obj))
	}
	kubeconfig, err := cp.ServiceAccountKubeconfig(ctx, meta.Namespace, meta.Name)
	must(t, err)
	reader := clientFor(t, kubeconfig)

	before := pids(t, cp.Sandbox.Dir)
	must(t, cp.RestartAPIServer(ctx))
	if after := pids(t, cp.Sandbox.Dir); after[apiServer] == before[apiServer] || after[etcd] != before[etcd] {
		t.Errorf("process IDs went from %v to %v, want a new API server on the same etcd", before, after)
	}

	stored := &corev1.ConfigMap{ObjectMeta: meta}
	must(t, reader.Get(ctx, client.ObjectKeyFromObject(stored), stored))
	if err := reader.Delete(ctx, stored); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "system:serviceaccount:default:reader") {
		t.Errorf("a delete that no Role allows: %v, want it forbidden to the ServiceAccount", err)
	}
}

func TestCRDsCanComeLater(t *testing.T) {
	t.Setenv(repo.UpstreamEnv, "off")
	ctx, cp := t.Context(), ForTest(t, Options{NoCRDs: true})
	labelled := func() int {
		list := &apiextensionsv1.CustomResourceDefinitionList{}
		must(t, cp.Client.List(ctx, list, client.HasLabels{clusterctlLabel}))
		return len(list.Items)
	}
	if n := labelled(); n != 0 {
		t.Fatalf("%d CRDs at start, want none", n)
	}
	for range 2 {
		must(t, cp.InstallCRDs(ctx))
		if got, want := labelled(), len(clusterAPIFiles)+len(providerKinds); got != want {
			t.Fatalf("%d CRDs have clusterctl's label, want %d", got, want)
		}
	}
}

// Where there are no upstream CRDs, every one must be schemaless.
func TestProviderCRDsAgreeWithTheTable(t *testing.T) {
	defs, err := providerCRDs()
	must(t, err)
	shape := func(def *crd) (served []string) {
		for _, v := range def.Spec.Versions {
			if v.Served {
				status := v.Subresources != nil && v.Subresources.Status != nil
				served = append(served, fmt.Sprintf("%s %s/%s stored=%t status=%t", def.Spec.Names.Kind, def.Name, v.Name, v.Storage, status))
			}
		}
		return served
	}
	withSchema := 0
	for i, def := range defs {
		if got, want := shape(providerKinds[i].schemaless()), shape(def); !reflect.DeepEqual(got, want) {
			t.Errorf("the table gives %q, upstream %q", got, want)
		}
		if len(def.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties) > 0 {
			withSchema++
		}
	}
	var upstream []string
	if dir, ok := repo.Upstream("crds"); ok {
		upstream, err = filepath.Glob(filepath.Join(dir, "*.cluster.x-k8s.io_a[wz]*.yaml"))
		must(t, err)
	}
	if withSchema != len(upstream) {
		t.Errorf("%d CRDs have a schema, but upstream has %d", withSchema, len(upstream))
	}
}

func TestControllerManagerCleansUp(t *testing.T) {
	ctx, cp := t.Context(), ForTest(t, Options{ControllerManager: true})
	objs, err := samples.Provision(ctx, cp.Client, samples.AKS, samples.Options{Name: "a", Namespace: "doomed"})
	must(t, err)
	awaitGone := func(obj client.Object) {
		t.Helper()
		must(t, await(ctx, obj.GetName(), func(ctx context.Context) error {
			if err := cp.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
				return errors.Join(errors.New("it still exists"), err)
			}
			return nil
		}))
	}
	for _, obj := range objs {
		must(t, samples.RemoveFinalizers(ctx, cp.Client, obj))
	}

	must(t, cp.Client.Delete(ctx, objs.Find("Cluster", "a")))
	awaitGone(objs.Find("AzureManagedMachinePool", "a-pool0"))

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "doomed"}}
	must(t, cp.Client.Delete(ctx, namespace))
	awaitGone(namespace)
}

func TestFailedStartNamesTheCause(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	_, err := Start(t.Context(), Options{APIServerFlags: map[string]string{"no-such-flag": "1"}})
	if err == nil || !strings.Contains(err.Error(), "unknown flag: --no-such-flag") {
		t.Errorf("Start() = %v, want the API server's own complaint", err)
	}
	must(t, empty(tmp))
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"Stop": 0, "SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			tmp := t.TempDir()
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env, child.Stderr = append(os.Environ(), childEnv+"=1", "TMPDIR="+tmp), os.Stderr
			child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stdin, err := child.StdinPipe()
			must(t, err)
			stdout, err := child.StdoutPipe()
			must(t, err)
			must(t, child.Start())
			dir, err := bufio.NewReader(stdout).ReadString('\n')
			must(t, err)
			running := pids(t, strings.TrimSpace(dir))
			if len(running) != 3 {
				t.Fatalf("running %v, want three processes", running)
			}

			if signal == 0 {
				must(t, stdin.Close())
			} else {
				// A terminal signals the whole group.
				must(t, syscall.Kill(-child.Process.Pid, signal))
			}
			if err := child.Wait(); signal == 0 {
				must(t, err)
			}
			must(t, await(t.Context(), "the clean-up", func(context.Context) error {
				for name, pid := range running {
					if alive(pid) {
						return fmt.Errorf("%s is still running", name)
					}
				}
				return empty(tmp)
			}))
		})
	}
}

func pids(t *testing.T, dir string) map[string]int {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.pid"))
	must(t, err)
	found := map[string]int{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(content)))
		must(t, err)
		if alive(pid) {
			found[strings.TrimSuffix(filepath.Base(file), ".pid")] = pid
		}
	}
	return found
}

// alive does not count a zombie, which a container without an init never reaps.
func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func empty(dir string) error {
	left, err := os.ReadDir(dir)
	if len(left) > 0 {
		return fmt.Errorf("%s still holds %v", dir, left)
	}
	return err
}
