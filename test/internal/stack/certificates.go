package stack

import (
	"context"
	"crypto/tls"
	"crypto/x509"

	"github.com/capz-guard/capz-guard/certs/issue"
)

const loopback = "127.0.0.1"

// NewCertificate makes a serving certificate for loopback, under a CA of its own.
func NewCertificate() (*issue.Secret, error) {
	return issue.Serving(loopback)
}

// Certificate returns what a new replica would be given.
func (s *Stack) Certificate() *issue.Secret {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.serving
}

// SetCertificate gives a certificate to every replica, present and future, and
// to a Service that terminates TLS. It does not wait for them to load it.
func (s *Stack) SetCertificate(secret *issue.Secret) error {
	s.mu.Lock()
	s.serving = secret
	s.mu.Unlock()
	for _, replica := range s.Replicas() {
		if err := replica.SetCertificate(secret); err != nil {
			return err
		}
	}
	return nil
}

// SetCABundle replaces the PEM certificates that the API server trusts, and waits
// until it has loaded them. With Options.CertManager, the injector does that instead.
func (s *Stack) SetCABundle(ctx context.Context, bundle []byte) error {
	s.mu.Lock()
	s.caBundle = bundle
	s.mu.Unlock()
	return s.register(ctx)
}

// TLSConfig is for calling a replica directly. It trusts the first CA, or the last bundle given to SetCABundle.
func (s *Stack) TLSConfig() *tls.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.caBundle)
	name := loopback
	if s.opts.CertManager {
		name = s.chart.deployment.Name + "." + s.Namespace + ".svc"
	}
	return &tls.Config{RootCAs: roots, ServerName: name, MinVersion: tls.VersionTLS12}
}
