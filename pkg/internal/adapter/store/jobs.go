package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// RunJobs is what is stored of one run's jobs.
type RunJobs struct {
	// Listed is the last list, which was made at ListedAt, during ListedAttempt. That is 0 without a list.
	Listed        []ci.Job
	ListedAt      time.Time
	ListedAttempt int
	// Ended are those whose ends were delivered, the last of them at HeardAt.
	Ended   []ci.Job
	HeardAt time.Time
}

// RunJobs reads them.
func (s *Store) RunJobs(ctx context.Context, repoID, runID int64) (known RunJobs, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT listed_at, attempt, jobs FROM job_lists WHERE repo_id = $1 AND run_id = $2`, repoID, runID).
		Scan(unixColumn{&known.ListedAt}, &known.ListedAttempt, asJSON(&known.Listed))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return known, err
	}
	known.Ended, err = collect(ctx, s.db, func(job *ci.Job) []any { return []any{unixColumn{&known.HeardAt}, asJSON(job)} },
		`SELECT heard_at, job FROM ended_jobs WHERE repo_id = $1 AND run_id = $2 ORDER BY heard_at, job_id`, repoID, runID)
	return known, err
}

// SaveJobList replaces the list of a run's jobs.
func (s *Store) SaveJobList(ctx context.Context, repoID int64, run ci.Run, jobs []ci.Job, at time.Time) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO job_lists (repo_id, run_id, listed_at, attempt, jobs) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (repo_id, run_id) DO UPDATE SET listed_at = $3, attempt = $4, jobs = $5`, repoID, run.ID, at.Unix(), run.Attempt, asJSON(&jobs))
	return err
}

// noteEndedJob stores a delivered job of a sweep's run, and reports whether it is worth a reconcile now.
func noteEndedJob(ctx context.Context, tx *sql.Tx, d Delivery) (needsReconcile bool, err error) {
	sweeps, err := collect(ctx, tx, fromJSON[sweep.Sweep], `SELECT sweep FROM sweeps WHERE repo_id = $1 AND run_id = $2`, d.Repo.ID, d.RunID)
	if err != nil || len(sweeps) == 0 {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO ended_jobs (repo_id, run_id, job_id, heard_at, job) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		d.Repo.ID, d.RunID, d.EndedJob.ID, d.At.Unix(), asJSON(d.EndedJob))
	if err != nil {
		return false, err
	}
	var ended int
	err = tx.QueryRowContext(ctx, `SELECT count(*) FROM ended_jobs WHERE repo_id = $1 AND run_id = $2`, d.Repo.ID, d.RunID).Scan(&ended)
	return d.EndedJob.Failed() || sweeps[0].Outcome == sweep.Lost || sweeps[0].IsProgress(ended), err
}

// lostSweeps returns the correlation ids of the lost sweeps whose run a delivered job may
// be of. The job does not name its sweep, so each unknown run is worth one search.
func lostSweeps(ctx context.Context, tx *sql.Tx, d Delivery) ([]string, error) {
	sweeps, err := collect(ctx, tx, fromJSON[sweep.Sweep],
		`SELECT sweep FROM sweeps WHERE run_id = 0 AND repo_id = $1 AND NOT live AND created_at > $2`, d.Repo.ID, d.At.AddDate(0, 0, -2).Unix())
	var ids []string
	for _, one := range sweeps {
		if one.ShouldSearchLostRun(d.At) {
			ids = append(ids, one.CorrelationID)
		}
	}
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if first, err := noteDelivery(ctx, tx, fmt.Sprint("run ", d.RunID)); err != nil || !first {
		return nil, err
	}
	return ids, nil
}

// FailureAnalyses returns those of a run's jobs, by job id.
func (s *Store) FailureAnalyses(ctx context.Context, repoID, runID int64) (map[int64]ci.FailureAnalysis, error) {
	type row struct {
		jobID int64
		found ci.FailureAnalysis
	}
	rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.jobID, asJSON(&r.found)} },
		`SELECT job_id, postmortem FROM postmortems WHERE repo_id = $1 AND run_id = $2`, repoID, runID)
	byJob := map[int64]ci.FailureAnalysis{}
	for _, r := range rows {
		byJob[r.jobID] = r.found
	}
	return byJob, err
}

// SaveFailureAnalysis stores one and, if it is news, wakes the run's pull requests in the same step.
func (s *Store) SaveFailureAnalysis(ctx context.Context, repo pull.Repo, runID, jobID int64, found ci.FailureAnalysis) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		changed, err := collect(ctx, tx, whole[int], `
			INSERT INTO postmortems (repo_id, run_id, job_id, made_at, postmortem) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET postmortem = $5 WHERE postmortems.postmortem <> $5 RETURNING 1`,
			repo.ID, runID, jobID, time.Now().Unix(), asJSON(&found))
		if err != nil || len(changed) == 0 {
			return err
		}
		return s.accept(ctx, tx, Delivery{Repo: repo, RunID: runID, Internal: true})
	})
}
