package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

func TestBadBodies(t *testing.T) {
	install(t, defaults)
	const unwanted = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE",
		"kind":{"group":"","version":"v1","kind":"Pod"},"resource":{"group":"","version":"v1","resource":"pods"},
		"object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}}}`
	tooLarge := unwanted + strings.Repeat(" ", 7<<20)
	replica := guarded.Replicas()[0]
	// The body waits for the server's word, so that an early refusal is not lost in a broken pipe.
	transport := &http.Transport{TLSClientConfig: guarded.TLSConfig(), ExpectContinueTimeout: stack.Patience}
	defer transport.CloseIdleConnections()

	for _, route := range []string{"validate", "mutate"} {
		for _, c := range []struct {
			name, contentType string
			body              io.Reader
			code              int
			says              string
		}{
			{"malformed", "application/json", strings.NewReader(unwanted[:60]), 400, "JSON"},
			{"empty", "application/json", http.NoBody, 400, "empty"},
			{"another kind", "application/json", strings.NewReader(`{"apiVersion":"v1","kind":"Pod"}`), 400, "AdmissionReview"},
			{"wrong type", "text/plain", strings.NewReader(unwanted), 415, "text/plain"},
			{"too large", "application/json", strings.NewReader(tooLarge), 413, "7 MiB"},
			{"too large, in chunks", "application/json", io.MultiReader(strings.NewReader(tooLarge)), 413, "7 MiB"},
			{"sound, of a kind that no rule wants", "application/json", strings.NewReader(unwanted), 200, `"allowed":true`},
		} {
			t.Run(route+"/"+c.name, func(t *testing.T) {
				bad := counter(t, "capz_guard_requests_total", "route", route, "result", "bad_request")
				post, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+replica.WebhookAddress+"/"+route, c.body)
				must(t, err)
				post.Header.Set("Content-Type", c.contentType)
				post.Header.Set("Expect", "100-continue")
				response, err := transport.RoundTrip(post)
				must(t, err)
				defer response.Body.Close()
				reply, err := io.ReadAll(response.Body)
				must(t, err)
				if response.StatusCode != c.code || !strings.Contains(string(reply), c.says) {
					t.Errorf("got %d %q, want %d with %q", response.StatusCode, reply, c.code, c.says)
				}
				if n := bad(); (n == 1) != (c.code != http.StatusOK) {
					t.Errorf("%v bad requests were counted", n)
				}
			})
		}
	}
}

// TestStart has a control plane of its own, which begins without the CRDs.
func TestStart(t *testing.T) {
	ctx, cp := t.Context(), controlplane.ForTest(t, controlplane.Options{NoCRDs: true})
	s := stack.ForTest(t, cp, stack.Options{})

	t.Run("a bad configuration is refused", func(t *testing.T) {
		for text, hint := range map[string]string{
			"rulez: {}":                          `"rules"`,
			"rules: {system-poll: {mode: warn}}": `"system-pool"`,
			"rules: {system-pool: {mode: wran}}": `"warn"`,
		} {
			replica, err := s.NewReplica()
			must(t, err)
			must(t, replica.SetConfig("apiVersion: capz-guard/v1\nkind: Config\n"+text))
			must(t, replica.Launch())
			err = replica.Wait()
			if log := replica.Log(); err == nil || replica.Running() || !strings.Contains(log, "config.yaml:3") || !strings.Contains(log, hint) {
				t.Errorf("with %q it ended with %v, saying %q; want a failure that names line 3 and %s", text, err, log, hint)
			}
		}
	})

	t.Run("it is not ready until its caches are", func(t *testing.T) {
		account := metav1.ObjectMeta{Namespace: s.Namespace, Name: "newcomer"}
		must(t, cp.Client.Create(ctx, &corev1.ServiceAccount{ObjectMeta: account}))
		kubeconfig, err := cp.ServiceAccountKubeconfig(ctx, account.Namespace, account.Name)
		must(t, err)
		replica, err := s.NewReplica("--kubeconfig=" + kubeconfig)
		must(t, err)
		must(t, replica.Launch())
		defer replica.Kill()
		eventually(t, "the cause to be given", func() error {
			if err := replica.Ready(ctx); err == nil || !strings.Contains(err.Error(), "Namespace") || !strings.Contains(replica.Log(), "forbidden") {
				return errors.Join(errors.New("the probe must name the kind, and the log the refusal"), err)
			}
			return nil
		})
		wantReady := func(want float64) {
			metrics, err := replica.Metrics(ctx)
			must(t, err)
			if ready := metrics.Select("capz_guard_ready"); len(ready) != 1 || float64(ready[0].Value) != want {
				t.Errorf("got %q, want capz_guard_ready %v", ready, want)
			}
		}
		wantReady(0)
		health, err := http.Get("http://" + replica.HealthAddress + "/healthz")
		must(t, err)
		if must(t, health.Body.Close()); health.StatusCode != http.StatusOK {
			t.Errorf("/healthz gives %s, so the kubelet would restart it", health.Status)
		}

		must(t, cp.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: account.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "capz-guard"},
		}))
		must(t, replica.AwaitReady(ctx))
		wantReady(1)
	})

	t.Run("it picks up the CRDs later", func(t *testing.T) {
		must(t, s.AwaitCalled(ctx))
		must(t, cp.InstallCRDs(ctx))
		// No pause for the server to notice: the first writes must not fail.
		objs, err := samples.Provision(ctx, cp.Client, samples.AKSASO, samples.Options{Name: "late", Namespace: "late"})
		must(t, err)
		must(t, answer{err: cp.Client.Delete(ctx, objs.Find(asoPool, "late-pool0"), client.DryRunAll)}.is("deny", "system-pool"))
		must(t, stack.Await(ctx, "the cache to fill", func(ctx context.Context) error {
			metrics, err := s.Metrics(ctx)
			if pools := metrics.Sum("capz_guard_cache_objects", "kind", asoPool); err == nil && pools != 2 {
				return fmt.Errorf("it has %v pools", pools)
			}
			return err
		}))
	})
}
