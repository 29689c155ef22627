package store

import (
	"context"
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
	// Target selects the open pull requests into that branch. It is looked for in their snapshots, which hold it in quotes.
	Target string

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
	return s.inBatch(ctx, func(tx *session) { s.accept(tx, d) })
}

// Wake queues a reconcile of a pull request.
func (s *Store) Wake(ctx context.Context, repo pull.Repo, number int) error {
	return s.Accept(ctx, Delivery{Repo: repo, Number: number, Internal: true})
}

func (s *Store) accept(tx *session, d Delivery) {
	switch {
	case d.Push != nil:
		noteRepo(tx, d.Repo)
		s.addBackground(tx, queue.BackgroundJob{RepoID: d.Repo.ID, CheckPolicy: d.Push})
	case d.MergeGroup != nil:
		s.acceptMergeGroup(tx, d)
	case d.Job != nil:
		s.acceptJob(tx, d)
	default:
		s.wakeSelected(tx, d)
	}
}

// wakeSelected queues a reconcile of each pull request that a delivery selects.
func (s *Store) wakeSelected(tx *session, d Delivery) {
	numbers := selectPulls(tx, d)
	if len(numbers) == 0 {
		return
	}
	if !d.Internal {
		noteRepo(tx, d.Repo)
	}
	if d.ID != "" && !noteDelivery(tx, d.ID) {
		d.Event = nil // a redelivery still wakes a pull request whose retries had ended
	}
	for _, number := range numbers {
		s.wake(tx, d, number)
	}
}

func selectPulls(tx *session, d Delivery) []int {
	if d.Number != 0 {
		return []int{d.Number}
	}
	// A run may start for a pull request that has just been closed.
	closedToo := d.Event != nil && d.Event.Kind == pull.RunNamed
	numbers := collect(tx, whole[int], `
		SELECT number FROM pulls WHERE repo_id = $1 AND (is_open OR $6)
			AND ($2 <> '' AND substr(head, 1, length($2)) = $2 OR head = $3 AND head <> '' OR $7 <> '' AND snapshot LIKE '%"' || $7 || '"%')
		UNION SELECT number FROM sweeps WHERE repo_id = $1 AND (run_id = $4 AND run_id <> 0 OR token = $5)
		UNION SELECT number FROM merge_orders WHERE repo_id = $1 AND merge_commit = $3 AND merge_commit <> ''`,
		d.Repo.ID, d.HeadPrefix, plain(d.Head), d.RunID, d.CorrelationID, closedToo, plain(d.Target))
	slices.Sort(numbers) // rows are locked in one order
	return numbers
}

func noteRepo(tx *session, repo pull.Repo) {
	// Most deliveries change nothing here, and should not queue for the row's lock.
	if first(tx, repoFields, selectRepo+`WHERE id = $1`, repo.ID) != repo {
		tx.exec(`
			INSERT INTO repos (id, installation_id, owner, name, first_seen, named_at) VALUES ($1, $2, $3, $4, $5, $5)
			ON CONFLICT (id) DO UPDATE SET installation_id = $2, owner = $3, name = $4, named_at = $5`,
			repo.ID, repo.Installation, repo.Owner, repo.Name, time.Now().Unix())
	}
}

func noteDelivery(tx *session, id string) (isNew bool) {
	return tx.hasRows(`INSERT INTO deliveries (id, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1`, plain(id), time.Now().Unix())
}

func (s *Store) wake(tx *session, d Delivery, number int) {
	head := ""
	if d.Event != nil && d.Event.Kind != pull.Pressed {
		head = plain(d.Event.Head)
	}
	var wanted, waitingSince, postponedAt int64
	now := time.Now()
	tx.scan([]any{&wanted, &waitingSince, &postponedAt}, `
		INSERT INTO pulls (repo_id, number, wanted, delivery, head, waiting_since, updated_at) VALUES ($1, $2, 1, $3, $4, $5, $6)
		ON CONFLICT (repo_id, number) DO UPDATE SET
			wanted = pulls.wanted + 1, delivery = CASE WHEN $7 THEN pulls.delivery ELSE $3 END, updated_at = $6,
			head = CASE WHEN $4 = '' THEN pulls.head ELSE $4 END,
			waiting_since = CASE WHEN pulls.waiting_since = 0 THEN $5 ELSE pulls.waiting_since END
		RETURNING wanted, waiting_since, put_off`,
		d.Repo.ID, number, plain(d.ID), head, now.UnixMilli(), now.Unix(), d.Internal)
	if d.Event != nil {
		tx.exec(`INSERT INTO acts (repo_id, number, seq, act) VALUES ($1, $2, $3, $4)`, d.Repo.ID, number, wanted, asJSON(d.Event))
	}
	urgent := d.Event != nil && d.Event.MayStop() && markUrgent(tx, d.Repo.ID, number)
	// An earlier delivery's job is still queued or running, and will see the raised counter. A postponed job must be made due.
	waited := now.UnixMilli() - waitingSince
	hasFreshJob := wanted > postponedAt+1 && waited > 0 && waited < queue.JobTimeout.Milliseconds()
	if urgent || !hasFreshJob {
		s.enqueue(tx, queue.Reconcile{RepoID: d.Repo.ID, Number: number}, queue.Options{Urgent: urgent})
	}
}

// markUrgent marks a pull request's latest delivery as urgent if there is a live sweep to stop.
func markUrgent(tx *session, repoID int64, number int) (marked bool) {
	return tx.hasRows(`
		UPDATE pulls SET urgent = wanted WHERE repo_id = $1 AND number = $2
		AND EXISTS (SELECT 1 FROM sweeps WHERE repo_id = $1 AND number = $2 AND live) RETURNING 1`, repoID, number)
}

// acceptMergeGroup also wakes the pull request, so that the group is judged by verdicts that are newer than the group.
// An unknown number is not woken, because it may be no pull request at all.
func (s *Store) acceptMergeGroup(tx *session, d Delivery) {
	noteRepo(tx, d.Repo)
	group := *d.MergeGroup
	group.BaseRef = plain(group.BaseRef)
	if tx.hasRows(`SELECT 1 FROM pulls WHERE repo_id = $1 AND number = $2 AND is_open`, d.Repo.ID, group.Number) {
		s.wake(tx, d, group.Number)
	}
	s.addBackground(tx, queue.BackgroundJob{RepoID: d.Repo.ID, MergeGroup: &group})
}

// Claim records that a background job is about to make a write. It returns false if the same name was claimed within the duration lasts.
func (s *Store) Claim(ctx context.Context, name string, now time.Time, lasts time.Duration) (granted bool, err error) {
	db := s.session(ctx)
	granted = db.hasRows(`
		INSERT INTO deliveries (id, received_at) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET received_at = $2 WHERE deliveries.received_at < $3 RETURNING 1`,
		plain(name), now.Unix(), now.Add(-lasts).Unix())
	return granted, db.Err()
}
