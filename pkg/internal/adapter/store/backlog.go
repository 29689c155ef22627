package store

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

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

// unfinishedJobs lists those that are running or will run.
func (s *Store) unfinishedJobs(ctx context.Context) ([]*rivertype.JobRow, error) {
	const most = 10_000
	listed, err := s.queue.JobList(ctx, river.NewJobListParams().States(oneAtATime().ByState...).First(most))
	if err != nil {
		return nil, err
	}
	return listed.Jobs, nil
}

// Idle reports whether all work is done but the polls that are not due yet.
func (s *Store) Idle(ctx context.Context) (bool, error) {
	// A background job wakes its pull request before it ends, and a reconcile queues a background job, so both are looked at twice.
	for range 2 {
		if backlog, err := s.Backlog(ctx); err != nil || backlog.Pulls > 0 {
			return false, err
		}
		jobs, err := s.unfinishedJobs(ctx)
		busy := slices.ContainsFunc(jobs, func(job *rivertype.JobRow) bool {
			return job.Queue == backgroundQueue || !job.ScheduledAt.After(time.Now())
		})
		if err != nil || busy {
			return false, err
		}
	}
	return true, nil
}

// PollNow makes every delayed job due, for whoever has moved the server's clock on.
func (s *Store) PollNow(ctx context.Context) error {
	jobs, err := s.unfinishedJobs(ctx)
	for _, job := range jobs {
		if err == nil && job.ScheduledAt.After(time.Now()) {
			_, err = s.queue.JobRetry(ctx, job.ID)
		}
	}
	return err
}
