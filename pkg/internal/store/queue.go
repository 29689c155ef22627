package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivertype"
)

const (
	workers = 16
	// A pass ends early enough to store its outcome within the job's time.
	passTimeout = 50 * time.Second
	jobTimeout  = 60 * time.Second
)

// Outcome is how a pass over a pull request ended.
type Outcome struct {
	// Again is how soon to look again without an event. 0 is never.
	Again time.Duration
	// Err counts as a failure, and is kept for people to see.
	Err error
	// Postponed marks a pass that is neither done nor failed.
	Postponed bool
}

// Handler makes one pass over a pull request. It is never called twice at once
// for the same one.
type Handler func(context.Context, *Pull) Outcome

// lookArgs is the one job that a pull request can have.
type lookArgs struct {
	RepoID int64 `json:"repo_id"`
	Number int   `json:"number"`
}

func (lookArgs) Kind() string { return "look" }

func (s *Store) openQueue() (err error) {
	s.worker = &worker{store: s}
	known := river.NewWorkers()
	river.AddWorker(known, s.worker)
	s.queue, err = river.NewClient(s.driver, &river.Config{
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}}, Workers: known,
		Hooks:         []rivertype.Hook{river.HookInsertBeginFunc(skipScheduler)},
		FetchCooldown: time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		JobTimeout: jobTimeout, RescueStuckJobsAfter: jobTimeout, MaxAttempts: 1000, RetryPolicy: retrySoon{},
		CompletedJobRetentionPeriod: time.Minute, Logger: s.quietLog(),
	})
	return err
}

// skipScheduler lets a delayed job be fetched as soon as it is due. River's
// scheduler, which would release it, runs only every five seconds and on the leader.
func skipScheduler(_ context.Context, params *rivertype.JobInsertParams) error {
	params.State = rivertype.JobStateAvailable
	return nil
}

// retrySoon is for jobs that crashed or lost the database. A failed pass plans its own retry.
type retrySoon struct{}

func (retrySoon) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(time.Duration(min(job.Attempt, 60)) * time.Second)
}

// quietLog drops River's reports of routine.
func (s *Store) quietLog() *slog.Logger { return slog.New(warningsOnly{s.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// enqueue makes sure that the pull request has a job, due within delay. A job
// that is running will see the counter that the caller raised.
func (s *Store) enqueue(ctx context.Context, tx *sql.Tx, args lookArgs, delay time.Duration) error {
	options := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled,
	}}}
	if delay > 0 {
		options.ScheduledAt = time.Now().Add(delay)
	}
	result, err := s.queue.InsertTx(ctx, tx, args, options)
	if err == nil && result.UniqueSkippedAsDuplicate && result.Job.State != rivertype.JobStateRunning && result.Job.ScheduledAt.After(time.Now()) {
		_, err = s.queue.JobRetryTx(ctx, tx, result.Job.ID)
	}
	return err
}

// Start sets the workers going.
func (s *Store) Start(ctx context.Context, handle Handler) error {
	s.worker.handle = handle
	if s.dialect == goose.DialectSQLite3 {
		// No other process has the file, so whatever is running was left by a crash.
		if _, err := s.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader`); err != nil {
			return err
		}
	}
	return s.queue.Start(context.WithoutCancel(ctx))
}

// Stop lets the passes under way end, and interrupts them when ctx does.
func (s *Store) Stop(ctx context.Context) error {
	if s.queue.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return s.queue.StopAndCancel(ctx)
}

type worker struct {
	river.WorkerDefaults[lookArgs]
	store  *Store
	handle Handler
}

func (w *worker) Work(ctx context.Context, job *river.Job[lookArgs]) error {
	p, err := w.store.Load(ctx, job.Args.RepoID, job.Args.Number)
	if errors.Is(err, ErrUnknownPull) {
		return nil // pruned
	}
	if err != nil {
		return err
	}
	outcome := w.pass(ctx, p)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), jobTimeout-passTimeout)
	defer cancel()
	return w.store.inTx(ctx, func(tx *sql.Tx) error { return w.finish(ctx, tx, job, p, outcome) })
}

func (w *worker) pass(ctx context.Context, p *Pull) (outcome Outcome) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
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
func (w *worker) finish(ctx context.Context, tx *sql.Tx, job *river.Job[lookArgs], p *Pull, outcome Outcome) error {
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
	if _, err := river.JobCompleteTx[*riversqlite.Driver](ctx, tx, job); err != nil {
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

// Backlog is the work that deliveries called for and that is not done yet.
type Backlog struct {
	Pulls  int
	Oldest time.Duration
}

// Backlog counts the pull requests that wait for a pass, or are in one.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	var backlog Backlog
	var since int64
	err := s.db.QueryRowContext(ctx, `SELECT count(*), coalesce(min(waiting_since), 0) FROM pulls WHERE waiting_since <> 0`).Scan(&backlog.Pulls, &since)
	if since != 0 {
		backlog.Oldest = time.Since(time.UnixMilli(since))
	}
	return backlog, err
}
