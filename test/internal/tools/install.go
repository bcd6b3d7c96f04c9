package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/capz-guard/capz-guard/test/internal/repo"
)

func fromConda(cache, name string, prog program) entry {
	dir := filepath.Join(cache, "conda", strings.ReplaceAll(prog.conda, "=", "-"))
	return entry{
		dir:     dir,
		program: filepath.Join(dir, "bin", name),
		action:  fmt.Sprintf("installing %s from conda-forge", name),
		install: func(ctx context.Context) error {
			_, err := run(ctx, "", "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
				"--override-channels", "--channel", "conda-forge", prog.conda)
			return err
		},
	}
}

// fromDebian unpacks a package into the cache, with package lists of its own: it needs no root.
func fromDebian(cache, name string, prog program) entry {
	dir := filepath.Join(cache, "debian", name)
	return entry{
		dir:     dir,
		program: filepath.Join(dir, "usr", "bin", name),
		action:  fmt.Sprintf("unpacking %s from the system's package archive", name),
		install: func(ctx context.Context) error {
			scratch := filepath.Join(dir, "apt")
			if err := os.MkdirAll(filepath.Join(scratch, "partial"), 0o750); err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			apt := func(args ...string) error {
				_, err := run(ctx, scratch, "apt-get", append(args, "-o", "Dir::State::Lists="+scratch, "-o", "Dir::Cache="+scratch)...)
				return err
			}
			// One unreachable source fails the update, though the others may have the package.
			errs := []error{apt("update")}
			for _, pkg := range prog.debian {
				errs = append(errs, apt("download", pkg))
				if files, _ := fs.Glob(os.DirFS(scratch), "*.deb"); len(files) > 0 {
					_, err := run(ctx, scratch, "dpkg-deb", "--extract", files[0], dir)
					return err
				}
			}
			return fmt.Errorf("no package was downloaded: %w", errors.Join(errs...))
		},
	}
}

// fromSource names its entry after the tool's go.mod, so that a new pin is a new build.
func fromSource(cache, name string, prog program) (entry, error) {
	root, err := repo.Root()
	if err != nil {
		return entry{}, err
	}
	module := filepath.Join(root, "test", "tools", prog.dir)
	pins, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return entry{}, err
	}
	sum := sha256.Sum256(pins)
	dir := filepath.Join(cache, "go", fmt.Sprintf("%s-%x", name, sum[:6]))
	out := filepath.Join(dir, name)
	return entry{
		dir:     dir,
		program: out,
		action:  fmt.Sprintf("building %s with Go", name),
		install: func(ctx context.Context) error {
			ldflags := "-s -w"
			if prog.versionVar != "" {
				version, err := run(ctx, module, "go", "list", "-f", "{{.Module.Version}}", prog.pkg)
				if err != nil {
					return err
				}
				ldflags += fmt.Sprintf(" -X %s=%s", prog.versionVar, version)
			}
			_, err := run(ctx, module, "go", "build", "-ldflags", ldflags, "-o", out, prog.pkg)
			return err
		},
	}, nil
}

// run returns a command's standard output, or an error that holds all it printed.
func run(ctx context.Context, dir, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, stderr.Bytes())
	}
	return strings.TrimSpace(string(out)), nil
}
