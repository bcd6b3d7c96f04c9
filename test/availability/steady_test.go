package availability

import (
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// serviceLag is how long the Service goes on sending connections to a replica that is no longer ready.
const serviceLag = 2 * time.Second

func TestNoRequestFails(t *testing.T) {
	const (
		leastWrites = 5000
		// afterwards is how many writes, at least, follow each disturbance.
		afterwards = 200
	)
	s := stack.ForTest(t, cp, stack.Options{Replicas: 2, Values: patient})
	s.Service.SetLag(serviceLag)
	tr := startTraffic(t)
	before, err := s.Metrics(t.Context())
	must(t, err)

	var retired stack.Metrics
	steps := []struct {
		name    string
		disturb func(*testing.T, *stack.Stack)
	}{
		{"CA rotation by hand", rotateCA},
		{"damaged certificates", damageCertificates},
		{"configuration change", changeConfiguration},
		{"rolling restart", func(t *testing.T, s *stack.Stack) { retired = rollingRestart(t, s) }},
	}
	for i, step := range steps {
		if !t.Run(step.name, func(t *testing.T) {
			step.disturb(t, s)
			tr.awaitWrites(t, max(tr.writes.Load()+afterwards, int64(leastWrites*(i+1)/len(steps))))
			wantNoFailure(t, tr)
		}) {
			return
		}
	}
	tr.stop()
	wantNoFailure(t, tr)

	after, err := s.Metrics(t.Context())
	must(t, err)
	for result, sent := range map[string]int64{"allowed": tr.writes.Load() + tr.dryRuns.Load(), "denied": tr.denials.Load()} {
		sum := func(m stack.Metrics) float64 {
			return m.Sum("capz_guard_requests_total", "route", "validate", "result", result)
		}
		answered := sum(retired) + sum(after) - sum(before)
		t.Logf("%s: %d requests sent, %v answers counted by the replicas", result, sent, answered)
		// The first scrape and a retired replica's last each miss the requests of a moment.
		if answered < 0.98*float64(sent) {
			t.Errorf("%s: too few requests reached the webhook", result)
		}
	}
	t.Logf("%d stored writes, %d dry runs and %d denials", tr.writes.Load(), tr.dryRuns.Load(), tr.denials.Load())
}

// TestRequestsFailWithoutTheShutdownDelay shows that TestNoRequestFails can fail, and what the delay is for.
func TestRequestsFailWithoutTheShutdownDelay(t *testing.T) {
	// The API server may by luck open no connection to a replica that has gone.
	const mostRestarts = 10
	s := stack.ForTest(t, cp, stack.Options{Replicas: 2, Values: patient + "server: {shutdownDelaySeconds: 0}"})
	s.Service.SetLag(serviceLag)
	tr := startTraffic(t)
	tr.awaitWrites(t, 100)
	wantNoFailure(t, tr)

	for restart := 1; restart <= mostRestarts; restart++ {
		rollingRestart(t, s)
		tr.awaitWrites(t, tr.writes.Load()+100)
		if failures := tr.failures(); len(failures) > 0 {
			t.Logf("%d requests failed in restart %d, the first with: %v", len(failures), restart, failures[0])
			must(t, refused(failures[0], failedClosed))
			return
		}
	}
	t.Errorf("no request failed in %d restarts", mostRestarts)
}

func wantNoFailure(t *testing.T, tr *traffic) {
	t.Helper()
	if failures := tr.failures(); len(failures) > 0 {
		t.Fatalf("%d requests failed, the first with: %v", len(failures), failures[0])
	}
}

// rollingRestart replaces the replicas as the Deployment's controller does: it stops an old one
// when a new one is ready, and does not wait for it to end. It returns the old ones' last metrics.
func rollingRestart(t *testing.T, s *stack.Stack) stack.Metrics {
	t.Helper()
	old := slices.DeleteFunc(s.Replicas(), func(r *stack.Replica) bool { return !r.Running() })
	last := make([]stack.Metrics, len(old))
	var leaving sync.WaitGroup
	defer leaving.Wait()
	for i, replica := range old {
		successor, err := s.NewReplica()
		must(t, err)
		must(t, successor.Start(t.Context()))
		must(t, replica.Signal(syscall.SIGTERM))
		leaving.Go(func() {
			for deadline := time.Now().Add(stack.Patience); replica.Running() && time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
				if metrics, err := replica.Metrics(t.Context()); err == nil {
					last[i] = metrics
				}
			}
			if err := replica.Wait(); err != nil {
				t.Errorf("an old replica did not end cleanly: %v", err)
			}
		})
	}
	leaving.Wait()
	return slices.Concat(last...)
}

// changeConfiguration changes a mode, and so the webhook entries too. It then leaves the replicas with a faulty file.
func changeConfiguration(t *testing.T, s *stack.Stack) {
	pool := provision(t, samples.AKS).Find(classicPool, userPool)
	resize := func() error { return patch(t.Context(), pool, "{spec: {sku: Standard_D8s_v5}}", client.DryRunAll) }
	must(t, refused(resize(), "[immutable-fields]"))

	must(t, s.Upgrade(t.Context(), patient+"config: {rules: {immutable-fields: {mode: warn}}}"))
	for _, replica := range s.Replicas() {
		must(t, replica.SetConfig("rules: ["))
		awaitMetric(t, replica, "capz_guard_config_valid", 0)
	}
	admin.Warnings()
	must(t, resize())
	if warnings := admin.Warnings(); !slices.ContainsFunc(warnings, func(text string) bool { return strings.HasPrefix(text, "[immutable-fields]") }) {
		t.Errorf("got the warnings %q, want one from immutable-fields", warnings)
	}
}
