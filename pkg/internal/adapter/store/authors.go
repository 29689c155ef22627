package store

import (
	"context"
	"errors"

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
func liveSweepsOf(db *session, ref pull.Ref, author string) []pullSweep {
	sweeps := collect(db, pullSweepFields,
		`SELECT number, sweep FROM sweeps WHERE repo_id = $1 AND number <> $2 AND live ORDER BY created_at, number`, ref.Repo.ID, ref.Number)
	return group.Filter(sweeps, func(one pullSweep) bool { return one.sweep.Author == author })
}

func countRunning(db *session, ref pull.Ref, author string) int {
	running := group.Filter(liveSweepsOf(db, ref, author), func(one pullSweep) bool { return one.sweep.HoldsGPUs() })
	return len(group.Set(running, func(one pullSweep) int { return one.number }))
}

// CountRunning counts an author's other pull requests that have a sweep running.
func (s *Store) CountRunning(ctx context.Context, ref pull.Ref, author string) (int, error) {
	db := s.session(ctx)
	return countRunning(db, ref, author), db.Err()
}

// checkAuthorCount locks the repository's row, so that two pull requests cannot both take an author's last place.
func checkAuthorCount(tx *session, p *Pull) {
	if p.AuthorCount == nil {
		return
	}
	tx.exec(`UPDATE repos SET named_at = named_at WHERE id = $1`, p.Repo.ID)
	if countRunning(tx, p.Ref, p.AuthorCount.Author) != p.AuthorCount.Running {
		tx.check(ErrRecount)
	}
}

// WakeWaiting wakes the author's other pull request that has waited longest for the author's sweeps to end.
func (s *Store) WakeWaiting(ctx context.Context, ref pull.Ref, author string) error {
	db := s.session(ctx)
	for _, one := range liveSweepsOf(db, ref, author) {
		if one.sweep.WaitsForAuthor() {
			return s.Wake(ctx, ref.Repo, one.number)
		}
	}
	return db.Err()
}
