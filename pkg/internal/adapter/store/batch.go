package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// batcher puts the writes that arrive during a commit into one transaction. SQLite has one writer, and each commit waits for the disk.
type batcher struct {
	committing sync.Mutex

	mu      sync.Mutex
	waiting []*batched
	// burstAt is when writes last had to queue up, in Unix milliseconds.
	burstAt atomic.Int64
}

// A batch of this many writes is a burst.
const burstSize = 3

type batched struct {
	write     func(*session)
	committed bool
}

// inBatch is inTx for a write that may be run again after a rollback.
func (s *Store) inBatch(ctx context.Context, write func(*session)) error {
	if s.batcher != nil && s.batcher.commit(ctx, s, &batched{write: write}) {
		return nil
	}
	return s.inTx(ctx, write) // retried alone, to get this write's own error
}

func (b *batcher) commit(ctx context.Context, s *Store, own *batched) bool {
	b.mu.Lock()
	b.waiting = append(b.waiting, own)
	b.mu.Unlock()

	b.committing.Lock()
	defer b.committing.Unlock()
	if own.committed {
		return true
	}
	b.mu.Lock()
	batch := b.waiting
	b.waiting = nil
	b.mu.Unlock()
	if len(batch) >= burstSize {
		defer func() { b.burstAt.Store(time.Now().UnixMilli()) }()
	}
	err := s.inTx(ctx, func(tx *session) {
		for _, one := range batch {
			one.write(tx)
		}
	})
	for _, one := range batch {
		one.committed = err == nil
	}
	return own.committed
}

// waitOutBurst delays a reconcile during a burst of deliveries, because GitHub gives up on a slow answer. One reconcile then serves them all.
func (b *batcher) waitOutBurst() {
	if b == nil {
		return
	}
	const calm, longest = 100 * time.Millisecond, 2 * time.Second
	inBurst := func() bool { return time.Since(time.UnixMilli(b.burstAt.Load())) < calm }
	deadline := time.Now().Add(longest)
	for inBurst() && time.Now().Before(deadline) {
		time.Sleep(calm)
	}
}
