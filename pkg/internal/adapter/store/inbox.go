package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Delivery asks for reconciles. It selects every pull request of Repo that matches any of Number, Head, RunID, CorrelationID and HeadPrefix.
type Delivery struct {
	// ID is "" for a request that did not come from GitHub.
	ID   string
	Repo pull.Repo

	Number        int
	Head          string // matches open pull requests; for a run's event, closed ones too
	RunID         int64
	CorrelationID string
	// HeadPrefix selects like Head, by the start of the head.
	HeadPrefix string

	// Event is stored for each selected pull request, unless this ID was delivered before. It may be nil.
	Event *pull.Event
	// Job is a job of RunID that has started or ended. It may be nil. At is when it was delivered.
	Job *ci.Job
	At  time.Time
	// Push is set for a push to the default branch. It queues a background job, and selects no pull request.
	Push *queue.CheckPolicy
	// MergeGroup is set when GitHub's merge queue asks for checks.
	MergeGroup *queue.AnswerMergeGroup
	// Internal marks a delivery that sweepgate made up. It updates neither the repository's row nor Pull.Delivery.
	Internal bool
}

// Accept commits a delivery together with the jobs that it calls for.
func (s *Store) Accept(ctx context.Context, d Delivery) error {
	return s.inBatch(ctx, func(tx *sql.Tx) error { return s.accept(ctx, tx, d) })
}

// Wake queues a reconcile of a pull request.
func (s *Store) Wake(ctx context.Context, repo pull.Repo, number int) error {
	return s.Accept(ctx, Delivery{Repo: repo, Number: number, Internal: true})
}

func (s *Store) accept(ctx context.Context, tx *sql.Tx, d Delivery) error {
	if d.Push != nil {
		return errors.Join(noteRepo(ctx, tx, d.Repo), s.Queue.AddBackground(ctx, tx, queue.BackgroundJob{RepoID: d.Repo.ID, CheckPolicy: d.Push}))
	}
	if d.MergeGroup != nil {
		return s.acceptMergeGroup(ctx, tx, d)
	}
	if d.Job != nil {
		if needsReconcile, err := s.acceptJob(ctx, tx, d); err != nil || !needsReconcile {
			return err
		}
	}
	numbers, err := selectPulls(ctx, tx, d)
	if err != nil || len(numbers) == 0 {
		return err
	}
	if !d.Internal {
		if err := noteRepo(ctx, tx, d.Repo); err != nil {
			return err
		}
	}
	fresh, err := noteDelivery(ctx, tx, d.ID)
	if err != nil {
		return err
	}
	if !fresh {
		d.Event = nil // a redelivery still wakes a pull request whose retries had ended
	}
	for _, number := range numbers {
		if err := s.wake(ctx, tx, d, number); err != nil {
			return err
		}
	}
	return nil
}

func selectPulls(ctx context.Context, tx *sql.Tx, d Delivery) ([]int, error) {
	if d.Number != 0 {
		return []int{d.Number}, nil
	}
	// A run may start for a pull request that has just been closed.
	closedToo := d.Event != nil && d.Event.Kind == pull.RunNamed
	numbers, err := collect(ctx, tx, whole[int], `
		SELECT number FROM pulls WHERE repo_id = $1 AND (is_open OR $6)
			AND ($2 <> '' AND substr(head, 1, length($2)) = $2 OR head = $3 AND head <> '')
		UNION SELECT number FROM sweeps WHERE repo_id = $1 AND (run_id = $4 AND run_id <> 0 OR token = $5)
		UNION SELECT number FROM merge_orders WHERE repo_id = $1 AND merge_commit = $3 AND merge_commit <> ''`,
		d.Repo.ID, d.HeadPrefix, plain(d.Head), d.RunID, d.CorrelationID, closedToo)
	slices.Sort(numbers) // rows are locked in one order
	return numbers, err
}

func noteRepo(ctx context.Context, tx *sql.Tx, repo pull.Repo) error {
	// Most deliveries change nothing here, and should not queue for the row's lock.
	stored, err := first(ctx, tx, repoFields, selectRepo+`WHERE id = $1`, repo.ID)
	if err != nil || stored == repo {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO repos (id, installation_id, owner, name, first_seen, named_at) VALUES ($1, $2, $3, $4, $5, $5)
		ON CONFLICT (id) DO UPDATE SET installation_id = $2, owner = $3, name = $4, named_at = $5`,
		repo.ID, repo.Installation, repo.Owner, repo.Name, time.Now().Unix())
	return err
}

func noteDelivery(ctx context.Context, tx *sql.Tx, id string) (fresh bool, err error) {
	if id == "" {
		return true, nil
	}
	return hasRows(ctx, tx, `INSERT INTO deliveries (id, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1`, plain(id), time.Now().Unix())
}

func (s *Store) wake(ctx context.Context, tx *sql.Tx, d Delivery, number int) error {
	head := ""
	if d.Event != nil && d.Event.Kind != pull.Pressed {
		head = plain(d.Event.Head)
	}
	var wanted, waitingSince, postponedAt int64
	now := time.Now()
	err := tx.QueryRowContext(ctx, `
		INSERT INTO pulls (repo_id, number, wanted, delivery, head, waiting_since, updated_at) VALUES ($1, $2, 1, $3, $4, $5, $6)
		ON CONFLICT (repo_id, number) DO UPDATE SET
			wanted = pulls.wanted + 1, delivery = CASE WHEN $7 THEN pulls.delivery ELSE $3 END, updated_at = $6,
			head = CASE WHEN $4 = '' THEN pulls.head ELSE $4 END,
			waiting_since = CASE WHEN pulls.waiting_since = 0 THEN $5 ELSE pulls.waiting_since END
		RETURNING wanted, waiting_since, put_off`,
		d.Repo.ID, number, plain(d.ID), head, now.UnixMilli(), now.Unix(), d.Internal).Scan(&wanted, &waitingSince, &postponedAt)
	if err != nil {
		return err
	}
	if d.Event != nil {
		_, err := tx.ExecContext(ctx, `INSERT INTO acts (repo_id, number, seq, act) VALUES ($1, $2, $3, $4)`, d.Repo.ID, number, wanted, asJSON(d.Event))
		if err != nil {
			return err
		}
	}
	job := queue.Reconcile{RepoID: d.Repo.ID, Number: number}
	if d.Event != nil && d.Event.MayStop() {
		live, err := hasRows(ctx, tx, `
			UPDATE pulls SET urgent = wanted WHERE repo_id = $1 AND number = $2
			AND EXISTS (SELECT 1 FROM sweeps WHERE repo_id = $1 AND number = $2 AND live) RETURNING 1`, d.Repo.ID, number)
		if err != nil || live {
			return errors.Join(err, s.enqueue(ctx, tx, job, queue.Options{Urgent: true}))
		}
	}
	// An earlier delivery's job is still queued or running, and will see the raised counter. A postponed job must be made due.
	waited := now.UnixMilli() - waitingSince
	hasFreshJob := wanted > postponedAt+1 && waited > 0 && waited < queue.JobTimeout.Milliseconds()
	if hasFreshJob {
		return nil
	}
	return s.enqueue(ctx, tx, job, queue.Options{})
}

// acceptMergeGroup also wakes the pull request, so that the group is judged by verdicts that are newer than the group.
// An unknown number is not woken, because it may be no pull request at all.
func (s *Store) acceptMergeGroup(ctx context.Context, tx *sql.Tx, d Delivery) error {
	if err := noteRepo(ctx, tx, d.Repo); err != nil {
		return err
	}
	group := *d.MergeGroup
	group.BaseRef = plain(group.BaseRef)
	known, err := hasRows(ctx, tx, `SELECT 1 FROM pulls WHERE repo_id = $1 AND number = $2 AND is_open`, d.Repo.ID, group.Number)
	if err == nil && known {
		err = s.wake(ctx, tx, d, group.Number)
	}
	if err != nil {
		return err
	}
	return s.Queue.AddBackground(ctx, tx, queue.BackgroundJob{RepoID: d.Repo.ID, MergeGroup: &group})
}

// Claim records that a background job is about to make a write. It returns false if the same name was claimed within the duration lasts.
func (s *Store) Claim(ctx context.Context, name string, now time.Time, lasts time.Duration) (granted bool, err error) {
	return hasRows(ctx, s.db, `
		INSERT INTO deliveries (id, received_at) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET received_at = $2 WHERE deliveries.received_at < $3 RETURNING 1`,
		plain(name), now.Unix(), now.Add(-lasts).Unix())
}
