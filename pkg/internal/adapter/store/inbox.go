package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Delivery is a request to look at some of a repository's pull requests: all
// that any of its fields selects.
type Delivery struct {
	// ID is "" for a request that did not come from GitHub.
	ID   string
	Repo pull.Repo

	Number        int
	Head          string // selects the open ones with this head
	RunID         int64
	CorrelationID string
	AllOpen       bool

	// Event is stored for each of them, once for each ID. It may be nil.
	Event *pull.Event
}

// Accept commits a delivery together with the jobs that it calls for.
func (s *Store) Accept(ctx context.Context, d Delivery) error {
	return s.inBatch(ctx, func(tx *sql.Tx) error {
		d := d
		numbers, err := selectPulls(ctx, tx, d)
		if err != nil || len(numbers) == 0 {
			return err
		}
		if err := noteRepo(ctx, tx, d.Repo); err != nil {
			return err
		}
		fresh, err := noteDelivery(ctx, tx, d.ID)
		if err != nil {
			return err
		}
		if !fresh {
			d.Event = nil // a redelivery still wakes work that had given up
		}
		for _, number := range numbers {
			if err := s.wake(ctx, tx, d, number); err != nil {
				return err
			}
		}
		return nil
	})
}

func selectPulls(ctx context.Context, tx *sql.Tx, d Delivery) ([]int, error) {
	if d.Number != 0 {
		return []int{d.Number}, nil
	}
	numbers, err := collect(ctx, tx, whole[int], `
		SELECT number FROM pulls WHERE repo_id = $1 AND is_open AND ($2 OR head = $3 AND head <> '')
		UNION SELECT number FROM sweeps WHERE repo_id = $1 AND (run_id = $4 AND run_id <> 0 OR token = $5)`,
		d.Repo.ID, d.AllOpen, plain(d.Head), d.RunID, d.CorrelationID)
	slices.Sort(numbers) // rows are locked in one order
	return numbers, err
}

func noteRepo(ctx context.Context, tx *sql.Tx, repo pull.Repo) error {
	// Most deliveries change nothing here, and should not queue for the row's lock.
	same, err := collect(ctx, tx, whole[int], `SELECT 1 FROM repos WHERE id = $1 AND installation_id = $2 AND owner = $3 AND name = $4`,
		repo.ID, repo.Installation, repo.Owner, repo.Name)
	if err != nil || len(same) > 0 {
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
	result, err := tx.ExecContext(ctx, `INSERT INTO deliveries (id, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, plain(id), time.Now().Unix())
	if err != nil {
		return false, err
	}
	inserted, err := result.RowsAffected()
	return inserted > 0, err
}

func (s *Store) wake(ctx context.Context, tx *sql.Tx, d Delivery, number int) error {
	head := ""
	if d.Event != nil && d.Event.Kind != pull.Pressed {
		head = plain(d.Event.Head)
	}
	var wanted, waitingSince, failures int64
	now := time.Now()
	err := tx.QueryRowContext(ctx, `
		INSERT INTO pulls (repo_id, number, wanted, delivery, head, waiting_since, updated_at) VALUES ($1, $2, 1, $3, $4, $5, $6)
		ON CONFLICT (repo_id, number) DO UPDATE SET
			wanted = pulls.wanted + 1, delivery = $3, updated_at = $6,
			head = CASE WHEN $4 = '' THEN pulls.head ELSE $4 END,
			waiting_since = CASE WHEN pulls.waiting_since = 0 THEN $5 ELSE pulls.waiting_since END
		RETURNING wanted, waiting_since, failures`, d.Repo.ID, number, plain(d.ID), head, now.UnixMilli(), now.Unix()).Scan(&wanted, &waitingSince, &failures)
	if err != nil {
		return err
	}
	if d.Event != nil {
		if _, err := tx.ExecContext(ctx, `INSERT INTO acts (repo_id, number, seq, act) VALUES ($1, $2, $3, $4)`, d.Repo.ID, number, wanted, asJSON(d.Event)); err != nil {
			return err
		}
	}
	// An earlier delivery's job is still there, and will see the counter. Only a retry can be brought forward.
	if waited := now.UnixMilli() - waitingSince; failures == 0 && waited > 0 && waited < jobTimeout.Milliseconds() {
		return nil
	}
	return s.enqueue(ctx, tx, reconcileArgs{d.Repo.ID, number}, 0)
}
