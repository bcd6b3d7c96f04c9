package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	// installPoll is how often a missing CRD is looked for.
	installPoll = 2 * time.Second
	// listTimeout ends a LIST whose connection has died in silence.
	listTimeout = 10 * time.Minute
)

// watcher is the source and the store of one kind's Reflector. It makes the
// Reflector list again after every broken watch: etcd may have been restored
// meanwhile, and the API server would accept a revision from the lost history.
type watcher struct {
	client *kube.Client
	store  *store.Store
	kind   schema.GroupKind
	log    logr.Logger
	// resuming is true once a watch has followed the last list.
	resuming bool

	synced     atomic.Bool
	staleSince atomic.Pointer[time.Time]
}

func newWatcher(client *kube.Client, records *store.Store, kind schema.GroupKind) *watcher {
	w := &watcher{client: client, store: records, kind: kind}
	w.staleSince.Store(new(time.Now()))
	return w
}

func (w *watcher) run(ctx context.Context) {
	w.log = logr.FromContextOrDiscard(ctx).WithValues("kind", w.kind.Kind)
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}, w)
	reflector := cache.NewReflectorWithOptions(source, nil, w, cache.ReflectorOptions{
		Name:    w.kind.Kind,
		Backoff: &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.2, Cap: 8 * time.Second, Steps: math.MaxInt},
	})
	// The Reflector's log would only repeat what failed says.
	reflector.RunWithContext(logr.NewContext(ctx, logr.Discard()))
}

// IsWatchListSemanticsUnSupported keeps the Reflector from streaming its list, which it would hold untrimmed.
func (*watcher) IsWatchListSemanticsUnSupported() bool { return true }

// list waits until the kind is installed. It ignores the Reflector's options,
// which ask for a resource version that may be stale, or lost in a restore.
func (w *watcher) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	w.resuming = false
	var list internalversion.List
	sayMissing := sync.OnceFunc(func() { w.log.Info("A kind is not installed; it will be picked up when it is") })
	err := wait.PollUntilContextCancel(ctx, installPoll, true, func(ctx context.Context) (done bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		list.Items = nil
		list.ResourceVersion, err = w.client.List(ctx, w.kind, kube.Scope{}, func(o *object.Object) error {
			list.Items = append(list.Items, listed{w.store.NewRecord(o)})
			return nil
		})
		if !errors.Is(err, kube.ErrNotInstalled) {
			return true, err
		}
		sayMissing()
		w.store.Replace(w.kind, nil)
		w.staleSince.Store(nil)
		w.synced.Store(true)
		return false, nil
	})
	if err != nil {
		return nil, w.failed(ctx, err)
	}
	return &list, nil
}

func (w *watcher) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if w.resuming {
		if err := w.checkHistory(ctx, options.ResourceVersion); err != nil {
			return nil, w.failed(ctx, err)
		}
	}
	w.resuming = true
	// The watch can break as soon as it is open, so it must not be marked as working later than that.
	opened := make(chan struct{})
	defer close(opened)
	events, err := w.client.Watch(ctx, w.kind, options, func(err error) { <-opened; _ = w.failed(ctx, err) })
	if err != nil {
		return nil, w.failed(ctx, err)
	}
	w.staleSince.Store(nil)
	return events, nil
}

// checkHistory fails if the revision has gone backwards. Even after a watch that ran
// its full time, the next may reach another API server, which has seen a restore.
func (w *watcher) checkHistory(ctx context.Context, seen string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	current, err := w.client.ResourceVersion(ctx, w.kind)
	if err != nil {
		return err
	}
	order, err := resourceversion.CompareResourceVersion(current, seen)
	if order < 0 {
		return fmt.Errorf("the resource version went back from %s to %s", seen, current)
	}
	return err
}

// failed marks the cache as stale. The error that it returns hides the cause, since
// after a refused connection or a 429 the Reflector would watch on without a list.
func (w *watcher) failed(ctx context.Context, cause error) error {
	if ctx.Err() == nil {
		w.log.Error(cause, "Cannot follow a kind; retrying")
	}
	w.staleSince.CompareAndSwap(nil, new(time.Now()))
	return errors.New(cause.Error())
}

// listed carries a trimmed record from list, through the Reflector, to Replace.
type listed struct{ record *store.Record }

func (listed) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (l listed) DeepCopyObject() runtime.Object { return l }

// Replace implements cache.ReflectorStore, as do the methods after it.
func (w *watcher) Replace(items []any, _ string) error {
	records := make([]*store.Record, len(items))
	for i, item := range items {
		records[i] = item.(listed).record
	}
	w.store.Replace(w.kind, records)
	w.synced.Store(true)
	w.log.Info("Listed a kind", "objects", len(records))
	return nil
}

func (w *watcher) Add(item any) error    { w.store.Put(item.(*kube.Watched).Object); return nil }
func (w *watcher) Update(item any) error { return w.Add(item) }
func (w *watcher) Delete(item any) error { w.store.Delete(item.(*kube.Watched).Object.Ref); return nil }
func (*watcher) Resync() error           { return nil }
