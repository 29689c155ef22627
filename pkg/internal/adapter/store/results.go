package store

import (
	"context"
	"database/sql"
	"errors"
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
	err = s.db.QueryRowContext(ctx, `SELECT pipeline, attempt, revision, is_partial, results FROM run_results WHERE repo_id = $1 AND run_id = $2`, repoID, runID).
		Scan(&found.Pipeline, &found.Attempt, &found.Revision, &found.Partial, asJSON(&found.Set))
	if errors.Is(err, sql.ErrNoRows) {
		return RunResults{}, nil
	}
	found.Set.Rerun = found.Attempt > 1
	return found, err
}

// RunKey names a run. Buildkite numbers each pipeline's builds from 1.
type RunKey struct {
	RepoID   int64
	Pipeline string
	RunID    int64
}

// Artifacts returns the contents of a run's artifacts that were read so far, by artifact id.
func (s *Store) Artifacts(ctx context.Context, run RunKey) (map[int64]results.Content, error) {
	type row struct {
		id      int64
		content results.Content
	}
	rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.id, asJSON(&r.content)} },
		`SELECT artifact_id, content FROM artifacts WHERE repo_id = $1 AND run_id = $2 AND pipeline = $3`, run.RepoID, run.RunID, run.Pipeline)
	contents := map[int64]results.Content{}
	for _, r := range rows {
		contents[r.id] = r.content
	}
	return contents, err
}

// SaveArtifact stores what one artifact holds.
func (s *Store) SaveArtifact(ctx context.Context, run RunKey, artifactID int64, content results.Content) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO artifacts (repo_id, run_id, pipeline, artifact_id, read_at, content) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		run.RepoID, run.RunID, run.Pipeline, artifactID, time.Now().Unix(), asJSON(&content))
	return err
}

// SaveRunResults stores a reading, unless a later one is there. It wakes the run's pull requests in the same transaction.
func (s *Store) SaveRunResults(ctx context.Context, repo pull.Repo, runID int64, read RunResults) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO run_results (repo_id, run_id, attempt, revision, read_at, results, pipeline, is_partial) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (repo_id, run_id) DO UPDATE SET attempt = $3, revision = $4, read_at = $5, results = $6, pipeline = $7, is_partial = $8
			WHERE run_results.attempt < $3 OR run_results.attempt = $3 AND (run_results.is_partial OR NOT $8) OR run_results.pipeline <> $7`,
			repo.ID, runID, read.Attempt, read.Revision, time.Now().Unix(), asJSON(&read.Set), read.Pipeline, read.Partial)
		if err != nil {
			return err
		}
		return s.accept(ctx, tx, Delivery{Repo: repo, RunID: runID, Internal: true})
	})
}

// ResultsReport returns the verdict that a pull request's status names, or nil.
func (s *Store) ResultsReport(ctx context.Context, p *Pull) (*results.Report, error) {
	reports, err := collect(ctx, s.db, func(r *results.Report) []any { return []any{asJSON(r)} },
		`SELECT report FROM result_reports WHERE repo_id = $1 AND number = $2 AND results_key = $3`, p.Repo.ID, p.Number, p.State.Status.ResultsKey)
	if len(reports) == 0 {
		return nil, err
	}
	return &reports[0], err
}

func saveResultsReport(ctx context.Context, tx *sql.Tx, p *Pull) error {
	if p.NewResults == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO result_reports (repo_id, number, results_key, report) VALUES ($1, $2, $3, $4)
		ON CONFLICT (repo_id, number) DO UPDATE SET results_key = $3, report = $4`, p.Repo.ID, p.Number, p.State.Status.ResultsKey, asJSON(p.NewResults))
	return err
}

// Baselines returns the baselines of the curves of some configs or workloads.
func (s *Store) Baselines(ctx context.Context, repoID int64, configs []string) (map[matrix.Curve]results.Baseline, error) {
	type row struct {
		curve    matrix.Curve
		baseline results.Baseline
	}
	baselines := map[matrix.Curve]results.Baseline{}
	for _, config := range configs {
		rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.curve.Scenario, &r.curve.ISL, &r.curve.OSL, asJSON(&r.baseline)} },
			`SELECT scenario, isl, osl, baseline FROM baselines WHERE repo_id = $1 AND config = $2`, repoID, plain(config))
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			r.curve.Config = config
			baselines[r.curve] = r.baseline
		}
	}
	return baselines, nil
}

// KeepBaselines stores each baseline, unless its curve has one from a later merge.
func (s *Store) KeepBaselines(ctx context.Context, repoID int64, mergedAt time.Time, baselines map[matrix.Curve]results.Baseline) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		for curve, baseline := range baselines {
			_, err := tx.ExecContext(ctx, `
				INSERT INTO baselines (repo_id, config, scenario, isl, osl, merged_at, baseline) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (repo_id, config, scenario, isl, osl) DO UPDATE SET merged_at = $6, baseline = $7 WHERE baselines.merged_at <= $6`,
				repoID, plain(curve.Config), plain(curve.Scenario), curve.ISL, curve.OSL, mergedAt.Unix(), asJSON(&baseline))
			if err != nil {
				return err
			}
		}
		return nil
	})
}
