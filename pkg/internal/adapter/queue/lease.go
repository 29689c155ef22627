package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

const (
	heartbeat = 2 * time.Second
	// A replica that cannot renew its lease for this long interrupts its reconciles.
	leaseTime = 10 * time.Second
	// After this long, the other replicas take its jobs over.
	takeOverSeconds = 15
)

// lease is a replica's right to keep working on its jobs. Without it, River would leave a killed replica's jobs alone for over a minute.
type lease struct {
	mu     sync.Mutex
	held   context.Context //nolint:containedctx // it ends when the lease expires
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
	held, expire := context.WithCancel(context.Background())
	l.held, l.expiry = held, time.AfterFunc(time.Until(until), expire)
}

// onExpiry calls interrupt when the lease expires, unless forget is called first.
func (l *lease) onExpiry(interrupt func()) (forget func() bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return context.AfterFunc(l.held, interrupt)
}

func (q *Queue) holdLease(ctx context.Context) error {
	if err := q.renewLease(ctx); err != nil {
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
			if err := errors.Join(q.renewLease(ctx), q.takeOver(ctx)); err != nil && ctx.Err() == nil {
				q.log.WarnContext(ctx, "the heartbeat failed", "error", err)
			}
		}
	})
	q.lease.stop = func() {
		cancel()
		beating.Wait()
	}
	return nil
}

func (q *Queue) renewLease(ctx context.Context) error {
	until := time.Now().Add(leaseTime)
	ctx, cancel := context.WithTimeout(ctx, leaseTime/2)
	defer cancel()
	_, err := q.db.ExecContext(ctx, `
		INSERT INTO replicas (id, seen_at) VALUES ($1, extract(epoch FROM now()))
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at`, q.client.ID())
	if err == nil {
		q.lease.extend(until)
	}
	return err
}

// orphaned selects the running jobs of replicas that have been silent for $1 seconds.
const orphaned = `state = 'running' AND attempted_by[cardinality(attempted_by)] NOT IN (
	SELECT id FROM replicas WHERE seen_at >= extract(epoch FROM now()) - $1::int)`

// takeOver replaces each reconcile job of a dead replica with a new job. If the replica comes back, it cannot complete the new job.
func (q *Queue) takeOver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it always fails after a commit
	var listed []byte
	var jobs []Reconcile
	err = tx.QueryRowContext(ctx, `
		WITH cancelled AS (UPDATE river_job SET state = 'cancelled', finalized_at = now() WHERE kind = 'look' AND `+orphaned+` RETURNING args)
		SELECT coalesce(json_agg(args), '[]') FROM cancelled`, takeOverSeconds).Scan(&listed)
	err = cmp.Or(err, json.Unmarshal(listed, &jobs))
	for _, job := range jobs {
		err = errors.Join(err, q.Add(ctx, tx, job, Options{}))
	}
	if err != nil {
		return err
	}
	// Background jobs are safe to run twice, so they are only released.
	if _, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE `+orphaned, takeOverSeconds); err != nil {
		return err
	}
	return tx.Commit()
}
