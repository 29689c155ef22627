package store

import (
	"context"
	"time"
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

// Idle reports whether all work is done but the polls that are not due yet.
func (s *Store) Idle(ctx context.Context) (bool, error) {
	// A background job wakes its pull request before it ends, and a reconcile queues a background job, so both are looked at twice.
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
