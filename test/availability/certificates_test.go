package availability

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/certs/issue"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// rotateCA follows the manual for certificates.caBundle: trust both, replace the certificate, then take the old CA out.
func rotateCA(t *testing.T, s *stack.Stack) {
	old := s.Certificate()
	renewed, err := stack.NewCertificate()
	must(t, err)
	must(t, s.SetCABundle(t.Context(), slices.Concat(old.CA, renewed.CA)))
	must(t, s.SetCertificate(renewed))
	awaitServed(t, s, renewed)
	must(t, s.SetCABundle(t.Context(), renewed.CA))
	reconnect(t, s)
}

func damageCertificates(t *testing.T, s *stack.Stack) {
	const kept = "Keeping the last good serving certificate"
	good := s.Certificate()
	next, err := stack.NewCertificate()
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

	// The replicas still pick up a sound pair.
	rotateCA(t, s)
}

// reconnect makes the API server verify the certificate afresh. It would otherwise keep to its open connections.
func reconnect(t *testing.T, s *stack.Stack) {
	t.Helper()
	connections := func() (sum int) {
		for _, replica := range s.Replicas() {
			sum += replica.Sent()
		}
		return sum
	}
	before := connections()
	must(t, s.Reconnect(t.Context()))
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

// serves returns nil if the replica presents that very certificate, and the Secret's CA vouches for it.
func serves(ctx context.Context, s *stack.Stack, replica *stack.Replica, secret *issue.Secret) error {
	config := s.TLSConfig()
	config.RootCAs = x509.NewCertPool()
	config.RootCAs.AppendCertsFromPEM(secret.CA)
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
