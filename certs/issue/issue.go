// Package issue makes certificates from cert-manager Certificate specs without
// running cert-manager, for local runs and tests. It is apart from package
// certs so that a server that only loads certificates does not link cert-manager.
package issue

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/util/pki"
)

// Secret is what cert-manager would store for a Certificate, in PEM.
type Secret struct {
	// Cert is tls.crt: the certificate, then any intermediates.
	Cert []byte
	// Key is tls.key.
	Key []byte
	// CA is ca.crt: the root that clients trust, such as in a webhook's caBundle.
	CA []byte
}

// SelfSigned issues spec as a SelfSigned Issuer would. Set isCA to get a CA.
func SelfSigned(spec cmapi.CertificateSpec) (*Secret, error) {
	template, key, keyPEM, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	certPEM, _, err := pki.SignCertificate(template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("signing the certificate: %w", err)
	}
	return &Secret{Cert: certPEM, Key: keyPEM, CA: certPEM}, nil
}

// Sign issues spec as a CA Issuer backed by s would.
func (s *Secret) Sign(spec cmapi.CertificateSpec) (*Secret, error) {
	chain, err := pki.DecodeX509CertificateChainBytes(s.Cert)
	if err != nil {
		return nil, fmt.Errorf("reading the issuer's certificate: %w", err)
	}
	if !chain[0].IsCA {
		return nil, errors.New("the issuer's certificate is not a CA; set isCA in its spec")
	}
	caKey, err := pki.DecodePrivateKeyBytes(s.Key)
	if err != nil {
		return nil, fmt.Errorf("reading the issuer's key: %w", err)
	}
	template, _, keyPEM, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	bundle, err := pki.SignCSRTemplate(chain, caKey, template)
	if err != nil {
		return nil, fmt.Errorf("signing the certificate: %w", err)
	}
	return &Secret{Cert: bundle.ChainPEM, Key: keyPEM, CA: s.CA}, nil
}

// Serving issues a server certificate for the given DNS names and IP
// addresses, under a new CA.
func Serving(hosts ...string) (*Secret, error) {
	key := &cmapi.CertificatePrivateKey{Algorithm: cmapi.ECDSAKeyAlgorithm}
	ca, err := SelfSigned(cmapi.CertificateSpec{CommonName: "capz-guard local CA", IsCA: true, PrivateKey: key})
	if err != nil {
		return nil, err
	}
	spec := cmapi.CertificateSpec{PrivateKey: key, Usages: []cmapi.KeyUsage{cmapi.UsageDigitalSignature, cmapi.UsageServerAuth}}
	for _, host := range hosts {
		if net.ParseIP(host) != nil {
			spec.IPAddresses = append(spec.IPAddresses, host)
		} else {
			spec.DNSNames = append(spec.DNSNames, host)
		}
	}
	return ca.Sign(spec)
}

// Write puts tls.crt, tls.key and ca.crt in dir, which it creates if need be.
// Each file is replaced whole, and only its owner can read it.
func (s *Secret) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string][]byte{"tls.crt": s.Cert, "tls.key": s.Key, "ca.crt": s.CA} {
		staged := filepath.Join(dir, "."+name)
		if err := os.WriteFile(staged, content, 0o600); err != nil {
			return err
		}
		if err := os.Rename(staged, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// prepare makes a key for spec, and the certificate to be signed.
func prepare(spec cmapi.CertificateSpec) (*x509.Certificate, crypto.Signer, []byte, error) {
	crt := &cmapi.Certificate{Spec: spec}
	template, err := pki.CertificateTemplateFromCertificate(crt)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("reading the Certificate spec: %w", err)
	}
	key, err := pki.GeneratePrivateKeyForCertificate(crt)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("generating the key: %w", err)
	}
	var encoding cmapi.PrivateKeyEncoding
	if spec.PrivateKey != nil {
		encoding = spec.PrivateKey.Encoding
	}
	keyPEM, err := pki.EncodePrivateKey(key, encoding)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("encoding the key: %w", err)
	}
	template.PublicKey = key.Public()
	return template, key, keyPEM, nil
}
