package store

import (
	"context"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// FailuresOfOthers returns, by pull request, the failed jobs of the sweeps that a
// repository's other pull requests created since a time. It reads the last 200 that had any.
func (s *Store) FailuresOfOthers(ctx context.Context, ref pull.Ref, since time.Time) (map[int][]evidence.Failure, error) {
	db := s.session(ctx)
	sweeps := collect(db, pullSweepFields, `
		SELECT number, sweep FROM sweeps WHERE repo_id = $1 AND number <> $2 AND created_at >= $3 AND sweep LIKE '%"job_id":%'
		ORDER BY created_at DESC LIMIT 200`, ref.Repo.ID, ref.Number, since.Unix())
	byPull := map[int][]evidence.Failure{}
	for _, one := range sweeps {
		for _, attempt := range one.sweep.Attempts {
			byPull[one.number] = append(byPull[one.number], attempt.Failures...)
		}
	}
	return byPull, db.Err()
}
