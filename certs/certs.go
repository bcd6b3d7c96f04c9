// Package certs loads a TLS serving certificate from a directory, follows it
// through renewals and reports when it expires.
package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
)

const (
	certFile = "tls.crt"
	keyFile  = "tls.key"

	// Reading two small files is cheap, and unlike file events it works alike
	// for symlink swaps, renames, writes in place and a replaced directory.
	pollInterval = time.Second
)

// Pair is the certificate and key being served. It is safe for concurrent use.
type Pair struct {
	dir     string
	current atomic.Pointer[tls.Certificate]
}

// Load reads tls.crt and tls.key from dir. A pair outside its validity loads,
// so that a server can start and wait for the renewal; Check reports it.
func Load(dir string) (*Pair, error) {
	cert, err := read(dir)
	if err != nil {
		return nil, fmt.Errorf("loading the serving certificate from %s: %w", dir, err)
	}
	p := &Pair{dir: dir}
	p.current.Store(cert)
	return p, nil
}

// GetCertificate returns the last good pair. It suits tls.Config.GetCertificate.
func (p *Pair) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	cert := p.current.Load()
	if cert == nil {
		return nil, errors.New("no serving certificate is loaded")
	}
	return cert, nil
}

// Check reports whether a certificate is loaded and within its validity.
func (p *Pair) Check() error {
	cert, err := p.GetCertificate(nil)
	if err != nil {
		return err
	}
	return checkValidity(cert.Leaf)
}

// Watch picks up changes to the files within a second, until ctx ends. While
// they are missing, corrupt or mismatched, the last good pair stays in service
// and the fault is logged once, to the logger in ctx.
func (p *Pair) Watch(ctx context.Context) error {
	log := logr.FromContextOrDiscard(ctx).WithValues("dir", p.dir)
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()

	var logged string
	for {
		loaded, err := p.reload()
		switch {
		case err == nil:
			logged = ""
		case err.Error() != logged:
			logged = err.Error()
			log.Error(err, "Keeping the last good serving certificate")
		}
		if loaded != nil {
			log.Info("Loaded a new serving certificate", "serial", loaded.SerialNumber.Text(16), "notAfter", loaded.NotAfter)
		}

		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// reload returns the certificate that it put in service, or nil if none.
func (p *Pair) reload() (*x509.Certificate, error) {
	next, err := read(p.dir)
	if err != nil {
		return nil, err
	}
	if now := p.current.Load(); now != nil && slices.EqualFunc(now.Certificate, next.Certificate, bytes.Equal) {
		return nil, nil
	}
	// A valid pair is not replaced by an invalid one, such as one from an issuer whose clock runs ahead.
	if err := checkValidity(next.Leaf); err != nil && p.Check() == nil {
		return nil, err
	}
	p.current.Store(next)
	return next.Leaf, nil
}

func read(dir string) (*tls.Certificate, error) {
	certPEM, err := os.ReadFile(filepath.Join(dir, certFile))
	if err != nil {
		return nil, err
	}
	keyPEM, err := os.ReadFile(filepath.Join(dir, keyFile))
	if err != nil {
		return nil, err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a usable pair: %w", certFile, keyFile, err)
	}
	// X509KeyPair skips a block that it cannot decode, and would serve a chain
	// that was cut short after the leaf.
	if bytes.Count(certPEM, []byte("-----BEGIN CERTIFICATE-----")) != len(cert.Certificate) {
		return nil, fmt.Errorf("%s holds an incomplete certificate", certFile)
	}
	chain, err := x509.ParseCertificates(bytes.Join(cert.Certificate, nil))
	if err != nil {
		return nil, fmt.Errorf("%s holds a malformed certificate: %w", certFile, err)
	}
	cert.Leaf = chain[0]
	return &cert, nil
}

func checkValidity(leaf *x509.Certificate) error {
	switch now := time.Now(); {
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("the certificate is not valid before %s", leaf.NotBefore.Format(time.RFC3339))
	case now.After(leaf.NotAfter):
		return fmt.Errorf("the certificate expired at %s", leaf.NotAfter.Format(time.RFC3339))
	}
	return nil
}
