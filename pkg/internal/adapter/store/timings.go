package store

import (
	"context"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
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
