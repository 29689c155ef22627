package memo

import "sync"

// Map remembers every value, so it is for work that ends soon. The zero value is ready, and safe for concurrent use.
type Map[K comparable, V any] struct{ values sync.Map }

// Get returns the value for a key. Only the first call with that key runs compute.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	once, known := m.values.Load(key)
	if !known {
		once, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)() //nolint:errcheck // nothing else is stored
}
