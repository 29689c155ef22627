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
	// loading has a channel for each key that is being loaded. It is closed when the load ends.
	loading sync.Map
}

type entry[V any] struct {
	value V
	size  int
}

// Roughly what the cache spends on keeping one entry.
const overhead = 200

// New returns a cache of about limit bytes.
func New[V any](limit int) *Cache[V] {
	c := &Cache[V]{limit: limit}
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
// If the key is being loaded already, Load waits for that, or until ctx ends. If the value is still not cached then, it calls its own load.
// x/sync/singleflight would share a failure, whose cause may be the first caller's deadline.
func (c *Cache[V]) Load(ctx context.Context, key string, load func() (value V, size int, err error)) (value V, err error) {
	done := make(chan struct{})
	if earlier, isLoading := c.loading.LoadOrStore(key, done); isLoading {
		select {
		case <-ctx.Done():
			return value, ctx.Err()
		case <-earlier.(chan struct{}): //nolint:errcheck // nothing else is stored
		}
	} else {
		defer close(done)
		defer c.loading.Delete(key)
	}
	if value, held := c.Get(key); held {
		return value, nil
	}
	value, size, err := load()
	if err == nil {
		c.Put(key, value, size)
	}
	return value, err
}
