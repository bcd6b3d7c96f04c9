package live

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	// installPoll is how often a missing CRD is looked for.
	installPoll  = 2 * time.Second
	firstRetry   = 250 * time.Millisecond
	longestRetry = 8 * time.Second
	watchFor     = 5 * time.Minute
	// listTimeout ends a LIST whose connection has died in silence.
	listTimeout = 10 * time.Minute
)

// watcher lists and watches one kind. It stands in for client-go's reflector,
// which holds a whole list in decoded form before anything can trim it.
type watcher struct {
	client *kube.Client
	store  *store.Store
	kind   schema.GroupKind
	// version is where the next watch starts, or "" if a list must come first.
	version   string
	installed bool

	synced     atomic.Bool
	staleSince atomic.Pointer[time.Time]
}

func newWatcher(client *kube.Client, records *store.Store, kind schema.GroupKind) *watcher {
	f := &watcher{client: client, store: records, kind: kind, installed: true}
	f.staleSince.Store(new(time.Now()))
	return f
}

func (f *watcher) run(ctx context.Context) {
	log := logr.FromContextOrDiscard(ctx).WithValues("kind", f.kind.Kind)
	retry := firstRetry
	for {
		began := time.Now()
		err := f.listAndWatch(ctx, log)
		if time.Since(began) > longestRetry {
			retry = firstRetry
		}
		pause := firstRetry
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
		case errors.Is(err, kube.ErrNotInstalled):
			f.uninstalled(log)
			pause = installPoll
		default:
			log.Error(err, "Cannot follow a kind; retrying")
			f.staleSince.CompareAndSwap(nil, new(time.Now()))
			// Any other answer than "not now" may mean that our version is lost, as after a restore of etcd.
			if status := new(apierrors.StatusError); errors.As(err, &status) && !apierrors.IsTooManyRequests(err) {
				f.version = ""
			}
			pause, retry = retry, min(2*retry, longestRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
	}
}

func (f *watcher) listAndWatch(ctx context.Context, log logr.Logger) error {
	if f.version == "" {
		listCtx, cancel := context.WithTimeout(ctx, listTimeout)
		defer cancel()
		var records []*store.Record
		version, err := f.client.List(listCtx, f.kind, kube.Scope{}, func(o *object.Object) error {
			records = append(records, f.store.NewRecord(o))
			return nil
		})
		if err != nil {
			return err
		}
		f.store.Replace(f.kind, records)
		f.version, f.installed = version, true
		f.synced.Store(true)
		log.Info("Listed a kind", "objects", len(records))
	}
	return f.client.Watch(ctx, f.kind, f.version, wait.Jitter(watchFor, 1), f)
}

func (f *watcher) uninstalled(log logr.Logger) {
	if f.installed {
		log.Info("A kind is not installed; it will be picked up when it is")
		f.store.Replace(f.kind, nil)
	}
	f.version, f.installed = "", false
	f.staleSince.Store(nil)
	f.synced.Store(true)
}

// Started implements kube.Watcher.
func (f *watcher) Started() { f.staleSince.Store(nil) }

// Seen implements kube.Watcher.
func (f *watcher) Seen(event watch.EventType, o *object.Object) {
	if event == watch.Deleted {
		f.store.Delete(o.Ref)
	} else if event != watch.Bookmark {
		f.store.Put(o)
	}
	f.version = o.Get("metadata.resourceVersion").Text()
}
