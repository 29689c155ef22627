package store

import (
	"context"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// Listed is a pull request that is open, has a live sweep, or whose work keeps failing.
type Listed struct {
	pull.Ref
	Open      bool
	State     state.State // without its sweeps
	Failures  int
	LastError string
}

func refFields(ref *pull.Ref) []any {
	return []any{&ref.Repo.ID, &ref.Repo.Owner, &ref.Repo.Name, &ref.Number}
}

// List returns them by repository, newest first.
func (s *Store) List(ctx context.Context) ([]Listed, error) {
	return collect(ctx, s.db, func(l *Listed) []any {
		return append(refFields(&l.Ref), &l.Open, asJSON(&l.State), &l.Failures, &l.LastError)
	}, `
		SELECT r.id, r.owner, r.name, p.number, p.is_open, p.memory, p.failures, p.last_error FROM pulls p JOIN repos r ON r.id = p.repo_id
		WHERE p.is_open OR p.failures >= $1 AND p.waiting_since <> 0 OR (p.repo_id, p.number) IN (SELECT repo_id, number FROM sweeps WHERE live)
		ORDER BY r.owner, r.name, p.number DESC`, FailuresThatCount)
}

// PullSweep is a sweep with its pull request.
type PullSweep struct {
	pull.Ref
	Sweep sweep.Sweep
}

// JobTimes sums, by runner label, the passed jobs of a repository's last 200 sweeps that had any.
func (s *Store) JobTimes(ctx context.Context, repoID int64) (map[string]evidence.JobTime, error) {
	sweeps, err := collect(ctx, s.db, fromJSON[sweep.Sweep],
		`SELECT sweep FROM sweeps WHERE repo_id = $1 AND timed ORDER BY created_at DESC LIMIT 200`, repoID)
	sums := map[string]evidence.JobTime{}
	for _, one := range sweeps {
		for label, times := range one.JobTimes {
			sums[label] = evidence.JobTime{Jobs: sums[label].Jobs + times.Jobs, Seconds: sums[label].Seconds + times.Seconds}
		}
	}
	return sums, err
}
