package main

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/internal/repo"
)

// interrupter presses Ctrl-C once the demo has said how to play.
type interrupter struct {
	strings.Builder
	interrupt func()
}

func (w *interrupter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "/metrics | grep") {
		w.interrupt()
	}
	return w.Builder.Write(p)
}

func TestDemoPlaysAndCleansUp(t *testing.T) {
	t.Setenv(repo.UpstreamEnv, "off")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out := &interrupter{interrupt: cancel}
	if err := run(ctx, out, true, ""); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	kubeconfig := regexp.MustCompile(`KUBECONFIG=(\S+)`).FindStringSubmatch(out.String())
	if kubeconfig == nil {
		t.Fatalf("no kubeconfig in:\n%s", out)
	}
	if _, err := os.Stat(kubeconfig[1]); !os.IsNotExist(err) {
		t.Errorf("the kubeconfig is left behind: %v", err)
	}
}

func TestDemoFailsOnAWrongOutcome(t *testing.T) {
	t.Setenv(repo.UpstreamEnv, "off")
	err := run(t.Context(), &strings.Builder{}, false, "config: {rules: {immutable-fields: {mode: warn}}}")
	if want := "step 2: the request was admitted"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
