// Package neighbours runs a management cluster on loopback: a control plane
// with Cluster API's real controllers and webhooks, a stand-in for CAPZ's
// controllers, and the chart.
package neighbours

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// These are the users that the controllers act as.
const (
	ClusterAPI = "system:serviceaccount:capi-system:capi-manager"
	CAPZ       = "system:serviceaccount:capz-system:capz-manager"
)

// Options adjust a management cluster. The zero value runs all but kube-controller-manager.
type Options struct {
	// Values are the chart's Helm values, in YAML.
	Values string
	// ControllerManager also runs the garbage collector and the namespace controller.
	ControllerManager bool
	// NoGuard leaves out the chart.
	NoGuard bool
	// NoCAPZ leaves out the stand-in, so that only Cluster API writes. No cluster
	// then finishes provisioning, and a topology adds no pool after its first.
	NoCAPZ bool
}

// Management is a running management cluster. Tests may share one, each in
// namespaces of its own. Its Client also knows Cluster API's v1beta2 types.
type Management struct {
	*controlplane.ControlPlane
	// Guard is the installed chart, or nil. Its Service's Interceptor is taken.
	Guard *stack.Stack

	capz    *capz
	answers answerLog
}

// Start returns once every part is at work. ctx bounds the start only.
func Start(ctx context.Context, opts Options) (*Management, error) {
	cp, err := controlplane.Start(ctx, controlplane.Options{
		ControllerManager: opts.ControllerManager,
		// The API server first tries a write on the watch cache's copy of the object, and tries again
		// in silence if that was stale. Answers would then hold denials that no client was given.
		APIServerFlags: map[string]string{"watch-cache": "false"},
	})
	if err != nil {
		return nil, err
	}
	m := &Management{ControlPlane: cp, answers: answerLog{byNamespace: map[string]Answers{}, requests: map[source]int{}}}
	if err := m.start(ctx, opts); err != nil {
		return nil, errors.Join(err, m.Stop())
	}
	return m, nil
}

// ForTest starts a management cluster that stops when the test ends.
func ForTest(tb testing.TB, opts Options) *Management {
	tb.Helper()
	m, err := Start(tb.Context(), opts)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := m.Stop(); err != nil {
			tb.Error(err)
		}
	})
	return m
}

func (m *Management) start(ctx context.Context, opts Options) error {
	if err := clusterv1.AddToScheme(m.Client.Scheme()); err != nil {
		return err
	}
	kubeconfig, err := startClusterAPI(ctx, m.ControlPlane)
	if err != nil {
		return fmt.Errorf("starting Cluster API: %w", err)
	}
	if !opts.NoGuard {
		if m.Guard, err = stack.Start(ctx, m.ControlPlane, stack.Options{Values: opts.Values, Balance: stack.ByRequest}); err != nil {
			return err
		}
		m.Guard.Service.Intercept(m.answers.record)
	}
	if !opts.NoCAPZ {
		if m.capz, err = startCAPZ(ctx, m.ControlPlane, kubeconfig); err != nil {
			return fmt.Errorf("starting the stand-in for CAPZ: %w", err)
		}
	}
	return nil
}

// Stop ends every part. It may be called again, and on nil.
func (m *Management) Stop() (err error) {
	if m == nil {
		return nil
	}
	if m.capz != nil {
		err = m.capz.stop()
	}
	if m.Guard != nil {
		err = errors.Join(err, m.Guard.Stop())
	}
	return errors.Join(err, m.ControlPlane.Stop())
}

// Errors returns the last few errors that the controllers logged about a namespace.
func (m *Management) Errors(namespace string) string {
	var last []string
	for _, name := range []string{clusterAPIProcess, capzLog} {
		var lines []string
		for line := range strings.Lines(m.Sandbox.Log(name)) {
			if strings.HasPrefix(line, "E") && (strings.Contains(line, `="`+namespace+`/`) || strings.Contains(line, `="`+namespace+`"`)) {
				lines = append(lines, name+": "+line)
			}
		}
		last = append(last, lines[max(0, len(lines)-5):]...)
	}
	return strings.Join(last, "")
}
