package availability

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/certs/issue"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

func rotateLeaf(t *testing.T, s *stack.Stack) {
	renewed, err := s.Issue(false)
	must(t, err)
	must(t, s.SetCertificate(renewed))
	awaitServed(t, s, renewed)
	reconnect(t, s)
}

// rotateCA follows the manual: trust both, replace the certificate, then take the old CA out.
func rotateCA(t *testing.T, s *stack.Stack) {
	old := s.Certificate()
	renewed, err := s.Issue(true)
	must(t, err)
	if bytes.Equal(old.CA, renewed.CA) {
		t.Fatal("the CA is the same")
	}
	must(t, s.SetCABundle(t.Context(), slices.Concat(old.CA, renewed.CA)))
	must(t, s.SetCertificate(renewed))
	awaitServed(t, s, renewed)
	must(t, s.SetCABundle(t.Context(), renewed.CA))
	awaitServed(t, s, renewed)
}

func damageCertificates(t *testing.T, s *stack.Stack) {
	const kept = "Keeping the last good serving certificate"
	good := s.Certificate()
	next, err := s.Issue(false)
	must(t, err)
	for _, damage := range []struct {
		name      string
		cert, key []byte
	}{
		{"half a certificate", next.Cert[:len(next.Cert)/2], next.Key},
		{"a new certificate with the old key", next.Cert, good.Key},
		{"an empty key", next.Cert, nil},
		{"a corrupt certificate", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("corrupt")}), next.Key},
	} {
		for _, replica := range s.Replicas() {
			logged := strings.Count(replica.Log(), kept)
			must(t, replica.SetCertificate(&issue.Secret{Cert: damage.cert, Key: damage.key, CA: good.CA}))
			awaitLog(t, replica, kept, logged+1)
			if err := errors.Join(serves(t.Context(), s, replica, good), replica.Ready(t.Context())); err != nil {
				t.Fatalf("with %s: %v", damage.name, err)
			}
		}
	}
	reconnect(t, s)

	must(t, s.SetCertificate(next))
	awaitServed(t, s, next)
}

// reconnect makes the API server verify the certificate afresh, as it does when the caBundle's
// bytes are new to it. It would otherwise keep to its open connections.
func reconnect(t *testing.T, s *stack.Stack) {
	t.Helper()
	connections := func() (sum int) {
		for _, replica := range s.Replicas() {
			sum += replica.Sent()
		}
		return sum
	}
	before := connections()
	must(t, s.SetCABundle(t.Context(), slices.Concat([]byte("# "+t.Name()+"\n"), s.Certificate().CA)))
	await(t, "the API server to reconnect", func(context.Context) error {
		if connections() == before {
			return errors.New("it has opened no connection")
		}
		return nil
	})
}

func awaitServed(t *testing.T, s *stack.Stack, secret *issue.Secret) {
	t.Helper()
	for _, replica := range s.Replicas() {
		await(t, "the new certificate", func(ctx context.Context) error { return serves(ctx, s, replica, secret) })
	}
}

// serves returns nil if the replica presents that very certificate, and the API server's caBundle vouches for it.
func serves(ctx context.Context, s *stack.Stack, replica *stack.Replica, secret *issue.Secret) error {
	config := s.TLSConfig()
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if leaf, _ := pem.Decode(secret.Cert); !bytes.Equal(state.PeerCertificates[0].Raw, leaf.Bytes) {
			return errors.New("another certificate is served")
		}
		return nil
	}
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", replica.WebhookAddress)
	if err != nil {
		return err
	}
	return conn.Close()
}
