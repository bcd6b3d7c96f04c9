package issue_test

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/certs"
	"github.com/capz-guard/capz-guard/certs/issue"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// verify writes the secret, loads it as a server does and checks it as a client of host does.
func verify(t *testing.T, secret *issue.Secret, host string) (*x509.Certificate, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new")
	must(t, secret.Write(dir))
	pair, err := certs.Load(dir)
	must(t, err)
	served, err := pair.GetCertificate(nil)
	must(t, err)
	ca, err := os.ReadFile(filepath.Join(dir, "ca.crt"))
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	_, err = served.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	return served.Leaf, err
}

func TestServing(t *testing.T) {
	secret, err := issue.Serving("127.0.0.1", "guard.example.svc")
	must(t, err)
	for host, want := range map[string]bool{"127.0.0.1": true, "guard.example.svc": true, "other.example.svc": false} {
		if _, err := verify(t, secret, host); (err == nil) != want {
			t.Errorf("verifying for %s: %v, want trusted = %t", host, err, want)
		}
	}
}

func TestSignFollowsTheSpec(t *testing.T) {
	ca, err := issue.SelfSigned(cmapi.CertificateSpec{CommonName: "root", IsCA: true})
	must(t, err)
	secret, err := ca.Sign(cmapi.CertificateSpec{
		DNSNames:   []string{"guard.example.svc"},
		Duration:   &metav1.Duration{Duration: 48 * time.Hour},
		PrivateKey: &cmapi.CertificatePrivateKey{Algorithm: cmapi.ECDSAKeyAlgorithm, Encoding: cmapi.PKCS8},
	})
	must(t, err)
	leaf, err := verify(t, secret, "guard.example.svc")
	must(t, err)
	life := leaf.NotAfter.Sub(leaf.NotBefore).Round(time.Minute)
	if life != 48*time.Hour || leaf.PublicKeyAlgorithm != x509.ECDSA || leaf.Issuer.CommonName != "root" {
		t.Errorf("got a %s key for %s from %q, want ECDSA for 48h from root", leaf.PublicKeyAlgorithm, life, leaf.Issuer.CommonName)
	}
}

func TestBadInput(t *testing.T) {
	leaf, err := issue.Serving("localhost")
	must(t, err)
	if _, err := leaf.Sign(cmapi.CertificateSpec{CommonName: "x"}); err == nil || !strings.Contains(err.Error(), "not a CA") {
		t.Errorf("signing with a leaf: %v, want an error that says it is not a CA", err)
	}
	if _, err := issue.Serving(); err == nil || !strings.Contains(err.Error(), "Certificate spec") {
		t.Errorf("issuing for no name: %v, want an error about the spec", err)
	}
}
