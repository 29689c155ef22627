package store

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	workers = 16
	// A job that may have to cancel a run does not wait behind those that GitHub keeps waiting.
	stopQueue       = "stop"
	backgroundQueue = "chores"
	sideWorkers     = 4
	// A reconcile ends early enough to store its outcome within the job's time.
	reconcileTimeout = 48 * time.Second
	jobTimeout       = 60 * time.Second
)

// FailuresThatCount is how many reconciles must fail in a row before people are told.
const FailuresThatCount = 3

// Outcome is how a reconcile of a pull request ended.
type Outcome struct {
	// Again is how soon to look again without an event. 0 is never.
	Again time.Duration
	// Err counts as a failure, and is kept for people to see.
	Err error
	// Postponed marks a reconcile that is neither done nor failed.
	Postponed bool
}

// Handler makes one reconcile of a pull request. It is never called twice at once
// for the same one.
type Handler func(context.Context, *Pull) Outcome

// reconcileArgs is the one job that a pull request can have.
type reconcileArgs struct {
	RepoID int64 `json:"repo_id"`
	Number int   `json:"number"`
}

func (reconcileArgs) Kind() string { return "look" }

func (s *Store) openQueue() (err error) {
	s.worker, s.background = &worker{store: s}, &backgroundWorker{store: s}
	s.stopping, s.beginStopping = context.WithCancel(context.Background())
	known := river.NewWorkers()
	river.AddWorker(known, s.worker)
	river.AddWorker(known, s.background)
	// An insert wakes its queue. Polls find the delayed jobs, which the side queues seldom have.
	side := river.QueueConfig{MaxWorkers: sideWorkers, FetchPollInterval: 500 * time.Millisecond}
	s.queue, err = river.NewClient(s.driver, &river.Config{
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}, stopQueue: side, backgroundQueue: side},
		Workers:       known,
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

// retrySoon is for jobs that crashed or lost the database. A failed reconcile plans its own retry.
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
func (s *Store) enqueue(ctx context.Context, tx *sql.Tx, args reconcileArgs, queue string, delay time.Duration) error {
	options := &river.InsertOpts{Queue: queue, UniqueOpts: oneAtATime()}
	if delay > 0 {
		options.ScheduledAt = time.Now().Add(delay)
	}
	// A repository with more work than there are workers goes behind the others.
	overflow, err := collect(ctx, tx, whole[int], `SELECT 1 FROM pulls WHERE repo_id = $1 AND waiting_since <> 0 LIMIT 1 OFFSET $2`, args.RepoID, workers)
	if err != nil {
		return err
	}
	options.Priority = river.PriorityDefault
	if len(overflow) > 0 {
		options.Priority++
	}
	result, err := s.queue.InsertTx(ctx, tx, args, options)
	if err != nil || !result.UniqueSkippedAsDuplicate || result.Job.State == rivertype.JobStateRunning {
		return err
	}
	if queue == stopQueue {
		_, err = tx.ExecContext(ctx, `UPDATE river_job SET queue = $2 WHERE id = $1 AND state <> 'running'`, result.Job.ID, queue)
	}
	if err == nil && result.Job.ScheduledAt.After(time.Now()) {
		_, err = s.queue.JobRetryTx(ctx, tx, result.Job.ID)
	}
	return err
}

func oneAtATime() river.UniqueOpts {
	return river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled,
	}}
}

// Start sets the workers going.
func (s *Store) Start(ctx context.Context, handle Handler, doBackground BackgroundHandler) error {
	s.worker.handle, s.background.handle = handle, doBackground
	prepare := s.releaseOwnJobs
	if s.lease != nil {
		prepare = s.holdLease
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	return s.queue.Start(context.WithoutCancel(ctx))
}

// Stop lets the reconciles under way end, and interrupts them when ctx does.
func (s *Store) Stop(ctx context.Context) error {
	s.beginStopping()
	if s.lease != nil {
		defer s.lease.stop()
	}
	if s.queue.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return s.queue.StopAndCancel(ctx)
}
