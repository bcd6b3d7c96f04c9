package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/tools"
)

// clusterctlMove runs clusterctl move until it ends or ctx does. Its error holds the output.
func clusterctlMove(ctx context.Context, t *testing.T, args ...string) error {
	clusterctl, err := tools.Path(t.Context(), "clusterctl")
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, clusterctl, append([]string{"move", "--v=5"}, args...)...)
	cmd.Env = append(os.Environ(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "XDG_CONFIG_HOME="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func move(ctx context.Context, t *testing.T, from, to *side, namespace string) error {
	return clusterctlMove(ctx, t, "--kubeconfig", from.Kubeconfig, "--to-kubeconfig", to.Kubeconfig, "--namespace", namespace)
}

// wantRunning checks that a side has every object, unpaused and with the same
// spec and labels, and returns its copies.
func (s *side) wantRunning(t *testing.T, objs samples.Objects) samples.Objects {
	t.Helper()
	copies, err := s.stored(t.Context(), objs)
	must(t, err)
	if !slices.Equal(names(copies), names(objs)) {
		t.Fatalf("found %q, want %q", names(copies), names(objs))
	}
	for i, got := range copies {
		want := objs[i]
		if !reflect.DeepEqual(got.Object["spec"], want.Object["spec"]) || !maps.Equal(got.GetLabels(), want.GetLabels()) || got.GetDeletionTimestamp() != nil {
			t.Errorf("found\n%v\nwant the spec and labels of\n%v", got, want)
		}
	}
	return copies
}

func (s *side) wantNone(t *testing.T, objs samples.Objects) {
	t.Helper()
	left, err := s.stored(t.Context(), objs)
	must(t, err)
	if len(left) > 0 {
		t.Fatalf("%q were left behind", names(left))
	}
}

func paused(cluster *unstructured.Unstructured) bool {
	paused, _, _ := unstructured.NestedBool(cluster.Object, "spec", "paused")
	return paused
}

func TestMoveThereAndBack(t *testing.T) {
	inBothAPIs(t, "move", func(t *testing.T, sample, namespace string) {
		objs := home.provisionProtected(t, sample, namespace)
		home.wantGuarded(t, sample, objs)
		for _, leg := range [][2]*side{{&home, &away}, {&away, &home}} {
			from, to := leg[0], leg[1]
			must(t, move(t.Context(), t, from, to, namespace))
			from.wantNone(t, objs)
			// The status and a classic endpoint stay behind, for the controllers to report again.
			to.converged(t, namespace)
			objs = to.wantRunning(t, objs)
			to.wantGuarded(t, sample, objs)
		}
		home.wantNoDenials(t, namespace)
		away.wantNoDenials(t, namespace)
	})
}

func TestMoveThroughADirectory(t *testing.T) {
	inBothAPIs(t, "directory", func(t *testing.T, sample, namespace string) {
		objs, dir := home.provisionProtected(t, sample, namespace), t.TempDir()
		must(t, clusterctlMove(t.Context(), t, "--kubeconfig", home.Kubeconfig, "--namespace", namespace, "--to-directory", dir))
		must(t, clusterctlMove(t.Context(), t, "--to-kubeconfig", away.Kubeconfig, "--from-directory", dir))
		for _, s := range []*side{&home, &away} {
			s.converged(t, namespace)
			s.wantGuarded(t, sample, s.wantRunning(t, objs))
			s.wantNoDenials(t, namespace)
		}
	})
}
