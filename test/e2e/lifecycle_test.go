package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const nextMinor = "v1.34.1"

// TestNoFalseDenial takes every sample through its whole life, with its objects in three orders.
func TestNoFalseDenial(t *testing.T) {
	install(t, defaults)
	orders := map[string]func(samples.Objects){
		"forward": func(samples.Objects) {},
		"reverse": slices.Reverse[samples.Objects],
		"shuffled": func(objs samples.Objects) {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(objs), func(i, j int) { objs[i], objs[j] = objs[j], objs[i] })
		},
	}
	failures := counter(t, "capz_guard_rule_failures_total")
	for _, sample := range samples.Names() {
		for order, arrange := range orders {
			t.Run(sample+"/"+order, func(t *testing.T) {
				l := &life{T: t, sample: sample, name: unique("life"), arrange: arrange, git: master(t, "flux")}
				l.create()
				l.reapply()
				l.runControllers()
				l.upgrade()
				l.tearDown()
			})
		}
	}
	if n := failures(); n > 0 {
		t.Errorf("rules failed %v times", n)
	}
}

// life is one cluster, managed from Git by server-side apply.
type life struct {
	*testing.T
	sample, name string
	arrange      func(samples.Objects)
	git          *stack.Client
	// autoscaled is set once Git has handed the User pool's size to the autoscaler.
	autoscaled bool
	// objs is what has been stored.
	objs samples.Objects
}

// manifests returns what is in Git. A sample with a topology comes with its ClusterClass.
func (l *life) manifests(version string) (objs samples.Objects) {
	names := []string{l.sample}
	if stem, ok := strings.CutSuffix(l.sample, "-topology"); ok {
		names = []string{stem + "-clusterclass", l.sample}
	}
	for _, name := range names {
		loaded, err := samples.Load(name, samples.Options{Name: l.name, Namespace: l.name, Vars: map[string]string{"KUBERNETES_VERSION": version}})
		must(l.T, err)
		objs = append(objs, loaded...)
	}
	for i, obj := range objs {
		if l.autoscaled && obj.GetName() == l.name+"-pool1" {
			objs[i] = edited(l.T, obj, edits(l.T, autoscaling[obj.GetKind()]))
		}
	}
	l.arrange(objs)
	return objs
}

var autoscaling = map[string]string{
	"MachinePool": "spec.replicas: null",
	classicPool:   "spec.scaling: {minSize: 1, maxSize: 5}",
	asoPool: `
spec.resources[0].spec.enableAutoScaling: true
spec.resources[0].spec.minCount: 1
spec.resources[0].spec.maxCount: 5`,
}

// commit applies objects as Flux does: all in a dry run, and then each for real. It returns the warnings.
func (l *life) commit(step string, objs samples.Objects) []string {
	l.Helper()
	for _, dryRun := range []bool{true, false} {
		for _, obj := range objs {
			options := []client.ApplyOption{client.FieldOwner("flux"), client.ForceOwnership}
			if dryRun {
				obj, options = obj.DeepCopy(), append(options, client.DryRunAll)
			}
			if err := l.git.Apply(l.Context(), client.ApplyConfigurationFromUnstructured(obj), options...); err != nil {
				l.Fatalf("%s: %s %s (dry run: %t): %v", step, obj.GetKind(), obj.GetName(), dryRun, err)
			}
		}
	}
	return l.git.Warnings()
}

func (l *life) wantQuiet(step string, warnings []string) {
	l.Helper()
	if len(warnings) > 0 {
		l.Errorf("%s drew warnings:\n%s", step, strings.Join(warnings, "\n"))
	}
}

func (l *life) create() {
	createNamespace(l.T, l.name, nil)
	l.objs = l.manifests(samples.KubernetesVersion)
	wire.take()
	l.wantQuiet("creating", l.commit("creating", l.objs))
	if len(wire.take()) == 0 && l.objs.Find("Cluster", l.name) != nil {
		l.Error("no request reached the webhook")
	}
}

func (l *life) reapply() {
	l.wantQuiet("applying again", l.commit("applying again", l.manifests(samples.KubernetesVersion)))
}

func (l *life) runControllers() {
	capz := master(l.T, "system:serviceaccount:capz-system:capz-manager")
	l.addMachine(capz)
	must(l.T, l.objs.Reconcile(l.Context(), capz))
	l.wantQuiet("reconciling", capz.Warnings())
	l.reapply()

	write := func(obj *unstructured.Unstructured, writes []string) {
		for _, text := range writes {
			text = strings.ReplaceAll(text, "NAME", l.name)
			if err := (request{verb: update, subject: obj, set: edits(l.T, text), as: capz}).send(l.T).admitted(); err != nil {
				l.Errorf("a controller's write to %s %s of\n%s\n%v", obj.GetKind(), obj.GetName(), text, err)
			}
		}
	}
	for _, obj := range l.objs {
		write(obj, slices.Concat(writesToAnyKind, writesByKind[obj.GetKind()]))
	}

	for kind, manager := range map[string]string{classicPool: `"true"`, asoPool: "aks"} {
		if l.objs.Find(kind, l.name+"-pool1") == nil {
			continue
		}
		l.autoscaled = true
		l.wantQuiet("turning on autoscaling", l.commit("turning on autoscaling", l.manifests(samples.KubernetesVersion)))
		write(l.objs.Find("MachinePool", l.name+"-pool1"), []string{
			"metadata.annotations[cluster.x-k8s.io/replicas-managed-by]: " + manager,
			// The count follows Azure's, even outside the bounds.
			"spec.replicas: 4", "spec.replicas: 6", "spec.replicas: 0",
		})
	}
}

// addMachine makes an AzureMachine from a sample's template, if it has one, as Cluster API would.
func (l *life) addMachine(c *stack.Client) {
	template := l.objs.Find("AzureMachineTemplate", l.name+"-control-plane")
	if template == nil {
		return
	}
	ref := view(l.T, template).Ref
	ref.Kind.Kind = "AzureMachine"
	machine := newObject(l.T, ref, edits(l.T, fmt.Sprintf("spec: %s\nmetadata.labels[cluster.x-k8s.io/cluster-name]: %s",
		view(l.T, template).Get("spec.template.spec").Raw(), l.name)))
	a := request{verb: create, subject: machine, as: c}.send(l.T)
	must(l.T, a.admitted())
	l.objs = append(l.objs, a.result)
}

func (l *life) upgrade() {
	warnings := l.commit("upgrading", l.manifests(nextMinor))
	l.wantQuiet("upgrading", slices.DeleteFunc(warnings, func(warning string) bool {
		return strings.HasPrefix(warning, "[version-skew]") && strings.Contains(warning, "ahead of the control plane")
	}))
}

// tearDown deletes the Cluster, then the rest as a prune would, and only then lets the controllers finish.
func (l *life) tearDown() {
	objs := slices.Clone(l.objs)
	if at := slices.Index(objs, objs.Find("Cluster", l.name)); at >= 0 {
		objs = slices.Concat(objs[at:at+1], objs[:at], objs[at+1:])
	}
	for _, obj := range objs {
		if err := l.git.Delete(l.Context(), obj); err != nil {
			l.Fatalf("deleting %s %s: %v", obj.GetKind(), obj.GetName(), err)
		}
	}
	for _, obj := range slices.Backward(objs) {
		must(l.T, samples.RemoveFinalizers(l.Context(), l.git, obj))
		if err := l.git.Get(l.Context(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			l.Errorf("%s %s is still there: %v", obj.GetKind(), obj.GetName(), err)
		}
	}
	l.wantQuiet("tearing down", l.git.Warnings())
}
