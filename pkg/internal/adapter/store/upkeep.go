package store

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
)

const (
	// Twice the longest time in which GitHub can resend a delivery.
	keepDeliveries = 14 * 24 * time.Hour
	// A run can be rerun for 30 days.
	keepArtifacts = 35 * 24 * time.Hour
	keepJobs      = 365 * 24 * time.Hour
	keepClosed    = 90 * 24 * time.Hour
)

const ofClosedPulls = ` WHERE (repo_id, number) IN (SELECT repo_id, number FROM pulls WHERE NOT is_open AND updated_at < $1)`

// Prune forgets old deliveries and closed pull requests. Their sweeps and audit entries stay.
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	before := func(age time.Duration) int64 { return now.Add(-age).Unix() }
	return s.inTx(ctx, func(tx *session) {
		tx.exec(`DELETE FROM deliveries WHERE received_at < $1`, before(keepDeliveries))
		tx.exec(`DELETE FROM jobs WHERE updated_at < $1`, before(keepJobs))
		tx.exec(`DELETE FROM timings WHERE ended_at < $1`, before(keepJobs))
		tx.exec(`DELETE FROM replicas WHERE seen_at < $1`, before(keepDeliveries))
		tx.exec(`DELETE FROM acts`+ofClosedPulls, before(keepClosed))
		tx.exec(`DELETE FROM reviews`+ofClosedPulls, before(keepClosed))
		tx.exec(`DELETE FROM result_reports`+ofClosedPulls, before(keepClosed))
		tx.exec(`DELETE FROM run_results WHERE read_at < $1 AND (repo_id, run_id) NOT IN (
			SELECT s.repo_id, s.run_id FROM sweeps s JOIN pulls p USING (repo_id, number) WHERE p.is_open)`, before(keepClosed))
		tx.exec(`DELETE FROM artifacts WHERE read_at < $1 AND (repo_id, run_id) NOT IN (SELECT repo_id, run_id FROM run_results)`, before(keepArtifacts))
		tx.exec(`DELETE FROM merge_orders`+ofClosedPulls, before(keepClosed))
		tx.exec(`DELETE FROM pulls WHERE NOT is_open AND updated_at < $1`, before(keepClosed))
	})
}

// CloseOutside marks the failing or idle pull requests of uninstalled repositories as closed, so that they are no longer retried and get pruned.
func (s *Store) CloseOutside(ctx context.Context, installed []int64) error {
	db := s.session(ctx)
	for _, id := range collect(db, whole[int64], `SELECT DISTINCT repo_id FROM pulls WHERE is_open`) {
		if !slices.Contains(installed, id) {
			db.exec(`UPDATE pulls SET is_open = FALSE WHERE repo_id = $1 AND (failures >= $2 OR updated_at < $3)`,
				id, FailuresThatCount, time.Now().AddDate(0, 0, -1).Unix())
		}
	}
	return db.Err()
}

// kept returns the value stored under a name. If there is none, it stores and returns initial.
func (s *Store) kept(ctx context.Context, name, initial string) (value string, err error) {
	db := s.session(ctx)
	const query = `INSERT INTO kept (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = kept.value RETURNING value`
	return first(db, whole[string], query, name, initial), db.Err()
}

// LinkKey returns the secret that links to pages are signed with, which all replicas share.
func (s *Store) LinkKey(ctx context.Context) (string, error) {
	return s.kept(ctx, "link-key", rand.Text()+rand.Text())
}

// Mark names a point in time that the replicas share.
type Mark string

// The marks.
const (
	// CaughtUp is when the last round of catching up began.
	CaughtUp Mark = "caught-up"
	// Delivered is a time before which every delivery has arrived, or is given up.
	Delivered Mark = "delivered"
)

// Mark reads a mark. If there is none, it stores and returns initial.
func (s *Store) Mark(ctx context.Context, mark Mark, initial time.Time) (time.Time, error) {
	text, err := s.kept(ctx, string(mark), initial.Format(time.RFC3339Nano))
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339Nano, text)
}

// SetMark moves a mark that has been read.
func (s *Store) SetMark(ctx context.Context, mark Mark, at time.Time) error {
	_, err := s.db.ExecContext(ctx, `UPDATE kept SET value = $2 WHERE name = $1`, string(mark), at.Format(time.RFC3339Nano))
	return err
}

// Survey is what is stored of one repository's open pull requests.
type Survey struct {
	KnownSince time.Time
	Pulls      map[int]LastSeen // by number
}

// LastSeen is how a pull request stood at its last reconcile.
type LastSeen struct {
	// Snapshot is "" if that failed.
	Snapshot string
	state.Freshness
}

// Survey stores the repository if it is new, and reads how its open pull requests were last seen.
func (s *Store) Survey(ctx context.Context, repo pull.Repo) (survey Survey, err error) {
	err = s.inTx(ctx, func(tx *session) {
		noteRepo(tx, repo)
		survey.Pulls = collectMap(tx, func(number *int, last *LastSeen) []any { return []any{number, &last.Snapshot, asJSON(&last.Freshness)} },
			`SELECT number, CASE WHEN failures = 0 THEN snapshot ELSE '' END, memory FROM pulls WHERE repo_id = $1 AND is_open`, repo.ID)
		tx.scan([]any{timeColumn{&survey.KnownSince, time.Second}}, `SELECT first_seen FROM repos WHERE id = $1`, repo.ID)
	})
	return survey, err
}
