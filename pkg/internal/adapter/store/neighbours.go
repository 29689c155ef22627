package store

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// OthersWithHeads returns a repository's other open pull requests whose heads are
// among the given ones. Checks belong to a commit, so such pull requests share them.
func (s *Store) OthersWithHeads(ctx context.Context, ref pull.Ref, heads []string) ([]state.Other, error) {
	db := s.session(ctx)
	others := group.FlatMap(slices.Compact(slices.Sorted(slices.Values(heads))), func(head string) []state.Other {
		return collect(db, func(o *state.Other) []any { return []any{&o.Number, &o.Head, asJSON(&o.Shown)} },
			`SELECT number, head, memory FROM pulls WHERE repo_id = $1 AND head = $2 AND is_open AND number <> $3`, ref.Repo.ID, head, ref.Number)
	})
	return others, db.Err()
}

// SharedRuns returns the ids of a pull request's live runs that another pull request still wants.
func (s *Store) SharedRuns(ctx context.Context, ref pull.Ref) ([]int64, error) {
	db := s.session(ctx)
	sweeps := collect(db, fromJSON[sweep.Sweep], `
		SELECT other.sweep FROM sweeps own JOIN sweeps other ON other.repo_id = own.repo_id AND other.run_id = own.run_id AND other.number <> own.number
		WHERE own.repo_id = $1 AND own.number = $2 AND own.live AND own.run_id <> 0`, ref.Repo.ID, ref.Number)
	var ids []int64
	for _, one := range sweeps {
		if !one.Superseded {
			ids = append(ids, one.RunID)
		}
	}
	return ids, db.Err()
}

// pullSweep is a sweep with its pull request's number.
type pullSweep struct {
	number int
	sweep  sweep.Sweep
}

func pullSweepFields(one *pullSweep) []any { return []any{&one.number, asJSON(&one.sweep)} }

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
