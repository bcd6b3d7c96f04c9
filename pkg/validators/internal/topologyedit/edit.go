// Package topologyedit finds the Clusters that an edit of a topology, a ClusterClass
// or a template reaches, and has every rule judge what Cluster API would write there.
package topologyedit

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/capi/topology"
	"github.com/capz-guard/capz-guard/internal/state/overlay"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// ID is the rule's.
const ID = "topology-edit"

// Judge runs the validators on one write, in a view.
type Judge = func(context.Context, model.View, model.Change) (engine.Verdict, error)

// byClass files a Cluster under its ClusterClass, and under that one's namespace.
var byClass = &model.Index{
	Name: "cluster-class", Kinds: []schema.GroupKind{kinds.Cluster}, FleetWide: true,
	Keys: func(o *object.Object) []string {
		if class := topology.ClassRef(o); class.Name != "" {
			return []string{class.Namespace + "/" + class.Name, class.Namespace}
		}
		return nil
	},
}

// ClusterFields are what expansion reads of a Cluster.
var ClusterFields = []string{"spec.topology", "spec.clusterNetwork", "metadata.labels", "metadata.annotations"}

// Needs is what the rule reads.
func Needs() model.Needs {
	return model.Needs{
		Indexes: []*model.Index{byClass},
		Reads:   append(topology.Reads(), model.Read{Kind: kinds.Cluster, Paths: append([]string{"metadata.uid"}, ClusterFields...)}),
	}
}

// edit is the work on one request.
type edit struct {
	req   *rule.Request
	judge Judge
	// stored holds the objects as the API server has them now.
	stored model.View
	// cached and live are the stored objects, with the edited one as it will be.
	cached, live model.View
	// before and after expand Clusters with the edited object as it is and as it will be.
	before, after *topology.Expander
}

// Check returns what the validators find in the writes that an edit leads to, and what could not be judged.
func Check(ctx context.Context, req *rule.Request, judge Judge) ([]engine.Result, error) {
	stored := &serial{view: req.Live()}
	e := edit{req: req, judge: judge, stored: stored,
		cached: overlay.View{Base: wholeClasses{req.Cached(), stored}, Shown: []*object.Object{req.Object}},
		live:   overlay.View{Base: stored, Shown: []*object.Object{req.Object}},
	}.withExpanders()
	clusters, err := e.clusters(ctx)
	if err != nil || len(clusters) == 0 {
		return nil, err
	}
	// However large the fleet, there must be time left to confirm a fault and to answer.
	screening, cancel := within(ctx, 0.55)
	defer cancel()
	confirming, cancel := within(ctx, 0.9)
	defer cancel()

	outcomes, err := e.screenAll(screening, clusters)
	if err != nil {
		return nil, err
	}
	r := report{edit: e, byKey: map[faultKey]*fault{}, confirmations: map[object.Ref][]finding{}}
	for i, outcome := range outcomes {
		r.add(outcome.findings)
		if outcome.unjudged != nil {
			r.skip(outcome.unjudged.Error(), clusters[i])
		}
	}
	return r.results(confirming)
}

// withExpanders returns a copy with Expanders of its own.
func (e edit) withExpanders() *edit {
	e.before = topology.NewExpander(e.stored)
	e.after = e.before.In(e.live)
	return &e
}

// within returns a context that ends after a share of the time that another has left.
func within(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeoutCause(ctx, time.Duration(share*float64(time.Until(deadline))), errOutOfTime)
	}
	return context.WithCancel(ctx)
}

// clusters returns the Clusters that the edit reaches, as they will be.
func (e *edit) clusters(ctx context.Context) (clusters []model.Cluster, err error) {
	edited := e.req.Object
	if edited.Kind == kinds.Cluster {
		cluster := model.Cluster{Object: edited}
		// A new Cluster that has a control plane already is a copy of one that has run.
		if !cluster.Get("spec.topology").Exists() || (e.req.Old == nil && cluster.ControlPlaneRef().Name != "") {
			return nil, nil
		}
		return []model.Cluster{cluster}, nil
	}
	key := edited.Namespace
	if edited.Kind == kinds.ClusterClass {
		key += "/" + edited.Name
	}
	found, err := e.req.Cached().Find(ctx, model.Query{Index: byClass, Key: key})
	for _, o := range found {
		cluster := model.Cluster{Object: o}
		// A template that is created beside a paused Cluster may be arriving with it.
		if cluster.Terminating() || (cluster.Paused() && e.req.Old == nil) {
			continue
		}
		class, err := e.after.Class(ctx, cluster)
		if _, unknown := errors.AsType[*topology.UnknownError](err); err != nil && !unknown {
			return nil, err
		}
		if edited.Kind == kinds.ClusterClass || slices.ContainsFunc(topology.Parts(cluster), func(part topology.Part) bool { return class.Template(cluster, part) == edited.Ref }) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, err
}

// wholeClasses is a cache that reads each ClusterClass and template from the API server once.
type wholeClasses struct {
	model.View
	live model.View
}

func (v wholeClasses) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if ref.Kind == kinds.ClusterClass || slices.Contains(topology.TemplateKinds, ref.Kind) {
		return v.live.Get(ctx, ref)
	}
	return v.View.Get(ctx, ref)
}
