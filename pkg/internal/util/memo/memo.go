// Package memo remembers the results of costly work, within a memory bound.
package memo

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache holds values up to a total size, and drops the least recently used.
type Cache[V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, entry[V]]
	used    int
	limit   int
	loading map[string]*flight[V]
}

// flight is a load under way. Its other fields are set once done is closed.
type flight[V any] struct {
	done   chan struct{}
	value  V
	loaded bool
}

type entry[V any] struct {
	value V
	size  int
}

// Roughly what the cache spends on keeping one entry.
const overhead = 200

// New returns a cache of about limit bytes.
func New[V any](limit int) *Cache[V] {
	c := &Cache[V]{limit: limit, loading: map[string]*flight[V]{}}
	// NewLRU fails only for a count below one.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, e entry[V]) { c.used -= e.size })
	return c
}

// Get returns the value under key, if it is still held.
func (c *Cache[V]) Get(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries.Get(key)
	return e.value, ok
}

// Put holds a value that takes size bytes.
func (c *Cache[V]) Put(key string, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	size += len(key) + overhead
	if size > c.limit {
		return
	}
	c.entries.Add(key, entry[V]{value, size})
	c.used += size
	for c.used > c.limit {
		c.entries.RemoveOldest()
	}
}

// Load returns the value under key, and calls load if it is not cached. Errors are not cached.
//
// Concurrent callers share one call, and stop waiting for it when ctx ends. If that call fails or panics,
// each of them calls its own load, as the cause may be the first caller's deadline. x/sync/singleflight would share the failure.
func (c *Cache[V]) Load(ctx context.Context, key string, load func() (value V, size int, err error)) (value V, err error) {
	shared, first := c.join(key)
	if first {
		defer c.finish(key, shared)
		value, err = c.getOrLoad(key, load)
		shared.value, shared.loaded = value, err == nil
		return value, err
	}
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case <-shared.done:
	}
	if shared.loaded {
		return shared.value, nil
	}
	return c.getOrLoad(key, load)
}

func (c *Cache[V]) getOrLoad(key string, load func() (V, int, error)) (V, error) {
	if value, held := c.Get(key); held {
		return value, nil
	}
	value, size, err := load()
	if err == nil {
		c.Put(key, value, size)
	}
	return value, err
}

// join returns the flight for key. The first to ask must load, and then finish it.
func (c *Cache[V]) join(key string) (shared *flight[V], first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if running := c.loading[key]; running != nil {
		return running, false
	}
	shared = &flight[V]{done: make(chan struct{})}
	c.loading[key] = shared
	return shared, true
}

func (c *Cache[V]) finish(key string, shared *flight[V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.loading, key)
	close(shared.done)
}
