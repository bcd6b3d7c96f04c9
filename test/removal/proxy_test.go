package removal

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// fault stands between a replica and the API server, which next passes a request on to.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// startBehind starts a replica whose every request to the API server goes through a fault.
func startBehind(t *testing.T, f fault, flags ...string) *stack.Replica {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", guard.Kubeconfig)
	must(t, err)
	target, err := url.Parse(config.Host)
	must(t, err)
	transport, err := rest.TransportFor(config)
	must(t, err)
	next := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f(w, r, next) }))
	t.Cleanup(proxy.Close)
	kubeconfig := writeFile(t, fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: proxy,
  clusters: [{name: proxy, cluster: {server: %q}}], contexts: [{name: proxy, context: {cluster: proxy}}]}`, proxy.URL))
	return startReplica(t, append(flags, "--kubeconfig="+kubeconfig)...)
}

func isLease(r *http.Request) bool { return strings.Contains(r.URL.Path, "/leases") }

func writesLease(r *http.Request) bool {
	return isLease(r) && (r.Method == http.MethodPost || r.Method == http.MethodPut)
}

// frozenWatches accepts every watch and never sends an event, so that the cache
// keeps what it listed at the start and takes that to be current.
func frozenWatches(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if !r.URL.Query().Has("watch") {
		next.ServeHTTP(w, r)
		return
	}
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}
