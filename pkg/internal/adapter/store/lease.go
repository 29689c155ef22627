package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const (
	heartbeat = 2 * time.Second
	// A replica that cannot renew its lease for this long interrupts its reconciles.
	leaseTime = 10 * time.Second
	// After this long the others take them over.
	takeOverSeconds = 15
)

// lease is a replica's right to go on with the jobs that it has fetched. River
// alone would leave a killed replica's jobs for over a minute.
type lease struct {
	mu     sync.Mutex
	held   context.Context //nolint:containedctx // it ends when the lease lapses
	expiry *time.Timer
	stop   func()
}

func (l *lease) extend(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expiry != nil && l.expiry.Stop() {
		l.expiry.Reset(time.Until(until))
		return
	}
	held, lapse := context.WithCancel(context.Background())
	l.held, l.expiry = held, time.AfterFunc(time.Until(until), lapse)
}

// onLapse calls interrupt when the lease lapses, unless forget is called first.
func (l *lease) onLapse(interrupt func()) (forget func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return context.AfterFunc(l.held, interrupt)
}

func (s *Store) holdLease(ctx context.Context) error {
	if err := s.renewLease(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(heartbeat):
			}
			if err := errors.Join(s.renewLease(ctx), s.takeOver(ctx)); err != nil && ctx.Err() == nil {
				s.log.WarnContext(ctx, "the heartbeat failed", "error", err)
			}
		}
	})
	s.lease.stop = func() {
		cancel()
		beating.Wait()
	}
	return nil
}

func (s *Store) renewLease(ctx context.Context) error {
	until := time.Now().Add(leaseTime)
	ctx, cancel := context.WithTimeout(ctx, leaseTime/2)
	defer cancel()
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO replicas (id, seen_at) VALUES ($1, extract(epoch FROM now()))
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`, s.queue.ID())
	if err == nil {
		s.lease.extend(until)
	}
	return err
}

const orphaned = `state = 'running' AND attempted_by[cardinality(attempted_by)] NOT IN (SELECT id FROM replicas WHERE seen_at >= extract(epoch FROM now()) - $1::int)`

// takeOver replaces each job of a dead replica by a new one, which that replica
// cannot complete should it come back.
func (s *Store) takeOver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	return s.inTx(ctx, func(tx *sql.Tx) error {
		orphans, err := collect(ctx, tx, func(args *reconcileArgs) []any { return []any{asJSON(args)} }, `
			UPDATE river_job SET state = 'cancelled', finalized_at = now() WHERE kind = 'look' AND `+orphaned+` RETURNING args::text`, takeOverSeconds)
		for _, args := range orphans {
			err = errors.Join(err, s.enqueue(ctx, tx, args, river.QueueDefault, 0))
		}
		if err == nil { // a work may safely be done twice
			_, err = tx.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE `+orphaned, takeOverSeconds)
		}
		return err
	})
}
