package stack

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"

	"github.com/capz-guard/capz-guard/certs/issue"
)

const loopback = "127.0.0.1"

// Issue makes a serving certificate from the rendered Certificate, with the
// loopback address added, and changes no replica. With newCA, the chart's CA is
// first issued anew with another key, and signs from then on.
func (s *Stack) Issue(newCA bool) (secret *issue.Secret, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.chart
	ca := slices.IndexFunc(c.certificates, func(crt cmapi.Certificate) bool { return crt.Spec.IsCA })
	leaf := slices.IndexFunc(c.certificates, func(crt cmapi.Certificate) bool { return !crt.Spec.IsCA })
	if ca < 0 || leaf < 0 {
		return nil, errors.New("the values must leave the certificates to the chart's own CA")
	}
	if newCA || c.authority == nil {
		if c.authority, err = issue.SelfSigned(c.certificates[ca].Spec); err != nil {
			return nil, err
		}
	}
	spec := c.certificates[leaf].Spec.DeepCopy()
	spec.IPAddresses = append(spec.IPAddresses, loopback)
	return c.authority.Sign(*spec)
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

// SetCABundle replaces the PEM certificates that the API server trusts, as
// cert-manager's injector would, and waits until it has loaded them.
func (s *Stack) SetCABundle(ctx context.Context, bundle []byte) error {
	s.mu.Lock()
	s.caBundle = bundle
	s.mu.Unlock()
	return s.register(ctx)
}

// TLSConfig trusts what the API server now trusts, for calling a replica directly.
func (s *Stack) TLSConfig() *tls.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.caBundle)
	return &tls.Config{RootCAs: roots, ServerName: loopback, MinVersion: tls.VersionTLS12}
}
