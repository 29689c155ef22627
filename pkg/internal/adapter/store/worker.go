package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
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
	w.store.batcher.giveWay()
	p, err := w.store.Load(ctx, job.Args.RepoID, job.Args.Number)
	if errors.Is(err, ErrUnknownPull) {
		return nil // pruned
	}
	if err != nil {
		return err
	}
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
	defer func() {
		if cause := recover(); cause != nil {
			w.store.log.Error("pass panicked", "pull", p.String(), "panic", cause, "stack", string(debug.Stack()))
			outcome = Outcome{Again: time.Minute, Err: fmt.Errorf("internal error: %v", cause)}
		}
	}()
	return w.handle(ctx, p)
}

// finish ends the job and plans the next under the pull request's row lock, so
// that no delivery can fall between the two.
func (w *worker) finish(ctx context.Context, tx *sql.Tx, job *river.Job[reconcileArgs], p *Pull, outcome Outcome) error {
	failures, lastError := p.Failures, p.LastError
	if outcome.Err != nil {
		failures, lastError = failures+1, outcome.Err.Error()
	} else if !outcome.Postponed {
		failures, lastError = 0, ""
	}
	var wanted int64
	err := tx.QueryRowContext(ctx, `
		UPDATE pulls SET failures = $3, last_error = $4, waiting_since = CASE WHEN $5 AND wanted = $6 THEN 0 ELSE waiting_since END
		WHERE repo_id = $1 AND number = $2 RETURNING wanted`,
		p.Repo.ID, p.Number, failures, plain(lastError), outcome.Again == 0 || outcome.Err == nil && !outcome.Postponed, p.wanted).Scan(&wanted)
	if err != nil {
		return err
	}
	if _, err := river.JobCompleteTx[riverdriver.Driver[*sql.Tx]](ctx, tx, job); err != nil {
		return err
	}
	switch {
	case wanted != p.wanted:
		return w.store.enqueue(ctx, tx, job.Args, 0)
	case outcome.Again > 0:
		return w.store.enqueue(ctx, tx, job.Args, outcome.Again)
	}
	return nil
}
