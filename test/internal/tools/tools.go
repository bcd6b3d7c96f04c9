// Package tools finds or installs the programs that the tests and the demo run.
package tools

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// CacheEnv names the variable that moves the cache from its default place,
// capz-guard under the user's cache directory.
const CacheEnv = "CAPZ_GUARD_CACHE"

// Names lists the programs that Path knows.
func Names() []string {
	return slices.Sorted(maps.Keys(catalog))
}

// Path returns the absolute path of a program: the one on the PATH, else one
// cached earlier, else conda-forge's if micromamba is there, else Debian's if
// apt-get is, else one built with Go. Progress goes to standard error. Any
// number of goroutines and processes may ask at once.
func Path(ctx context.Context, name string) (string, error) {
	prog, ok := catalog[name]
	if !ok {
		return "", fmt.Errorf("unknown program %q; the known ones are %s", name, strings.Join(Names(), ", "))
	}
	if path, err := exec.LookPath(name); err == nil {
		return filepath.Abs(path)
	}

	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	source, err := fromSource(cache, name, prog)
	if err != nil {
		return "", err
	}
	conda, debian := fromConda(cache, name, prog), fromDebian(cache, name, prog)
	for _, e := range []entry{conda, debian, source} {
		if e.complete() {
			return e.program, nil
		}
	}

	var prebuilt []entry
	if _, err := exec.LookPath("micromamba"); err == nil && prog.conda != "" {
		prebuilt = append(prebuilt, conda)
	}
	if _, err := exec.LookPath("apt-get"); err == nil && len(prog.debian) > 0 {
		prebuilt = append(prebuilt, debian)
	}
	for _, e := range prebuilt {
		err := e.ensure(ctx)
		if err == nil {
			return e.program, nil
		}
		if ctx.Err() != nil {
			return "", err
		}
		progress("%v\nTrying another way", err)
	}
	if err := source.ensure(ctx); err != nil {
		return "", err
	}
	return source.program, nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv(CacheEnv); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place to cache programs; set %s: %w", CacheEnv, err)
	}
	return filepath.Join(dir, "capz-guard"), nil
}

// entry is a directory of the cache, and the way to fill it.
type entry struct {
	dir     string
	program string
	action  string
	install func(context.Context) error
}

// marker is written last. A conda prefix holds its own path, so it cannot be
// filled elsewhere and renamed into place.
func (e entry) marker() string {
	return filepath.Join(e.dir, ".complete")
}

func (e entry) complete() bool {
	_, errMarker := os.Stat(e.marker())
	_, errProgram := os.Stat(e.program)
	return errMarker == nil && errProgram == nil
}

func (e entry) ensure(ctx context.Context) error {
	defer e.heartbeat()()
	if err := e.fill(ctx); err != nil {
		return fmt.Errorf("%s: %w", e.action, err)
	}
	return nil
}

func (e entry) fill(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(e.dir), 0o750); err != nil {
		return err
	}
	lock := flock.New(e.dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if e.complete() {
		return nil
	}

	progress("First use: %s, into %s. This can take minutes.", e.action, e.dir)
	// An interrupted install may have left anything here.
	if err := os.RemoveAll(e.dir); err != nil {
		return err
	}
	if err := e.install(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(e.program); err != nil {
		return err
	}
	return os.WriteFile(e.marker(), nil, 0o600)
}

// heartbeat shows that a long install, ours or another process's, is under way.
func (e entry) heartbeat() (stop func()) {
	start, done := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(15 * time.Second):
				progress("  still %s (%s)", e.action, time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { close(done) }
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
