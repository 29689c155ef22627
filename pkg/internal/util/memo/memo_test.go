package memo

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var errLoad = errors.New("load failed")

func TestCacheStaysWithinItsLimit(t *testing.T) {
	// There is room for three entries of this size with one-letter keys.
	const size = 1000
	const limit = 3 * (size + 1 + overhead)
	for name, c := range map[string]struct {
		then func(*Cache[int])
		want map[string]int
	}{
		"exactly full":        {func(*Cache[int]) {}, map[string]int{"a": 1, "b": 1, "c": 1}},
		"the oldest goes":     {func(c *Cache[int]) { c.Put("d", 2, size) }, map[string]int{"b": 1, "c": 1, "d": 2}},
		"a read is a use":     {func(c *Cache[int]) { c.Get("a"); c.Put("d", 2, size) }, map[string]int{"a": 1, "c": 1, "d": 2}},
		"several go":          {func(c *Cache[int]) { c.Put("d", 2, size+1) }, map[string]int{"c": 1, "d": 2}},
		"empty is not free":   {func(c *Cache[int]) { c.Put("d", 2, 0) }, map[string]int{"b": 1, "c": 1, "d": 2}},
		"replaced":            {func(c *Cache[int]) { c.Put("c", 2, size) }, map[string]int{"a": 1, "b": 1, "c": 2}},
		"too large":           {func(c *Cache[int]) { c.Put("d", 2, limit) }, map[string]int{"a": 1, "b": 1, "c": 1}},
		"replaced, too large": {func(c *Cache[int]) { c.Put("b", 2, limit) }, map[string]int{"a": 1, "c": 1}},
	} {
		cache := New[int](limit)
		for _, key := range []string{"a", "b", "c"} {
			cache.Put(key, 1, size)
		}
		c.then(cache)
		got := map[string]int{}
		for _, key := range []string{"a", "b", "c", "d"} {
			if value, held := cache.Get(key); held {
				got[key] = value
			}
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: holds %v, want %v", name, got, c.want)
		}
	}
}

func TestLoadRemembersOnlySuccessesThatFit(t *testing.T) {
	for name, c := range map[string]struct {
		size  int
		err   error
		loads int
	}{
		"success":   {1, nil, 1},
		"failure":   {1, errLoad, 2},
		"too large": {1000, nil, 2},
	} {
		cache, loads := New[string](1000), 0
		for range 2 {
			got, err := cache.Load(t.Context(), "key", func() (string, int, error) {
				loads++
				return "value", c.size, c.err
			})
			// The value comes back beside an error too.
			if got != "value" || !errors.Is(err, c.err) {
				t.Errorf("%s: got %q, %v", name, got, err)
			}
		}
		if loads != c.loads {
			t.Errorf("%s: loaded %d times, want %d", name, loads, c.loads)
		}
	}
}

func TestCallersShareALoadButNotItsFailure(t *testing.T) {
	for name, c := range map[string]struct {
		firstErr error
		want     string
		loads    int32
	}{
		"success": {nil, "first", 1},
		"failure": {errLoad, "second", 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cache := New[string](1000)
				var loads atomic.Int32
				slowly := func(value string, err error) func() (string, int, error) {
					return func() (string, int, error) {
						loads.Add(1)
						time.Sleep(time.Second)
						return value, 1, err
					}
				}
				var group sync.WaitGroup
				group.Go(func() {
					if _, err := cache.Load(t.Context(), "key", slowly("first", c.firstErr)); !errors.Is(err, c.firstErr) {
						t.Errorf("the first caller got %v, want %v", err, c.firstErr)
					}
				})
				synctest.Wait()
				got, err := cache.Load(t.Context(), "key", slowly("second", nil))
				group.Wait()
				if got != c.want || err != nil || loads.Load() != c.loads {
					t.Errorf("got %q, %v after %d loads; want %q after %d", got, err, loads.Load(), c.want, c.loads)
				}
			})
		})
	}
}

func TestACallerStopsWaitingWhenItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, release := New[string](1000), make(chan struct{})
		load := func() (string, int, error) {
			<-release
			return "value", 1, nil
		}
		go cache.Load(t.Context(), "key", load) //nolint:errcheck // its value is checked below
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := cache.Load(ctx, "key", load); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
		close(release)
		synctest.Wait()
		if got, _ := cache.Get("key"); got != "value" {
			t.Errorf("the first load left %q", got)
		}
	})
}

func TestAPanicReachesOnlyTheCallerThatLoaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, recovered := New[string](1000), make(chan bool, 1)
		go func() {
			defer func() { recovered <- recover() != nil }()
			_, _ = cache.Load(t.Context(), "key", func() (string, int, error) {
				time.Sleep(time.Second)
				panic("broken")
			})
		}()
		synctest.Wait()
		got, err := cache.Load(t.Context(), "key", func() (string, int, error) { return "value", 1, nil })
		if panicked := <-recovered; got != "value" || err != nil || !panicked {
			t.Errorf("got %q, %v; the first caller panicked: %t", got, err, panicked)
		}
	})
}
