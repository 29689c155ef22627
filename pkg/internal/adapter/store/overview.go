package store

import (
	"context"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

func refFields(ref *pull.Ref) []any {
	return []any{&ref.Repo.ID, &ref.Repo.Owner, &ref.Repo.Name, &ref.Number}
}

// List returns the pull requests that are open or whose work keeps failing, by repository, newest first. Their sweeps and events are left out.
func (s *Store) List(ctx context.Context) ([]Pull, error) {
	db := s.session(ctx)
	return collect(db, func(p *Pull) []any {
		return append(refFields(&p.Ref), &p.Head, &p.Open, asJSON(&p.State), &p.Failures, &p.LastError, timeColumn{&p.WaitingSince, time.Second})
	}, `
		SELECT r.id, r.owner, r.name, p.number, p.head, p.is_open, p.memory, p.failures, p.last_error, p.waiting_since / 1000
		FROM pulls p JOIN repos r ON r.id = p.repo_id
		WHERE p.is_open OR p.failures >= $1 AND p.waiting_since <> 0
		ORDER BY r.owner, r.name, p.number DESC`, FailuresThatCount), db.Err()
}

// pullSweep is a sweep with its pull request's number.
type pullSweep struct {
	number int
	sweep  sweep.Sweep
}

func pullSweepFields(one *pullSweep) []any { return []any{&one.number, asJSON(&one.sweep)} }

// JobTimes sums, by runner label, the passed jobs of a repository's last 200 sweeps that had any.
func (s *Store) JobTimes(ctx context.Context, repoID int64) (map[string]evidence.JobTime, error) {
	db := s.session(ctx)
	sweeps := collect(db, fromJSON[sweep.Sweep], `SELECT sweep FROM sweeps WHERE repo_id = $1 AND timed ORDER BY created_at DESC LIMIT 200`, repoID)
	sums := map[string]evidence.JobTime{}
	for _, one := range sweeps {
		for label, times := range one.JobTimes {
			sums[label] = evidence.JobTime{Jobs: sums[label].Jobs + times.Jobs, Seconds: sums[label].Seconds + times.Seconds}
		}
	}
	return sums, db.Err()
}
