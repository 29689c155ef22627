package store

import (
	"context"
	"maps"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

// RunResults are the rows of one attempt of a run. Attempt is 0 when none were read.
type RunResults struct {
	Pipeline string
	evidence.Reading
}

// RunResults returns the last reading of a run's artifacts.
func (s *Store) RunResults(ctx context.Context, repoID, runID int64) (found RunResults, err error) {
	db := s.session(ctx)
	db.scan([]any{&found.Pipeline, &found.Attempt, &found.Revision, &found.Partial, asJSON(&found.Set)},
		`SELECT pipeline, attempt, revision, is_partial, results FROM run_results WHERE repo_id = $1 AND run_id = $2`, repoID, runID)
	found.Set.Rerun = found.Attempt > 1
	return found, db.Err()
}

// RunKey names a run. Buildkite numbers each pipeline's builds from 1.
type RunKey struct {
	RepoID   int64
	Pipeline string
	RunID    int64
}

// Artifacts returns the contents of a run's artifacts that were read so far, by artifact id.
func (s *Store) Artifacts(ctx context.Context, run RunKey) (map[int64]results.Content, error) {
	db := s.session(ctx)
	const query = `SELECT artifact_id, content FROM artifacts WHERE repo_id = $1 AND run_id = $2 AND pipeline = $3`
	return collectMap(db, idAndJSON[results.Content], query, run.RepoID, run.RunID, run.Pipeline), db.Err()
}

// SaveArtifact stores what one artifact holds.
func (s *Store) SaveArtifact(ctx context.Context, run RunKey, artifactID int64, content results.Content) error {
	db := s.session(ctx)
	db.exec(`INSERT INTO artifacts (repo_id, run_id, pipeline, artifact_id, read_at, content) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		run.RepoID, run.RunID, run.Pipeline, artifactID, time.Now().Unix(), asJSON(&content))
	return db.Err()
}

// SaveRunResults stores a reading, unless a later one is there. It wakes the run's pull requests in the same transaction.
func (s *Store) SaveRunResults(ctx context.Context, repo pull.Repo, runID int64, read RunResults) error {
	return s.inTx(ctx, func(tx *session) {
		tx.exec(`
			INSERT INTO run_results (repo_id, run_id, attempt, revision, read_at, results, pipeline, is_partial) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (repo_id, run_id) DO UPDATE SET attempt = $3, revision = $4, read_at = $5, results = $6, pipeline = $7, is_partial = $8
			WHERE run_results.attempt < $3 OR run_results.attempt = $3 AND (run_results.is_partial OR NOT $8) OR run_results.pipeline <> $7`,
			repo.ID, runID, read.Attempt, read.Revision, time.Now().Unix(), asJSON(&read.Set), read.Pipeline, read.Partial)
		s.wakeSelected(tx, Delivery{Repo: repo, RunID: runID, Internal: true})
	})
}

// ResultsReport returns the verdict that a pull request's status names, or nil.
func (s *Store) ResultsReport(ctx context.Context, p *Pull) (*results.Report, error) {
	db := s.session(ctx)
	const query = `SELECT report FROM result_reports WHERE repo_id = $1 AND number = $2 AND results_key = $3`
	return first(db, fromJSON[*results.Report], query, p.Repo.ID, p.Number, p.State.Status.ResultsKey), db.Err()
}

func saveResultsReport(tx *session, p *Pull) {
	if p.NewResults != nil {
		tx.exec(`
			INSERT INTO result_reports (repo_id, number, results_key, report) VALUES ($1, $2, $3, $4)
			ON CONFLICT (repo_id, number) DO UPDATE SET results_key = $3, report = $4`, p.Repo.ID, p.Number, p.State.Status.ResultsKey, asJSON(p.NewResults))
	}
}

// Baselines returns the baselines of the curves of some configs or workloads.
func (s *Store) Baselines(ctx context.Context, repoID int64, configs []string) (map[matrix.Curve]results.Baseline, error) {
	db, baselines := s.session(ctx), map[matrix.Curve]results.Baseline{}
	for _, config := range configs {
		fields := func(curve *matrix.Curve, baseline *results.Baseline) []any {
			curve.Config = config
			return []any{&curve.Scenario, &curve.ISL, &curve.OSL, asJSON(baseline)}
		}
		maps.Copy(baselines, collectMap(db, fields, `SELECT scenario, isl, osl, baseline FROM baselines WHERE repo_id = $1 AND config = $2`, repoID, plain(config)))
	}
	return baselines, db.Err()
}

// KeepBaselines stores each baseline, unless its curve has one from a later merge.
func (s *Store) KeepBaselines(ctx context.Context, repoID int64, mergedAt time.Time, baselines map[matrix.Curve]results.Baseline) error {
	return s.inTx(ctx, func(tx *session) {
		for curve, baseline := range baselines {
			tx.exec(`
				INSERT INTO baselines (repo_id, config, scenario, isl, osl, merged_at, baseline) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (repo_id, config, scenario, isl, osl) DO UPDATE SET merged_at = $6, baseline = $7 WHERE baselines.merged_at <= $6`,
				repoID, plain(curve.Config), plain(curve.Scenario), curve.ISL, curve.OSL, mergedAt.Unix(), asJSON(&baseline))
		}
	})
}
