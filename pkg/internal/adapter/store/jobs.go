package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// RunJobs is what is stored of one run's jobs.
type RunJobs struct {
	// All holds the jobs of every attempt, oldest first.
	All []ci.Job
	// ListedAt is when the jobs were last listed during the run's present attempt. It is zero if they were not.
	ListedAt time.Time
	// EndDeliveredAt is when a webhook last reported the end of a job.
	EndDeliveredAt time.Time
}

// listingID names the row of the table deliveries that holds the time of an attempt's last listing. The jobs cannot hold it: there may be none.
func listingID(repoID int64, run ci.Run) string {
	return fmt.Sprint("jobs ", repoID, run.ID, run.Attempt)
}

const selectJobs = `SELECT job FROM jobs WHERE repo_id = $1 AND run_id = $2 AND job <> '' ORDER BY job_id`

// RunJobs reads a run's stored jobs.
func (s *Store) RunJobs(ctx context.Context, repoID int64, run ci.Run) (stored RunJobs, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT coalesce(max(end_delivered_at), 0), coalesce((SELECT received_at FROM deliveries WHERE id = $3), 0)
		FROM jobs WHERE repo_id = $1 AND run_id = $2`,
		repoID, run.ID, listingID(repoID, run)).Scan(unixColumn{&stored.EndDeliveredAt}, unixColumn{&stored.ListedAt})
	if err == nil {
		stored.All, err = collect(ctx, s.db, fromJSON[ci.Job], selectJobs, repoID, run.ID)
	}
	return stored, err
}

// SaveJobs stores the jobs that the CI system listed. A list may be stale, so it never undoes an end that a webhook reported.
func (s *Store) SaveJobs(ctx context.Context, repoID int64, run ci.Run, jobs []ci.Job, at time.Time) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		// This comes first, and its row lock keeps two listings of a run from deadlocking.
		_, err := tx.ExecContext(ctx, `INSERT INTO deliveries (id, received_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET received_at = $2`,
			listingID(repoID, run), at.Unix())
		for i := 0; err == nil && i < len(jobs); i++ {
			_, err = tx.ExecContext(ctx, `
				INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at) VALUES ($1, $2, $3, $4, $5, 0, $6)
				ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET job = $4, done = $5, updated_at = $6
				WHERE jobs.job <> $4 AND ($5 OR jobs.end_delivered_at = 0)`,
				repoID, run.ID, jobs[i].ID, asJSON(&jobs[i]), jobs[i].Done, at.Unix())
		}
		return err
	})
}

// acceptJob stores a delivered job if its run is a sweep's. Only the end of a job can call for a reconcile.
func (s *Store) acceptJob(ctx context.Context, tx *sql.Tx, d Delivery) (needsReconcile bool, err error) {
	var endDeliveredAt int64
	if d.Job.Done {
		endDeliveredAt = d.At.Unix()
		if err := s.wakeLostSweeps(ctx, tx, d); err != nil {
			return false, err
		}
	}
	sweeps, err := collect(ctx, tx, fromJSON[sweep.Sweep], `SELECT sweep FROM sweeps WHERE repo_id = $1 AND run_id = $2`, d.Repo.ID, d.RunID)
	if err != nil || len(sweeps) == 0 {
		return false, err
	}
	// Deliveries come in any order, so none changes a job that has ended.
	_, err = tx.ExecContext(ctx, `
		INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET
			job = CASE WHEN jobs.done THEN jobs.job ELSE $4 END, done = jobs.done OR $5, end_delivered_at = $6, updated_at = $7
		WHERE jobs.end_delivered_at = 0`,
		d.Repo.ID, d.RunID, d.Job.ID, asJSON(d.Job), d.Job.Done, endDeliveredAt, d.At.Unix())
	if err != nil || !d.Job.Done {
		return false, err
	}
	var ended int
	err = tx.QueryRowContext(ctx, `SELECT count(*) FROM jobs WHERE repo_id = $1 AND run_id = $2 AND end_delivered_at <> 0`, d.Repo.ID, d.RunID).Scan(&ended)
	return d.Job.Failed() || sweeps[0].Outcome == sweep.Lost || sweeps[0].IsProgress(ended), err
}

// wakeLostSweeps wakes the sweeps whose runs were never found, once for each run that delivers a job. The job does not say which sweep it is of.
func (s *Store) wakeLostSweeps(ctx context.Context, tx *sql.Tx, d Delivery) error {
	sweeps, err := collect(ctx, tx, fromJSON[sweep.Sweep],
		`SELECT sweep FROM sweeps WHERE run_id = 0 AND repo_id = $1 AND NOT live AND created_at > $2`, d.Repo.ID, d.At.AddDate(0, 0, -2).Unix())
	sweeps = slices.DeleteFunc(sweeps, func(one sweep.Sweep) bool { return !one.ShouldSearchLostRun(d.At) })
	if err != nil || len(sweeps) == 0 {
		return err
	}
	if isNew, err := noteDelivery(ctx, tx, fmt.Sprint("run ", d.RunID)); err != nil || !isNew {
		return err
	}
	for _, one := range sweeps {
		err = errors.Join(err, s.accept(ctx, tx, Delivery{Repo: d.Repo, CorrelationID: one.CorrelationID, Internal: true}))
	}
	return err
}

// FailureAnalyses returns the analyses of a run's jobs, by job id.
func (s *Store) FailureAnalyses(ctx context.Context, repoID, runID int64) (map[int64]ci.FailureAnalysis, error) {
	type row struct {
		jobID int64
		found ci.FailureAnalysis
	}
	rows, err := collect(ctx, s.db, func(r *row) []any { return []any{&r.jobID, asJSON(&r.found)} },
		`SELECT job_id, analysis FROM jobs WHERE repo_id = $1 AND run_id = $2 AND analysis <> ''`, repoID, runID)
	byJob := map[int64]ci.FailureAnalysis{}
	for _, r := range rows {
		byJob[r.jobID] = r.found
	}
	return byJob, err
}

// SaveFailureAnalysis stores an analysis. If the analysis has changed, the same transaction wakes the run's pull requests.
func (s *Store) SaveFailureAnalysis(ctx context.Context, repo pull.Repo, runID, jobID int64, found ci.FailureAnalysis) error {
	return s.inTx(ctx, func(tx *sql.Tx) error {
		changed, err := hasRows(ctx, tx, `
			INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at, analysis) VALUES ($1, $2, $3, '', FALSE, 0, $4, $5)
			ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET analysis = $5 WHERE jobs.analysis <> $5 RETURNING 1`,
			repo.ID, runID, jobID, time.Now().Unix(), asJSON(&found))
		if err != nil || !changed {
			return err
		}
		return s.accept(ctx, tx, Delivery{Repo: repo, RunID: runID, Internal: true})
	})
}
