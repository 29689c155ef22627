package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

type worker struct {
	river.WorkerDefaults[reconcileArgs]
	store  *Store
	handle Handler
}

func (w *worker) Work(ctx context.Context, job *river.Job[reconcileArgs]) error {
	w.store.batcher.waitOutBurst()
	p, err := w.store.Load(ctx, job.Args.RepoID, job.Args.Number)
	if errors.Is(err, ErrUnknownPull) {
		return nil // pruned
	}
	if err != nil {
		return err
	}
	p.job, p.OnlyStop = job.JobRow, job.Queue == stopQueue
	outcome := w.run(ctx, p)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), jobTimeout-reconcileTimeout)
	defer cancel()
	return w.store.inTx(ctx, func(tx *sql.Tx) error { return w.finish(ctx, tx, job, p, outcome) })
}

func (w *worker) run(ctx context.Context, p *Pull) (outcome Outcome) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	if lease := w.store.lease; lease != nil {
		defer lease.onLapse(cancel)()
	}
	defer w.watch(ctx, p, cancel)()
	defer func() {
		if cause := recover(); cause != nil {
			w.store.log.Error("reconcile panicked", "pull", p.String(), "panic", cause, "stack", string(debug.Stack()))
			outcome = Outcome{Again: time.Minute, Err: fmt.Errorf("internal error: %v", cause)}
		}
	}()
	return w.handle(ctx, p)
}

// watch looks in on a reconcile that takes long. It ends one that was overtaken, and
// tells one that holds up a cancel.
func (w *worker) watch(ctx context.Context, p *Pull, end func()) (stop func()) {
	var interrupt func()
	p.interrupted, interrupt = context.WithCancel(context.Background())
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		tick := time.Tick(time.Second)
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			// Ending the query with the reconcile would cost a connection.
			var urgent, held bool
			err := w.store.db.QueryRowContext(context.WithoutCancel(ctx), `SELECT urgent > $3, `+heldBy+` FROM pulls WHERE repo_id = $1 AND number = $2`,
				p.Repo.ID, p.Number, p.wanted, p.job.ID, p.job.Attempt).Scan(&urgent, &held)
			if err == nil && !held {
				end()
			} else if err == nil && urgent {
				interrupt()
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
		interrupt()
	}
}

// heldBy tests that the job $4 is still in its attempt $5.
const heldBy = `EXISTS (SELECT 1 FROM river_job WHERE id = $4 AND attempt = $5 AND state = 'running')`

// CheckHeld fails once another worker has taken the pull request over.
func (s *Store) CheckHeld(ctx context.Context, p *Pull) error {
	var held bool
	err := s.db.QueryRowContext(ctx, `SELECT version = $3 AND `+heldBy+` FROM pulls WHERE repo_id = $1 AND number = $2`, p.Repo.ID, p.Number, p.version, p.job.ID, p.job.Attempt).Scan(&held)
	if err == nil && !held {
		return errOvertaken
	}
	return err
}

// Interruptible returns a context that ends when an event comes that may stop a run.
func (p *Pull) Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(p.interrupted, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// Interrupted reports whether such an event has come.
func (p *Pull) Interrupted() bool { return p.interrupted.Err() != nil }

// finish ends the job and plans the next under the pull request's row lock, so
// that no delivery can fall between the two.
func (w *worker) finish(ctx context.Context, tx *sql.Tx, job *river.Job[reconcileArgs], p *Pull, outcome Outcome) error {
	failures, lastError := p.Failures, p.LastError
	if outcome.Err != nil {
		failures, lastError = failures+1, outcome.Err.Error()
	} else if !outcome.Postponed {
		failures, lastError = 0, ""
	}
	succeeded := outcome.Err == nil && !outcome.Postponed
	stopsWaiting := succeeded || outcome.Again == 0
	var wanted, urgent int64
	err := tx.QueryRowContext(ctx, `
		UPDATE pulls SET failures = $3, last_error = $4, put_off = $6, waiting_since = CASE WHEN $5 AND wanted = $6 THEN 0 ELSE waiting_since END
		WHERE repo_id = $1 AND number = $2 RETURNING wanted, urgent`,
		p.Repo.ID, p.Number, failures, plain(lastError), stopsWaiting, p.wanted).Scan(&wanted, &urgent)
	if err != nil {
		return err
	}
	if _, err := river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, job); err != nil {
		return err
	}
	switch {
	case urgent > p.wanted:
		return w.store.enqueue(ctx, tx, job.Args, stopQueue, 0)
	case wanted != p.wanted:
		return w.store.enqueue(ctx, tx, job.Args, river.QueueDefault, 0)
	case outcome.Again > 0:
		return w.store.enqueue(ctx, tx, job.Args, river.QueueDefault, outcome.Again)
	}
	return nil
}
