// Package kubetest connects a client to an http.Handler that plays the API server in
// a unit test. It opens no socket, so it also works on the clock of testing/synctest.
package kubetest

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/state/kube"
)

// Client returns a client whose requests all go to the handler, which answers in JSON.
func Client(t testing.TB, handler http.HandlerFunc) *kube.Client {
	t.Helper()
	inJSON := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	})
	client, err := kube.New(&rest.Config{Host: "http://localhost", Transport: Transport(t, inJSON)})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Transport serves a handler over connections in memory, until the test ends.
func Transport(t testing.TB, handler http.Handler) *http.Transport {
	l := &listener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }()
	transport := &http.Transport{DialContext: l.dial}
	t.Cleanup(func() {
		_ = server.Close()
		transport.CloseIdleConnections()
	})
	return transport
}

// Refuse answers with an error as the API server would.
func Refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

type listener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *listener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error { close(l.closed); return nil }
func (*listener) Addr() net.Addr { return &net.TCPAddr{} }
