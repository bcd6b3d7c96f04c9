package main

import (
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asMain makes the test binary act as the program.
const asMain = "ZONES_TEST_AS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		main()
	}
	os.Exit(m.Run())
}

func run(t *testing.T, stdin string, args ...string) (output string, exitCode int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env, cmd.Stdin = append(os.Environ(), asMain+"=1"), strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

const pool = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedMachinePool
metadata: {name: sys}
spec: {mode: System, sku: Standard_D4s_v5, availabilityZones: ["1"]}
`

func TestTheRuleDenies(t *testing.T) {
	const want = `[system-pool-zones] spec.availabilityZones: ["1"] is too few zones for a System pool; list at least 2`
	if out, code := run(t, pool, "check", "-"); code != 1 || !strings.Contains(out, want) {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestTheRuleTakesItsSetting(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, []byte("{apiVersion: capz-guard/v1, kind: Config, rules: {system-pool-zones: {minimum: 1}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, code := run(t, pool, "check", "-", "--config", config); code != 0 {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestTheRuleIsRegisteredBesideTheOthers(t *testing.T) {
	out, code := run(t, "", "rules", "--registration")
	if code != 0 || !strings.Contains(out, "id: system-pool-zones\n") || !strings.Contains(out, "id: system-pool\n") {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestOnlyExportedPackagesAreUsed(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, "/internal/") {
			t.Errorf("another module could not import %s", path)
		}
	}
}
