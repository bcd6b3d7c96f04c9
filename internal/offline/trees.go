package offline

import (
	"github.com/capz-guard/capz-guard/internal/offline/manifest"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// trees is the two sides of a commit, and what is known of the old one.
type trees struct {
	// oldDocuments and nextDocuments give the order, and where each object is written.
	oldDocuments, nextDocuments []manifest.Document
	old, next                   map[object.Ref]*object.Object
	oldView, nextView           *State
	// embedded holds the ASO objects in the old tree's spec.resources.
	embedded map[object.Ref]bool

	// origins holds the objects that topologies make.
	origins map[object.Ref]*Origin
	// lastApplied holds what the topology controller last applied to those of them that are in a dump.
	lastApplied map[object.Ref]*object.Object

	// refused holds the old manifests that CAPZ would not have stored, with its reason.
	refused map[object.Ref]*engine.Result
	// notCreated holds the objects and Clusters of the old tree that Azure cannot have created.
	notCreated map[object.Ref]bool
}

func newTrees(e *engine.Engine, before, after []manifest.Document) *trees {
	t := &trees{
		old: map[object.Ref]*object.Object{}, next: map[object.Ref]*object.Object{}, oldView: NewState(e), nextView: NewState(e),
		embedded: map[object.Ref]bool{}, origins: map[object.Ref]*Origin{}, lastApplied: map[object.Ref]*object.Object{},
		refused: map[object.Ref]*engine.Result{}, notCreated: map[object.Ref]bool{},
	}
	for _, d := range before {
		t.putOld(d)
	}
	for _, d := range after {
		t.putNext(d)
	}
	return t
}

// putOld adds an object to the old tree. One that is there already is replaced, and keeps its place.
func (t *trees) putOld(d manifest.Document) {
	if t.old[d.Object.Ref] == nil {
		t.oldDocuments = append(t.oldDocuments, d)
	}
	t.old[d.Object.Ref] = d.Object
	t.oldView.Put(d.Object)
	for _, resource := range model.Resources(d.Object) {
		ref := resource.Ref()
		ref.Namespace = d.Object.Namespace
		t.embedded[ref] = true
	}
}

// putNext is putOld for the new tree.
func (t *trees) putNext(d manifest.Document) {
	if t.next[d.Object.Ref] == nil {
		t.nextDocuments = append(t.nextDocuments, d)
	}
	t.next[d.Object.Ref] = d.Object
	t.nextView.Put(d.Object)
}

// unchanged reports whether an object has the same manifest in both trees.
func (t *trees) unchanged(ref object.Ref) bool {
	return t.old[ref] != nil && t.next[ref] != nil && t.old[ref].Root.Equal(t.next[ref].Root)
}
