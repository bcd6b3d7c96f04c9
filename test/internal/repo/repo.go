// Package repo locates the checkout, and the upstream files beside it.
package repo

import (
	"errors"
	"os"
	"path/filepath"
)

// UpstreamEnv names the variable that, set to "off", makes Upstream report
// nothing, so that the project's own CRDs and samples are used.
const UpstreamEnv = "CAPZ_GUARD_UPSTREAM"

// Found at start, so that a test may change its directory later.
var root, errRoot = find()

// Root returns the absolute path of the checkout that this process started in.
func Root() (string, error) {
	return root, errRoot
}

// Upstream returns ../shared/upstream/NAME beside the checkout, if it exists.
// "crds" holds the providers' CRDs, and "templates" CAPZ's sample clusters.
func Upstream(name string) (dir string, ok bool) {
	if errRoot != nil || os.Getenv(UpstreamEnv) == "off" {
		return "", false
	}
	dir = filepath.Join(root, "..", "shared", "upstream", name)
	if _, err := os.Stat(dir); err != nil {
		return "", false
	}
	return dir, true
}

func find() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "tools", "kubernetes", "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside a checkout of capz-guard")
}
