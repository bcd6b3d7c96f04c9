package tools

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/capz-guard/capz-guard/test/internal/repo"
)

// The installers are stood in for by scripts that note each install in $CALLS.
const (
	micromamba = `echo conda >> "$CALLS"; /bin/mkdir -p "$5/bin"; /bin/sleep 0.2; echo conda > "$5/bin/helm"`
	// This one dies with the program half written.
	brokenMicromamba = `echo conda >> "$CALLS"; /bin/mkdir -p "$5/bin"; echo half > "$5/bin/helm"; exit 1`
	goCommand        = `if [ "$1" = list ]; then echo v4.0.0; exit; fi
echo go >> "$CALLS"; /bin/mkdir -p "${5%/*}"; /bin/sleep 0.2; echo "$3" > "$5"`
	brokenGo = `echo no compiler >&2; exit 1`

	builtHelm = "-s -w -X helm.sh/helm/v4/internal/version.version=v4.0.0"
)

// machine leaves only the given scripts on the PATH.
func machine(t *testing.T, scripts map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, body := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

func words(path string) string {
	content, _ := os.ReadFile(path)
	return strings.Join(strings.Fields(string(content)), " ")
}

func emptyCache(t *testing.T) (calls string) {
	t.Helper()
	calls = filepath.Join(t.TempDir(), "calls")
	t.Setenv("CALLS", calls)
	t.Setenv(CacheEnv, t.TempDir())
	return calls
}

func TestPathInstallsOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		scripts        map[string]string
		program, calls string
	}{
		"the PATH first":   {map[string]string{"helm": "mine", "micromamba": micromamba, "go": goCommand}, "#!/bin/sh mine", ""},
		"then conda-forge": {map[string]string{"micromamba": micromamba, "go": goCommand}, "conda", "conda"},
		"else Go":          {map[string]string{"go": goCommand}, builtHelm, "go"},
	} {
		t.Run(name, func(t *testing.T) {
			calls := emptyCache(t)
			machine(t, tc.scripts)
			var askers sync.WaitGroup
			for range 5 {
				askers.Go(func() {
					if path, err := Path(t.Context(), "helm"); err != nil || words(path) != tc.program {
						t.Errorf("Path() = a file with %q, %v; want %q", words(path), err, tc.program)
					}
				})
			}
			askers.Wait()
			if got := words(calls); got != tc.calls {
				t.Errorf("installs = %q, want %q", got, tc.calls)
			}
		})
	}
}

func TestFailedInstallIsNotCached(t *testing.T) {
	calls := emptyCache(t)
	machine(t, map[string]string{"micromamba": brokenMicromamba, "go": brokenGo})
	if _, err := Path(t.Context(), "helm"); err == nil || !strings.Contains(err.Error(), "no compiler") {
		t.Fatalf("Path() = %v, want the installer's own words", err)
	}

	machine(t, map[string]string{"micromamba": brokenMicromamba, "go": goCommand})
	for range 2 {
		if path, err := Path(t.Context(), "helm"); err != nil || words(path) != builtHelm {
			t.Fatalf("Path() = a file with %q, %v; want the one built with Go", words(path), err)
		}
	}
	if got, want := words(calls), "conda conda go"; got != want {
		t.Errorf("installs = %q, want %q", got, want)
	}
}

func TestDebianPackage(t *testing.T) {
	const dpkg = `/bin/mkdir -p "$3/usr/bin"; echo "$2" > "$3/usr/bin/promtool"`
	for name, tc := range map[string]struct{ apt, want string }{
		"its own package":    {`[ "$1" = update ] || echo > "$2.deb"`, "promtool.deb"},
		"the older package":  {`[ "$2" = prometheus ] && echo > "$2.deb"`, "prometheus.deb"},
		"no package, and Go": {`exit 100`, "-s -w"},
	} {
		t.Run(name, func(t *testing.T) {
			emptyCache(t)
			machine(t, map[string]string{"apt-get": tc.apt, "dpkg-deb": dpkg, "go": goCommand})
			if path, err := Path(t.Context(), "promtool"); err != nil || words(path) != tc.want {
				t.Errorf("Path() = a file with %q, %v; want %q", words(path), err, tc.want)
			}
		})
	}
}

func TestUnknownProgram(t *testing.T) {
	if _, err := Path(t.Context(), "hlem"); err == nil || !strings.Contains(err.Error(), "helm") {
		t.Errorf("Path() = %v, want an error that lists the known programs", err)
	}
}

func TestEveryProgramIsPinned(t *testing.T) {
	root, err := repo.Root()
	if err != nil {
		t.Fatal(err)
	}
	for name, prog := range catalog {
		if pins := words(filepath.Join(root, "test", "tools", prog.dir, "go.mod")); !strings.Contains(pins, prog.pkg) {
			t.Errorf("test/tools/%s/go.mod has no tool directive for %s", prog.dir, name)
		}
	}
}
