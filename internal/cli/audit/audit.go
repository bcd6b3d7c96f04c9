// Package audit reports what is already wrong in a live management cluster. It only reads.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/offline"
	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// progressEvery is how many objects go by between two lines of progress.
const progressEvery = 2000

// Reader is the part of kube.Client that an audit uses.
type Reader interface {
	Get(ctx context.Context, ref object.Ref) (*object.Object, error)
	List(ctx context.Context, kind schema.GroupKind, scope kube.Scope, visit func(*object.Object) error) (string, error)
}

// Options say what to audit.
type Options struct {
	// Namespace is "" for all.
	Namespace string
	// LongPause is the age from which a pause is reported.
	LongPause time.Duration
	Now       time.Time
	Progress  io.Writer
}

type auditor struct {
	Options
	objects *offline.State
}

// Run reads the objects that the rules judge, and reports on them.
func Run(ctx context.Context, e *engine.Engine, reader Reader, options Options) (*report.Report, error) {
	a := &auditor{Options: options, objects: offline.NewState(e)}
	if err := a.readNamespaces(ctx, reader); err != nil {
		return nil, err
	}
	var refs []object.Ref
	for _, kind := range offline.JudgedKinds(e) {
		if kind == kinds.Secret || kinds.APIOf(kind).ClusterScoped {
			continue
		}
		if err := a.read(ctx, reader, kind); err != nil {
			return nil, err
		}
		refs = append(refs, a.objects.Refs(kind)...)
	}

	r := &report.Report{Command: "audit", Rules: descriptions()}
	r.Describe(e)
	for i, ref := range refs {
		findings, err := a.examine(ctx, ref)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("judging %s in namespace %s: %w", ref, ref.Namespace, err)
		}
		r.Findings = append(r.Findings, findings...)
		if (i+1)%progressEvery == 0 {
			a.progress("Judged %d of %d objects", i+1, len(refs))
		}
	}

	clusters, scope := a.objects.Count(kinds.Cluster), "all namespaces"
	if a.Namespace != "" {
		scope = "namespace " + a.Namespace
	}
	if len(refs) == 0 {
		f := report.Finding{Level: report.Warn, Rule: emptyID, Problem: "found no relevant object in " + scope, Remedy: "check the context"}
		if a.Namespace != "" {
			f.Remedy = "name another namespace with -n, or all of them with -A"
		}
		r.Findings = append(r.Findings, f)
	}
	r.Counts = map[string]int{"clusters": clusters, "objects": len(refs)}
	r.Summary = fmt.Sprintf("Audited %s and %s in %s", report.Plural(clusters, "cluster"), report.Plural(len(refs), "object"), scope)
	return r, nil
}

func (a *auditor) progress(format string, args ...any) {
	if a.Progress != nil {
		_, _ = fmt.Fprintf(a.Progress, format+"\n", args...)
	}
}

// readNamespaces reads what decides each namespace's modes.
func (a *auditor) readNamespaces(ctx context.Context, reader Reader) error {
	if a.Namespace == "" {
		return a.read(ctx, reader, kinds.Namespace)
	}
	namespace, err := reader.Get(ctx, object.Ref{Kind: kinds.Namespace, Name: a.Namespace})
	if err != nil {
		return err
	}
	if namespace == nil {
		return fmt.Errorf("there is no namespace %s", object.Quote(a.Namespace))
	}
	a.objects.Put(namespace)
	return nil
}

func (a *auditor) read(ctx context.Context, reader Reader, kind schema.GroupKind) error {
	count := 0
	_, err := reader.List(ctx, kind, kube.Scope{Namespace: a.Namespace}, func(o *object.Object) error {
		a.objects.Put(o)
		if count++; count%progressEvery == 0 {
			a.progress("Reading %s: %d so far", kind.Kind, count)
		}
		return nil
	})
	switch missing := errors.Is(err, kube.ErrNotInstalled); {
	case missing && kind == kinds.Cluster:
		return errors.New("this is no management cluster: Cluster API's CRDs are not installed; check --kubeconfig and --context")
	case missing:
		return nil
	case err == nil && count > 0:
		a.progress("Read %s: %d", kind.Kind, count)
	}
	return err
}
