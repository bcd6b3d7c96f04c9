package compat

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// server is the chart's one replica, behind an API server.
type server struct {
	*stack.Stack
	cp      *controlplane.ControlPlane
	replica *stack.Replica
}

func testServer(t *testing.T, cp *controlplane.ControlPlane) {
	guard := stack.ForTest(t, cp, stack.Options{})
	s := server{guard, cp, guard.Replicas()[0]}
	t.Run("routes", s.testRoutes)
	t.Run("override", s.testOverride)
	// The metrics come after requests, without which some have no series.
	t.Run("metrics", s.testMetrics)
	t.Run("leases", s.testLeases)
}

// call sends a request to the replica itself: a POST if it has a body, and otherwise a GET.
func call(t *testing.T, url, body string) (status int, answer string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	// The certificate is for the Service's name, not for a loopback address.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(data)
}

func (s server) testRoutes(t *testing.T) {
	var seen facts
	for path, address := range map[string]string{"/healthz": s.replica.HealthAddress, "/readyz": s.replica.HealthAddress, "/metrics": s.replica.MetricsAddress} {
		status, _ := call(t, "http://"+address+path, "")
		seen.add("GET %s: %d", path, status)
	}
	const node = "azure:///subscriptions/0/resourceGroups/UPPER/providers/Microsoft.Compute/virtualMachineScaleSets/a/virtualMachines/0"
	for path, r := range map[string]request{
		"/validate": {new: azure("AzureCluster", "a", "azureEnvironment: NoSuchCloud")},
		"/mutate":   {new: azure(classicPool, "a", "mode: User, providerIDList: ['"+node+"']")},
	} {
		status, answer := call(t, "https://"+s.replica.WebhookAddress+path, review(t, r))
		seen.add("POST %s: %d", path, status)
		seen.addAnswer(t, "POST "+path, answer)
		status, _ = call(t, "https://"+s.replica.WebhookAddress+path, "{}")
		seen.add("POST %s, malformed: %d", path, status)
	}
	seen.mustIncludeRecorded(t, "routes.txt")
}

// awaitOutcome repeats a dry run until the caches have caught up, and it is refused
// with the text in its message or, if the text is "", admitted.
func awaitOutcome(t *testing.T, text string, dryRun func() error) {
	t.Helper()
	must(t, stack.Await(t.Context(), fmt.Sprintf("the outcome %q", text), func(context.Context) error {
		switch err := dryRun(); {
		case text == "":
			return err
		case err == nil:
			return errors.New("the write is admitted")
		case !strings.Contains(err.Error(), text):
			return err
		}
		return nil
	}))
}

// testOverride uses the annotation and the permission as they were released.
func (s server) testOverride(t *testing.T) {
	ctx := t.Context()
	plane := provision(t, s.cp, samples.AKS, "override", "demo").Find("AzureManagedControlPlane", "demo")
	grant := func(name, rule string) {
		const head = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {namespace: override, name: "
		create(t, s.cp, "{kind: Role, "+head+name+"}, rules: ["+rule+"]}")
		create(t, s.cp, "{kind: RoleBinding, "+head+name+"}, roleRef: {kind: Role, name: "+name+"}, subjects: [{kind: User, name: operator}]}")
	}
	operator, err := stack.NewClient(s.cp, "operator")
	must(t, err)
	write := func(annotation string) error {
		return operator.Patch(ctx, plane.DeepCopy(), merge(t, "{metadata: {annotations: {"+annotation+"}}, spec: {version: v1.35.0}}"), client.DryRunAll)
	}

	grant("write", "{apiGroups: [infrastructure.cluster.x-k8s.io], resources: ['*'], verbs: [patch]}")
	awaitOutcome(t, "[version-skew]", func() error { return write("") })
	awaitOutcome(t, "[override]", func() error { return write(override("version-skew", time.Hour)) })
	grant("override", "{apiGroups: [capz-guard], resources: [overrides], verbs: [use], resourceNames: [version-skew]}")
	awaitOutcome(t, "", func() error { return write(override("version-skew", time.Hour)) })
	if warnings := strings.Join(operator.Warnings(), "\n"); !strings.Contains(warnings, "[version-skew]") || !strings.Contains(warnings, "Agreed") {
		t.Errorf("the warnings %q lack the rule or the override's reason", warnings)
	}
}

// fixedLabels are those whose values are the product's own words, which queries rely on.
// The label phase is left out, because its values here depend on how far the cache has come.
var fixedLabels = []string{"action", "dry_run", "failed_open", "le", "operation", "result", "route", "rule"}

func (s server) testMetrics(t *testing.T) {
	var seen facts
	_, text := call(t, "http://"+s.replica.MetricsAddress+"/metrics", "")
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, "# TYPE capz_guard_"); ok {
			seen.add("capz_guard_%s", strings.TrimSpace(rest))
		}
	}
	metrics, err := stack.ParseMetrics(text)
	must(t, err)
	for _, sample := range metrics {
		name := string(sample.Metric["__name__"])
		if slices.Contains([]string{"go_goroutines", "process_resident_memory_bytes", "process_cpu_seconds_total"}, name) {
			seen.add("%s", name)
		}
		for label, value := range sample.Metric {
			if !strings.HasPrefix(name, "capz_guard_") || label == "__name__" {
				continue
			}
			seen.add("%s{%s}", name, label)
			if slices.Contains(fixedLabels, string(label)) {
				seen.add("%s{%s=%q}", name, label, value)
			}
		}
	}
	seen.mustIncludeRecorded(t, "metrics.txt")
}
