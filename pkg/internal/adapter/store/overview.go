package store

import (
	"context"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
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
