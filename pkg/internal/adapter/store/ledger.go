package store

import (
	"context"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Ledger reports on the wanted repositories' last days. It reads the sweeps that are live, or that began or had a job change in that time.
func (s *Store) Ledger(ctx context.Context, now time.Time, days int, wanted func(pull.Repo) bool) (ledger.Report, error) {
	db, since := s.session(ctx), now.UTC().AddDate(0, 0, -days)
	runs := collect(db, func(run *ledger.Run) []any { return append(refFields(&run.Ref), asJSON(&run.Sweep)) }, `
		SELECT r.id, r.owner, r.name, s.number, s.sweep FROM sweeps s JOIN repos r ON r.id = s.repo_id
		WHERE s.live OR s.created_at >= $1 OR (s.repo_id, s.run_id) IN (SELECT repo_id, run_id FROM jobs WHERE updated_at >= $1)
		ORDER BY s.created_at, s.number`, since.Unix())
	runs = group.Filter(runs, func(run ledger.Run) bool { return wanted(run.Repo) })
	// SQLite has one connection. A query for each run lets deliveries be stored in between.
	for i, run := range runs {
		runs[i].Jobs = collect(db, fromJSON[*ci.Job], selectJobs, run.Repo.ID, run.Sweep.RunID)
	}
	return ledger.Summarize(runs, since, now), db.Err()
}
