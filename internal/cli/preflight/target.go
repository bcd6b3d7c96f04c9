package preflight

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/offline"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	// workers is the number of dry runs in flight. CAPZ takes seconds over an object whose Cluster is missing.
	workers       = 8
	progressEvery = 100
)

// outcome is what became of one object on the target.
type outcome int

const (
	notTried outcome = iota
	accepted
	refused
)

// dryRun is the dry run of one object.
type dryRun struct {
	*node
	outcome  outcome
	findings []report.Finding
	err      error
}

func (t *dryRun) add(level report.Level, id, problem, remedy string) {
	t.findings = append(t.findings, t.finding(level, id, "", problem, remedy))
}

// targetSide is the target's side of a move.
type targetSide struct {
	*move
	target installation
	// arrived holds the objects as the move would send them.
	arrived *offline.State
	// present says which Namespaces and Clusters the target has.
	present map[object.Ref]bool
}

// tryTarget sends each object as a dry run, and counts the outcomes.
func (m *move) tryTarget(ctx context.Context, source installation, outcomes map[outcome]int) ([]report.Finding, error) {
	target, err := readInstallation(ctx, m.Target)
	if err != nil {
		return nil, err
	}
	findings := compare(source, target)
	if target.clusterVersion == "" {
		outcomes[notTried] = len(m.graph.sequence)
		return findings, nil
	}
	r := &targetSide{move: m, target: target, arrived: offline.NewState(m.engine), present: map[object.Ref]bool{}}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	for _, t := range r.run(ctx) {
		if t.err != nil {
			return nil, fmt.Errorf("trying %s: %w", t.Ref, t.err)
		}
		outcomes[t.outcome]++
		findings = append(findings, t.findings...)
	}
	return findings, nil
}

func namespaceOf(n *node) object.Ref { return object.Ref{Kind: kinds.Namespace, Name: n.Namespace} }

func clusterOf(n *node) object.Ref {
	return object.Ref{Kind: kinds.Cluster, Namespace: n.Namespace, Name: n.cluster}
}

func (r *targetSide) prepare(ctx context.Context) error {
	for _, n := range r.graph.sequence {
		o, err := asSent(n)
		if err != nil {
			return fmt.Errorf("preparing %s: %w", n.Ref, err)
		}
		r.arrived.Put(o)
		for _, ref := range []object.Ref{namespaceOf(n), clusterOf(n)} {
			if _, known := r.present[ref]; known {
				continue
			}
			there, err := r.Target.Get(ctx, ref)
			if err != nil {
				return err
			}
			if r.present[ref] = there != nil; there != nil && r.graph.byRef[ref] != nil &&
				there.Get("metadata.uid").Equal(r.graph.byRef[ref].Get("metadata.uid")) {
				return errors.New("it is the source itself; check --to-kubeconfig and --to-kubeconfig-context")
			}
		}
	}
	return nil
}

// asSent returns an object as clusterctl would send it, once the source is paused.
func asSent(n *node) (*object.Object, error) {
	edits := []object.Edit{
		{Path: "apiVersion", Value: object.Of(n.resource.apiVersion())},
		{Path: "kind", Value: object.Of(n.Kind.Kind)},
		{Path: "metadata.resourceVersion"},
		{Path: "metadata.generateName"},
		{Path: "metadata.annotations[" + blockMoveAnnotation + "]"},
	}
	switch n.Kind {
	case kinds.Cluster:
		edits = append(edits, object.Edit{Path: "spec.paused", Value: object.Of(true)})
	case kinds.ClusterClass:
		edits = append(edits, object.Edit{Path: pausedPath, Value: object.Of("")})
	}
	o, _, err := n.Apply(edits...)
	return o, err
}

func (r *targetSide) run(ctx context.Context) []dryRun {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	dryRuns := make([]dryRun, len(r.graph.sequence))
	slots := make(chan struct{}, workers)
	var running sync.WaitGroup
	for i, n := range r.graph.sequence {
		if i%progressEvery == 0 {
			r.progress("Trying object %d of %d on the target", i+1, len(dryRuns))
		}
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t := &dryRuns[i]
			t.node = n
			if err := r.try(ctx, t); err != nil {
				cancel(err)
				t.err = context.Cause(ctx)
			}
		})
	}
	running.Wait()
	return dryRuns
}

func (r *targetSide) try(ctx context.Context, t *dryRun) error {
	if !t.clusterScoped() && !r.present[namespaceOf(t.node)] {
		t.add(report.Note, notTriedID, "not tried: its Namespace is missing on the target",
			"run kubectl create namespace "+t.Namespace+" there, as the move would, and then preflight again")
		return nil
	}
	sent, err := r.arrived.Get(ctx, t.Ref)
	if err != nil {
		return err
	}
	mutation, err := r.arrived.OnArrival(ctx, sent)
	if err != nil {
		return err
	}
	if len(mutation.Rules) > 0 {
		r.noteRepair(t, mutation.Rules)
	}
	err = r.request(http.MethodPost, t, mutation.Object).Do(ctx).Error()
	if apierrors.IsAlreadyExists(err) {
		err = r.tryUpdate(ctx, t, sent)
	}
	if err == nil {
		t.outcome = accepted
		return nil
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || apierrors.IsUnauthorized(err) || apierrors.IsTooManyRequests(err) {
		return err
	}
	r.explain(t, status.ErrStatus)
	return nil
}

// request starts a write that the target will not store.
func (r *targetSide) request(method string, t *dryRun, sent *object.Object) *rest.Request {
	return r.Target.Request(method, &t.resource.RESTMapping, t.Namespace).Param("dryRun", metav1.DryRunAll).
		SetHeader("Content-Type", "application/json").Body(sent.Root.Raw())
}

func (r *targetSide) noteRepair(t *dryRun, rules []string) {
	problem := "it was tried as " + strings.Join(rules, " and ") + " would change it on arrival"
	if r.target.mutates(t.resource) {
		t.add(report.Note, repairID, problem, "")
		return
	}
	t.add(report.Warn, repairID, problem+", but capz-guard's mutating webhook was not seen on the target, so the move would send it unchanged",
		"install capz-guard on the target before the move")
}

// tryUpdate follows clusterctl, which replaces an object that the target has, unless it is cluster-scoped or belongs to one that is.
func (r *targetSide) tryUpdate(ctx context.Context, t *dryRun, sent *object.Object) error {
	if t.clusterScoped() || t.global {
		return nil
	}
	t.add(report.Warn, overwriteID, "the target already has this object, and the move would replace it", "make sure that both are the same thing")
	there, err := r.Target.GetIn(ctx, &t.resource.RESTMapping, t.Ref)
	if err != nil {
		return err
	}
	// With no resource version a custom resource cannot be updated, so a controller's write in between shows as a conflict.
	sent, _, err = sent.Apply(
		object.Edit{Path: "metadata.uid", Value: there.Get("metadata.uid")},
		object.Edit{Path: "metadata.resourceVersion", Value: there.Get("metadata.resourceVersion")})
	if err == nil {
		err = r.request(http.MethodPut, t, sent).Name(t.Name).Do(ctx).Error()
	}
	return err
}
