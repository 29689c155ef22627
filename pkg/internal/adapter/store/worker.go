package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// A reconcile ends early enough to save its outcome within the job's time.
	saveTimeout      = 12 * time.Second
	reconcileTimeout = queue.JobTimeout - saveTimeout
)

// FailuresThatCount is how many reconciles must fail in a row before the failure is posted.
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

// Handler reconciles a pull request once. Two calls for the same pull request never overlap.
type Handler func(context.Context, *Pull) Outcome

// BackgroundHandler runs a background job. The job runs again after an error, or after the returned wait.
type BackgroundHandler func(context.Context, pull.Repo, queue.BackgroundJob) (wait time.Duration, err error)

// Start starts the workers. Queue.Stop stops them.
func (s *Store) Start(ctx context.Context, handle Handler, handleBackground BackgroundHandler) error {
	reconcile := func(ctx context.Context, attempt queue.Attempt) error { return s.work(ctx, attempt, handle) }
	return s.Queue.Start(ctx, reconcile, func(ctx context.Context, job queue.BackgroundJob) (time.Duration, error) {
		db := s.session(ctx)
		repo := first(db, repoFields, selectRepo+`WHERE id = $1`, job.RepoID)
		if err := db.Err(); err != nil {
			return 0, err
		}
		return handleBackground(ctx, repo, job)
	})
}

// AddBackgroundJobs queues the jobs in one transaction.
func (s *Store) AddBackgroundJobs(ctx context.Context, jobs ...queue.BackgroundJob) error {
	if len(jobs) == 0 {
		return nil
	}
	return s.inTx(ctx, func(tx *session) { s.addBackground(tx, jobs...) })
}

func (s *Store) addBackground(tx *session, jobs ...queue.BackgroundJob) {
	for _, job := range jobs {
		tx.run(func(ctx context.Context) error { return s.Queue.AddBackground(ctx, tx.sqlTx, job) })
	}
}

// enqueue gives a low priority to a repository that has more work than there are workers.
func (s *Store) enqueue(tx *session, job queue.Reconcile, options queue.Options) {
	options.LowPriority = tx.hasRows(`SELECT 1 FROM pulls WHERE repo_id = $1 AND waiting_since <> 0 LIMIT 1 OFFSET $2`, job.RepoID, queue.Workers)
	tx.run(func(ctx context.Context) error { return s.Queue.Add(ctx, tx.sqlTx, job, options) })
}

func (s *Store) work(ctx context.Context, attempt queue.Attempt, handle Handler) error {
	s.batcher.waitOutBurst()
	p, err := s.Load(ctx, attempt.RepoID, attempt.Number)
	if errors.Is(err, ErrUnknownPull) {
		return nil // it was pruned
	}
	if err != nil {
		return err
	}
	p.attempt, p.OnlyStop = attempt, attempt.Urgent
	outcome := s.run(ctx, p, handle)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	return s.inTx(ctx, func(tx *session) { s.finish(tx, p, outcome) })
}

func (s *Store) run(ctx context.Context, p *Pull, handle Handler) (outcome Outcome) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	var interrupt func()
	p.interrupted, interrupt = context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { s.watch(ctx, p, cancel, interrupt) })
	defer func() {
		cancel()
		watching.Wait()
		interrupt()
		if cause := recover(); cause != nil {
			s.log.Error("reconcile panicked", "pull", p.String(), "panic", cause, "stack", string(debug.Stack()))
			outcome = Outcome{Again: time.Minute, Err: fmt.Errorf("internal error: %v", cause)}
		}
	}()
	return handle(ctx, p)
}

// watch checks on a reconcile every second. It calls end if another worker has
// taken the job over, and interrupt if an event has come that may stop a run.
func (s *Store) watch(ctx context.Context, p *Pull, end, interrupt func()) {
	tick := time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		ctx := context.WithoutCancel(ctx) // cancelling a query would close its connection
		if current, err := p.attempt.IsCurrent(ctx); err == nil && !current {
			end()
		}
		if s.session(ctx).hasRows(`SELECT 1 FROM pulls WHERE repo_id = $1 AND number = $2 AND urgent > $3`, p.Repo.ID, p.Number, p.wanted) {
			interrupt()
		}
	}
}

// CheckHeld fails once another worker has taken the pull request over.
func (s *Store) CheckHeld(ctx context.Context, p *Pull) error {
	db := s.session(ctx)
	if !db.hasRows(`SELECT 1 FROM pulls WHERE repo_id = $1 AND number = $2 AND version = $3`, p.Repo.ID, p.Number, p.version) {
		return cmp.Or(db.Err(), errTakenOver)
	}
	if current, err := p.attempt.IsCurrent(ctx); !current {
		return cmp.Or(err, errTakenOver)
	}
	return nil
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

// finish ends the job and queues the next one while it holds the pull request's row lock. So no delivery is lost between the two.
func (s *Store) finish(tx *session, p *Pull, outcome Outcome) {
	failures, lastError := p.Failures, p.LastError
	if outcome.Err != nil {
		failures, lastError = failures+1, outcome.Err.Error()
	} else if !outcome.Postponed {
		failures, lastError = 0, ""
	}
	succeeded := outcome.Err == nil && !outcome.Postponed
	stopsWaiting := succeeded || outcome.Again == 0
	var wanted, urgent int64
	tx.scan([]any{&wanted, &urgent}, `
		UPDATE pulls SET failures = $3, last_error = $4, put_off = $6, waiting_since = CASE WHEN $5 AND wanted = $6 THEN 0 ELSE waiting_since END
		WHERE repo_id = $1 AND number = $2 RETURNING wanted, urgent`,
		p.Repo.ID, p.Number, failures, plain(lastError), stopsWaiting, p.wanted)
	tx.run(func(ctx context.Context) error { return p.attempt.Complete(ctx, tx.sqlTx) })
	switch {
	case wanted != p.wanted:
		s.enqueue(tx, p.attempt.Reconcile, queue.Options{Urgent: urgent > p.wanted})
	case outcome.Again > 0:
		s.enqueue(tx, p.attempt.Reconcile, queue.Options{Delay: outcome.Again})
	}
}

// Backlog is the work that deliveries called for and that is not done yet.
type Backlog struct {
	Pulls  int
	Oldest time.Duration
	// Failing counts the open pull requests whose reconciles keep failing.
	Failing int
}

// Backlog counts the pull requests that wait for a reconcile, or are in one.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	var backlog Backlog
	var since int64
	err := s.db.QueryRowContext(ctx, `
		SELECT count(*), coalesce(min(waiting_since), 0), (SELECT count(*) FROM pulls WHERE is_open AND failures >= $1)
		FROM pulls WHERE waiting_since <> 0`, FailuresThatCount).Scan(&backlog.Pulls, &since, &backlog.Failing)
	if since != 0 {
		backlog.Oldest = time.Since(time.UnixMilli(since))
	}
	return backlog, err
}

// Idle reports whether all work is done, except polls that are not due yet.
func (s *Store) Idle(ctx context.Context) (bool, error) {
	// Check twice: a background job can wake a pull request as it ends, and a reconcile can queue a background job.
	for range 2 {
		if backlog, err := s.Backlog(ctx); err != nil || backlog.Pulls > 0 {
			return false, err
		}
		if idle, err := s.Queue.Idle(ctx); !idle {
			return false, err
		}
	}
	return true, nil
}
