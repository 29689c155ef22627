// Package memo remembers the results of costly work, within a memory bound.
package memo

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

// Cache holds values up to a total size, and drops the least recently used.
type Cache[V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, entry[V]]
	used    int
	limit   int
	loading singleflight.Group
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
	if size += len(key) + overhead; size > c.limit {
		return
	}
	c.entries.Add(key, entry[V]{value, size})
	for c.used += size; c.used > c.limit; {
		c.entries.RemoveOldest()
	}
}

// Load returns the value under key, calling load if it is not held. Callers that
// ask at the same time share one call, unless it fails: the cause may be its
// caller's own, such as a deadline. Errors are not remembered.
func (c *Cache[V]) Load(key string, load func() (value V, size int, err error)) (V, error) {
	tried := false
	try := func() (V, error) {
		if value, ok := c.Get(key); ok {
			return value, nil
		}
		tried = true
		value, size, err := load()
		if err == nil {
			c.Put(key, value, size)
		}
		return value, err
	}
	shared, err, _ := c.loading.Do(key, func() (any, error) { return try() })
	if err != nil && !tried {
		return try()
	}
	value, _ := shared.(V)
	return value, err
}
