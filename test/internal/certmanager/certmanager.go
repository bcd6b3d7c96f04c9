// Package certmanager runs cert-manager's own controllers and CA injector
// against a control plane. It leaves out cert-manager's webhook.
package certmanager

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	apiutil "github.com/cert-manager/cert-manager/pkg/api/util"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const processName = "cert-manager"

// CertManager is a running cert-manager.
type CertManager struct {
	client client.Client
}

// ForTest installs cert-manager's CRDs, and runs it until the test ends. A failed test shows its last output.
func ForTest(tb testing.TB, cp *controlplane.ControlPlane) *CertManager {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal("starting cert-manager:", err)
		}
	}
	program, err := stack.Build(tb.Context(), "test/cmd/certmanager")
	must(err)
	module, err := controlplane.ModuleDir("github.com/cert-manager/cert-manager")
	must(err)
	crds, err := filepath.Glob(filepath.Join(module, "deploy", "crds", "cert-manager.io_*.yaml"))
	must(err)
	_, err = envtest.InstallCRDs(cp.Config, envtest.CRDInstallOptions{Paths: crds, MaxTime: stack.Patience})
	must(err)

	process, err := cp.Sandbox.Start(processName, program, cp.Kubeconfig)
	must(err)
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Log(cp.Sandbox.Tail(processName))
		}
		_ = process.Signal(os.Kill)
		<-process.Done()
	})

	scheme := runtime.NewScheme()
	must(cmapi.AddToScheme(scheme))
	c, err := client.New(cp.Config, client.Options{Scheme: scheme})
	must(err)
	return &CertManager{client: c}
}

// Renew asks for a Certificate to be issued again, as cmctl renew does, and waits until it has been.
func (m *CertManager) Renew(ctx context.Context, key client.ObjectKey) error {
	var revision int
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		certificate, err := m.AwaitIssued(ctx, key, 1)
		if err != nil {
			return err
		}
		revision = *certificate.Status.Revision
		apiutil.SetCertificateCondition(certificate, certificate.Generation, cmapi.CertificateConditionIssuing, cmmeta.ConditionTrue, "ManuallyTriggered", "A test asked for a renewal")
		return m.client.Status().Update(ctx, certificate)
	}); err != nil {
		return fmt.Errorf("renewing Certificate %s: %w", key, err)
	}
	_, err := m.AwaitIssued(ctx, key, revision+1)
	return err
}

// AwaitIssued waits until a Certificate has been issued at least that many times, is ready, and is not being issued again.
func (m *CertManager) AwaitIssued(ctx context.Context, key client.ObjectKey, times int) (certificate *cmapi.Certificate, err error) {
	err = stack.Await(ctx, fmt.Sprintf("revision %d of Certificate %s", times, key), func(ctx context.Context) error {
		certificate = &cmapi.Certificate{}
		if err := m.client.Get(ctx, key, certificate); err != nil {
			return err
		}
		holds := func(condition cmapi.CertificateConditionType) bool {
			return apiutil.CertificateHasCondition(certificate, cmapi.CertificateCondition{Type: condition, Status: cmmeta.ConditionTrue})
		}
		revision := ptr.Deref(certificate.Status.Revision, 0)
		if revision < times || !holds(cmapi.CertificateConditionReady) || holds(cmapi.CertificateConditionIssuing) {
			return fmt.Errorf("it is at revision %d, with the conditions %+v", revision, certificate.Status.Conditions)
		}
		return nil
	})
	return certificate, err
}
