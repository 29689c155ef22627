package store

import (
	"context"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	db := s.session(ctx)
	db.scan([]any{timeColumn{&stored.EndDeliveredAt, time.Second}, timeColumn{&stored.ListedAt, time.Second}}, `
		SELECT coalesce(max(end_delivered_at), 0), coalesce((SELECT received_at FROM deliveries WHERE id = $3), 0)
		FROM jobs WHERE repo_id = $1 AND run_id = $2`, repoID, run.ID, listingID(repoID, run))
	stored.All = collect(db, fromJSON[ci.Job], selectJobs, repoID, run.ID)
	return stored, db.Err()
}

// SaveJobs stores the jobs that the CI system listed. A list may be stale, so it never undoes an end that a webhook reported.
func (s *Store) SaveJobs(ctx context.Context, repoID int64, run ci.Run, jobs []ci.Job, at time.Time) error {
	return s.inTx(ctx, func(tx *session) {
		// This comes first, and its row lock keeps two listings of a run from deadlocking.
		tx.exec(`INSERT INTO deliveries (id, received_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET received_at = $2`, listingID(repoID, run), at.Unix())
		for _, job := range jobs {
			tx.exec(`
				INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at) VALUES ($1, $2, $3, $4, $5, 0, $6)
				ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET job = $4, done = $5, updated_at = $6
				WHERE jobs.job <> $4 AND ($5 OR jobs.end_delivered_at = 0)`,
				repoID, run.ID, job.ID, asJSON(&job), job.Done, at.Unix())
		}
	})
}

// acceptJob stores a delivered job if its run is a sweep's. Only the end of a job can call for a reconcile.
func (s *Store) acceptJob(tx *session, d Delivery) {
	var endDeliveredAt int64
	if d.Job.Done {
		endDeliveredAt = d.At.Unix()
		s.wakeLostSweeps(tx, d)
	}
	sweeps := collect(tx, fromJSON[sweep.Sweep], `SELECT sweep FROM sweeps WHERE repo_id = $1 AND run_id = $2`, d.Repo.ID, d.RunID)
	if len(sweeps) == 0 {
		return
	}
	// Deliveries come in any order, so none changes a job that has ended.
	tx.exec(`
		INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET
			job = CASE WHEN jobs.done THEN jobs.job ELSE $4 END, done = jobs.done OR $5, end_delivered_at = $6, updated_at = $7
		WHERE jobs.end_delivered_at = 0`,
		d.Repo.ID, d.RunID, d.Job.ID, asJSON(d.Job), d.Job.Done, endDeliveredAt, d.At.Unix())
	if !d.Job.Done {
		return
	}
	ended := first(tx, whole[int], `SELECT count(*) FROM jobs WHERE repo_id = $1 AND run_id = $2 AND end_delivered_at <> 0`, d.Repo.ID, d.RunID)
	if d.Job.Failed() || sweeps[0].Outcome == sweep.Lost || sweeps[0].IsProgress(ended) {
		s.wakeSelected(tx, d)
	}
}

// wakeLostSweeps wakes the sweeps whose runs were never found, once for each run that delivers a job. The job does not say which sweep it is of.
func (s *Store) wakeLostSweeps(tx *session, d Delivery) {
	sweeps := collect(tx, fromJSON[sweep.Sweep],
		`SELECT sweep FROM sweeps WHERE run_id = 0 AND repo_id = $1 AND NOT live AND created_at > $2`, d.Repo.ID, d.At.AddDate(0, 0, -2).Unix())
	sweeps = group.Filter(sweeps, func(one sweep.Sweep) bool { return one.ShouldSearchLostRun(d.At) })
	if len(sweeps) > 0 && noteDelivery(tx, fmt.Sprint("run ", d.RunID)) {
		for _, one := range sweeps {
			s.wakeSelected(tx, Delivery{Repo: d.Repo, CorrelationID: one.CorrelationID, Internal: true})
		}
	}
}

// FailureAnalyses returns the analyses of a run's jobs, by job id.
func (s *Store) FailureAnalyses(ctx context.Context, repoID, runID int64) (map[int64]ci.FailureAnalysis, error) {
	db := s.session(ctx)
	const query = `SELECT job_id, analysis FROM jobs WHERE repo_id = $1 AND run_id = $2 AND analysis <> ''`
	return collectMap(db, idAndJSON[ci.FailureAnalysis], query, repoID, runID), db.Err()
}

// SaveFailureAnalysis stores an analysis. If the analysis has changed, the same transaction wakes the run's pull requests.
func (s *Store) SaveFailureAnalysis(ctx context.Context, repo pull.Repo, runID, jobID int64, found ci.FailureAnalysis) error {
	return s.inTx(ctx, func(tx *session) {
		changed := tx.hasRows(`
			INSERT INTO jobs (repo_id, run_id, job_id, job, done, end_delivered_at, updated_at, analysis) VALUES ($1, $2, $3, '', FALSE, 0, $4, $5)
			ON CONFLICT (repo_id, run_id, job_id) DO UPDATE SET analysis = $5 WHERE jobs.analysis <> $5 RETURNING 1`,
			repo.ID, runID, jobID, time.Now().Unix(), asJSON(&found))
		if changed {
			s.wakeSelected(tx, Delivery{Repo: repo, RunID: runID, Internal: true})
		}
	})
}
