// Package live gives rules their view of a running cluster: a cache of small
// records kept by watches, and reads from the API server to confirm it.
package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// Cache implements model.View. A kind whose CRD is not installed is empty; one
// that has never been listed is an error; one that is not cached is read live.
type Cache struct {
	client   *kube.Client
	store    *store.Store
	watchers map[schema.GroupKind]*watcher
}

// NewCache returns a cache of what needs declares. It is empty until Run.
func NewCache(client *kube.Client, needs model.Needs) (*Cache, error) {
	records, err := store.NewTrimmed(needs)
	if err != nil {
		return nil, err
	}
	c := &Cache{client: client, store: records, watchers: map[schema.GroupKind]*watcher{}}
	for _, kind := range records.Kinds() {
		c.watchers[kind] = newWatcher(client, records, kind)
	}
	return c, nil
}

// Run keeps the cache current until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, w := range c.watchers {
		running.Go(func() { w.run(ctx) })
	}
	running.Wait()
}

// Synced returns nil once every kind has been listed or found not to be installed.
func (c *Cache) Synced() error {
	var waiting []error
	for _, kind := range c.store.Kinds() {
		waiting = append(waiting, c.check(kind))
	}
	return errors.Join(waiting...)
}

func (c *Cache) check(kind schema.GroupKind) error {
	if w := c.watchers[kind]; w != nil && !w.synced.Load() {
		return fmt.Errorf("the cache of %s is still being filled", kind.Kind)
	}
	return nil
}

// Store returns the cached records.
func (c *Cache) Store() *store.Store { return c.store }

// Staleness returns how long the cache of a kind has been without a working watch.
func (c *Cache) Staleness(kind schema.GroupKind) time.Duration {
	if since := c.watchers[kind].staleSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// Get implements model.View.
func (c *Cache) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	if c.watchers[ref.Kind] == nil {
		return c.client.Get(ctx, ref)
	}
	if err := c.check(ref.Kind); err != nil {
		return nil, err
	}
	return c.store.Get(ctx, ref)
}

// Find implements model.View.
func (c *Cache) Find(ctx context.Context, query model.Query) ([]*object.Object, error) {
	for _, kind := range query.Index.Kinds {
		if err := c.check(kind); err != nil {
			return nil, err
		}
	}
	return c.store.Find(ctx, query)
}
