package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// ErrRecount is returned by a Save whose AuthorCount no longer holds.
var ErrRecount = errors.New("another sweep of the author has just started or ended")

// AuthorCount is a result of CountRunning.
type AuthorCount struct {
	Author  string
	Running int
}

// liveSweepsOf returns the live sweeps of an author's other pull requests, oldest first.
func liveSweepsOf(ctx context.Context, q querier, ref pull.Ref, author string) ([]PullSweep, error) {
	sweeps, err := collect(ctx, q, func(one *PullSweep) []any { return []any{&one.Number, asJSON(&one.Sweep)} },
		`SELECT number, sweep FROM sweeps WHERE repo_id = $1 AND number <> $2 AND live ORDER BY created_at, number`, ref.Repo.ID, ref.Number)
	return group.Filter(sweeps, func(one PullSweep) bool { return one.Sweep.Author == author }), err
}

func countRunning(ctx context.Context, q querier, ref pull.Ref, author string) (int, error) {
	sweeps, err := liveSweepsOf(ctx, q, ref, author)
	running := group.Filter(sweeps, func(one PullSweep) bool { return one.Sweep.HoldsGPUs() })
	return len(group.Set(running, func(one PullSweep) int { return one.Number })), err
}

// CountRunning counts an author's other pull requests that have a sweep running.
func (s *Store) CountRunning(ctx context.Context, ref pull.Ref, author string) (int, error) {
	return countRunning(ctx, s.db, ref, author)
}

// checkAuthorCount locks the repository's row, so that two pull requests cannot both take an author's last place.
func checkAuthorCount(ctx context.Context, tx *sql.Tx, p *Pull) error {
	if p.AuthorCount == nil {
		return nil
	}
	if _, err := tx.ExecContext(ctx, `UPDATE repos SET named_at = named_at WHERE id = $1`, p.Repo.ID); err != nil {
		return err
	}
	if count, err := countRunning(ctx, tx, p.Ref, p.AuthorCount.Author); err != nil || count != p.AuthorCount.Running {
		return cmp.Or(err, ErrRecount)
	}
	return nil
}

// WakeWaiting wakes the author's other pull request that has waited longest for the author's sweeps to end.
func (s *Store) WakeWaiting(ctx context.Context, ref pull.Ref, author string) error {
	sweeps, err := liveSweepsOf(ctx, s.db, ref, author)
	if at := slices.IndexFunc(sweeps, func(one PullSweep) bool { return one.Sweep.WaitsForAuthor() }); at >= 0 {
		return s.Wake(ctx, ref.Repo, sweeps[at].Number)
	}
	return err
}
