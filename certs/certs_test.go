package certs_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/capz-guard/capz-guard/certs"
)

type files struct {
	cert, key []byte
	notAfter  time.Time
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// validFor makes a pair whose validity is given relative to now.
func validFor(t *testing.T, from, until time.Duration) files {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(from), NotAfter: time.Now().Add(until)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return files{
		cert:     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		key:      pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		notAfter: template.NotAfter,
	}
}

// mount updates dir as the kubelet updates a Secret volume. Nil files are left out.
func mount(t *testing.T, dir string, f files) {
	t.Helper()
	data := t.TempDir()
	for name, content := range map[string][]byte{"tls.crt": f.cert, "tls.key": f.key} {
		if content != nil {
			must(t, os.WriteFile(filepath.Join(data, name), content, 0o600))
		}
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)); !os.IsExist(err) {
			must(t, err)
		}
	}
	must(t, os.Symlink(data, filepath.Join(dir, "..data_tmp")))
	must(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
}

// watch serves f from a new directory, and counts the faults that are logged.
func watch(t *testing.T, f files) (pair *certs.Pair, dir string, faults *atomic.Int32) {
	t.Helper()
	dir, faults = t.TempDir(), &atomic.Int32{}
	mount(t, dir, f)
	pair, err := certs.Load(dir)
	must(t, err)
	log := funcr.New(func(_, line string) {
		if strings.Contains(line, `"error"=`) {
			faults.Add(1)
		}
	}, funcr.Options{})
	ctx, cancel := context.WithCancel(logr.NewContext(t.Context(), log))
	done := make(chan error)
	go func() { done <- pair.Watch(ctx) }()
	t.Cleanup(func() {
		cancel()
		must(t, <-done)
	})
	synctest.Wait()
	return pair, dir, faults
}

// expectServed lets a few polls pass, then checks the certificate and its metric.
func expectServed(t *testing.T, pair *certs.Pair, want files) {
	t.Helper()
	time.Sleep(3 * time.Second)
	synctest.Wait()
	got, err := pair.GetCertificate(nil)
	must(t, err)
	if block, _ := pem.Decode(want.cert); !slices.Equal(got.Certificate[0], block.Bytes) {
		t.Fatalf("serving the certificate that expires at %s, want %s", got.Leaf.NotAfter, want.notAfter)
	}
	registry := prometheus.NewPedanticRegistry()
	must(t, registry.Register(pair))
	families, err := registry.Gather()
	must(t, err)
	if len(families) != 1 || families[0].GetName() != "capz_guard_certificate_expiry_timestamp_seconds" ||
		families[0].GetMetric()[0].GetGauge().GetValue() != float64(want.notAfter.Unix()) {
		t.Fatalf("metrics = %v, want an expiry of %d", families, want.notAfter.Unix())
	}
}

func TestUnusableFiles(t *testing.T) {
	a, b := validFor(t, 0, time.Hour), validFor(t, 0, time.Hour)
	junk := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("junk")})
	for name, tc := range map[string]struct {
		files files
		cause string
	}{
		"no certificate":     {files{key: a.key}, "tls.crt: no such file"},
		"no key":             {files{cert: a.cert}, "tls.key: no such file"},
		"empty":              {files{cert: []byte{}, key: []byte{}}, "not a usable pair"},
		"half a certificate": {files{cert: a.cert[:100], key: a.key}, "not a usable pair"},
		"half a key":         {files{cert: a.cert, key: a.key[:50]}, "not a usable pair"},
		"half a chain":       {files{cert: slices.Concat(a.cert, b.cert[:100]), key: a.key}, "incomplete certificate"},
		"corrupt chain":      {files{cert: slices.Concat(a.cert, junk), key: a.key}, "malformed certificate"},
		"another's key":      {files{cert: a.cert, key: b.key}, "does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				first := validFor(t, 0, time.Hour)
				pair, dir, faults := watch(t, first)

				mount(t, dir, tc.files)
				if _, err := certs.Load(dir); err == nil || !strings.Contains(err.Error(), tc.cause) {
					t.Errorf("Load() = %v, want an error with %q", err, tc.cause)
				}
				expectServed(t, pair, first)
				must(t, pair.Check())
				if n := faults.Load(); n != 1 {
					t.Errorf("the fault was logged %d times, want once", n)
				}

				renewed := validFor(t, 0, 2*time.Hour)
				mount(t, dir, renewed)
				expectServed(t, pair, renewed)
			})
		})
	}
}

func TestWriteInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := validFor(t, 0, time.Hour), validFor(t, 0, 2*time.Hour)
		pair, dir, _ := watch(t, first)
		must(t, os.WriteFile(filepath.Join(dir, "tls.crt"), second.cert, 0o600))
		expectServed(t, pair, first)
		must(t, os.WriteFile(filepath.Join(dir, "tls.key"), second.key, 0o600))
		expectServed(t, pair, second)
	})
}

func TestRenewalWaitsForItsValidity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, early := validFor(t, 0, time.Hour), validFor(t, time.Minute, 2*time.Hour)
		pair, dir, _ := watch(t, first)
		mount(t, dir, early)
		expectServed(t, pair, first)
		time.Sleep(time.Minute)
		expectServed(t, pair, early)
	})
}

func TestCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expectError := func(pair *certs.Pair, cause string) {
			t.Helper()
			if err := pair.Check(); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("Check() = %v, want an error with %q", err, cause)
			}
		}
		expectError(&certs.Pair{}, "no serving certificate")

		pair, _, _ := watch(t, validFor(t, 5*time.Second, 15*time.Second))
		expectError(pair, "not valid before")
		time.Sleep(10 * time.Second)
		must(t, pair.Check())
		time.Sleep(10 * time.Second)
		expectError(pair, "expired at")
	})
}
