package store

import (
	"context"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
)

// Durations returns the last five timings of each slot of some configs or workloads.
func (s *Store) Durations(ctx context.Context, repoID int64, configs []string) (evidence.Durations, error) {
	db, durations := s.session(ctx), evidence.Durations{}
	for _, config := range configs {
		timings := collect(db, func(t *evidence.Timing) []any { return []any{&t.Config, &t.Slot, &t.Points, &t.Seconds, &t.EndedAt} }, `
			SELECT config, slot, points, seconds, ended_at FROM (
				SELECT *, row_number() OVER (PARTITION BY slot ORDER BY ended_at DESC) AS age FROM timings WHERE repo_id = $1 AND config = $2
			) AS ranked WHERE age <= 5`, repoID, plain(config))
		for _, timing := range timings {
			durations[timing.Slot] = append(durations[timing.Slot], timing)
		}
	}
	return durations, db.Err()
}

// SaveTimings stores those of the timings that are new.
func (s *Store) SaveTimings(ctx context.Context, repoID int64, timings []evidence.Timing) error {
	if len(timings) == 0 {
		return nil
	}
	return s.inTx(ctx, func(tx *session) {
		for _, t := range timings {
			tx.exec(`INSERT INTO timings (repo_id, config, slot, ended_at, points, seconds) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
				repoID, plain(t.Config), t.Slot, t.EndedAt, t.Points, t.Seconds)
		}
	})
}
