package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/certs/issue"
	"github.com/capz-guard/capz-guard/internal/state/kube/kubetest"
)

// freeAddresses returns distinct loopback addresses on which nothing listens.
func freeAddresses(t *testing.T, count int) (addresses []string) {
	var listeners []net.Listener
	for range count {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		listeners, addresses = append(listeners, l), append(addresses, l.Addr().String())
	}
	for _, l := range listeners {
		_ = l.Close()
	}
	return addresses
}

func TestReadinessFromStartToShutdown(t *testing.T) {
	secret, err := issue.Serving("127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	var apiCode atomic.Int32
	apiCode.Store(http.StatusServiceUnavailable)
	api := kubetest.Transport(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(apiCode.Load())) }))
	addresses := freeAddresses(t, 3)
	options := Options{
		Rules: testRules, CertDir: t.TempDir(), ReservationTTL: time.Minute,
		WebhookAddress: addresses[0], MetricsAddress: addresses[1], ProbeAddress: addresses[2],
		Connect: func() (*rest.Config, string, error) {
			return &rest.Config{Host: "http://localhost", Transport: api}, "guard", nil
		},
	}
	if err := secret.Write(options.CertDir); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret.CA)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	eventually := func(url, body, want string) {
		t.Helper()
		var got string
		if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			reply, err := client.Post(url, "application/json", strings.NewReader(body))
			if got = fmt.Sprint(err); err == nil {
				text, _ := io.ReadAll(reply.Body)
				_ = reply.Body.Close()
				got = fmt.Sprintf("%d %s", reply.StatusCode, text)
			}
			return strings.Contains(got, want), nil
		}) != nil {
			t.Fatalf("%s: got %s, want %s", url, got, want)
		}
	}
	probes, scrape, validate := "http://"+options.ProbeAddress, "http://"+options.MetricsAddress+"/metrics", "https://"+options.WebhookAddress+"/validate"

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- Run(ctx, options) }()

	eventually(probes+"/healthz", "", "200 ok")
	eventually(probes+"/readyz", "", "503 the cache of")
	eventually(scrape, "", "capz_guard_ready 0")

	// No CRD is installed, which is no reason to wait.
	apiCode.Store(http.StatusNotFound)
	eventually(probes+"/readyz", "", "200 ok")
	eventually(validate, creation("Cluster", "deny"), `"code":403`)
	eventually(scrape, "", `capz_guard_findings_total{action="deny",rule="obedient"} 1`)

	// An outage of the API server must not take every replica out of service.
	apiCode.Store(http.StatusServiceUnavailable)
	eventually(validate, creation("Cluster", "deny"), `"code":503`)
	eventually(probes+"/readyz", "", "200 ok")

	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
