// Package queue runs the server's jobs. It is the only code that knows River and River's tables.
package queue

import (
	"context"
	"database/sql"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

const (
	// Workers is how many reconciles run at once, not counting those that only cancel.
	Workers = 16
	// JobTimeout limits a reconcile job.
	JobTimeout = time.Minute

	// Cancels have their own workers, so that they never wait behind slow calls to GitHub.
	stopQueue = "stop"
	// Stored jobs have this name, so it stays.
	backgroundQueue = "chores"
	sideWorkers     = 4
)

// Queue is safe for concurrent use.
type Queue struct {
	db     *sql.DB
	client *river.Client[*sql.Tx]
	log    *slog.Logger
	// lease is nil on SQLite, where there is only one replica.
	lease *lease

	reconcile  func(context.Context, Attempt) error
	background func(context.Context, BackgroundJob) (wait time.Duration, err error)
	// stopping is cancelled when Stop is called.
	stopping      context.Context //nolint:containedctx // it is only a signal
	beginStopping func()
}

// Open creates or migrates River's tables. On PostgreSQL, listener waits for new jobs. On SQLite, it must be nil.
func Open(ctx context.Context, db *sql.DB, listener *pgxpool.Pool, log *slog.Logger) (*Queue, error) {
	q := &Queue{db: db, log: slog.New(warningsOnly{log.Handler()})}
	q.stopping, q.beginStopping = context.WithCancel(context.Background())
	var driver riverdriver.Driver[*sql.Tx] = riversqlite.New(db)
	if listener != nil {
		driver, q.lease = riverdatabasesql.NewWithPgxListener(db, listener), &lease{}
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: q.log})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.workOnReconcile))
	river.AddWorker(workers, &backgroundWorker{queue: q})
	// An insert wakes its queue. Polling only finds delayed jobs, and the side queues have few of those.
	side := river.QueueConfig{MaxWorkers: sideWorkers, FetchPollInterval: 500 * time.Millisecond}
	q.client, err = river.NewClient(driver, &river.Config{
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: Workers}, stopQueue: side, backgroundQueue: side},
		Workers:       workers,
		Hooks:         []rivertype.Hook{river.HookInsertBeginFunc(skipScheduler)},
		FetchCooldown: time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		JobTimeout: JobTimeout, RescueStuckJobsAfter: JobTimeout, MaxAttempts: 1000, RetryPolicy: retrySoon{},
		CompletedJobRetentionPeriod: time.Minute, Logger: q.log,
	})
	return q, err
}

// skipScheduler lets a delayed job start as soon as it is due. River's own
// scheduler runs only every five seconds, and only on the leader.
func skipScheduler(_ context.Context, params *rivertype.JobInsertParams) error {
	params.State = rivertype.JobStateAvailable
	return nil
}

// retrySoon applies to jobs that crashed or lost the database. A reconcile that fails schedules its own retry.
type retrySoon struct{}

func (retrySoon) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(time.Duration(min(job.Attempt, 60)) * time.Second)
}

// warningsOnly drops River's routine log lines.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// oneAtATime makes River skip a new job while an equal job is unfinished.
var oneAtATime = river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled,
}}

// Start starts the workers. reconcile must call Attempt.Complete.
// A background job runs again if its handler returns an error, or a time to wait.
func (q *Queue) Start(
	ctx context.Context, reconcile func(context.Context, Attempt) error, background func(context.Context, BackgroundJob) (time.Duration, error),
) (err error) {
	q.reconcile, q.background = reconcile, background
	if q.lease != nil {
		err = q.holdLease(ctx)
	} else {
		// No other process has the SQLite file, so a running job was left by a crash.
		_, err = q.db.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'; DELETE FROM river_leader`)
	}
	if err != nil {
		return err
	}
	return q.client.Start(context.WithoutCancel(ctx))
}

// Stop waits for the running reconciles, and interrupts them when ctx ends.
func (q *Queue) Stop(ctx context.Context) error {
	q.beginStopping()
	if q.lease != nil {
		defer q.lease.stop()
	}
	if q.client.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return q.client.StopAndCancel(ctx)
}

// Idle reports whether the only unfinished jobs are polls that are not due yet.
func (q *Queue) Idle(ctx context.Context) (bool, error) {
	jobs, err := q.unfinished(ctx)
	isBusy := func(job *rivertype.JobRow) bool {
		const longestRetry = 20 * time.Second // a background job that waits longer is a poll
		wait := time.Until(job.ScheduledAt)
		return wait <= 0 || job.Queue == backgroundQueue && wait < longestRetry
	}
	return err == nil && !slices.ContainsFunc(jobs, isBusy), err
}

// PollNow makes every delayed job due. Tests and the demo call it after they advance the server's clock.
func (q *Queue) PollNow(ctx context.Context) error {
	jobs, err := q.unfinished(ctx)
	for _, job := range jobs {
		if err == nil && job.ScheduledAt.After(time.Now()) {
			_, err = q.client.JobRetry(ctx, job.ID)
		}
	}
	return err
}

func (q *Queue) unfinished(ctx context.Context) ([]*rivertype.JobRow, error) {
	const limit = 10_000
	listed, err := q.client.JobList(ctx, river.NewJobListParams().States(oneAtATime.ByState...).First(limit))
	if err != nil {
		return nil, err
	}
	return listed.Jobs, nil
}
