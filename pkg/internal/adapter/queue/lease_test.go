package queue

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openWithJob returns a queue on PostgreSQL that holds one reconcile and has not started.
func openWithJob(t *testing.T, job Reconcile) *Queue {
	t.Helper()
	address := storetest.Postgres(t)
	storetest.Exec(t, address, `CREATE TABLE replicas (id TEXT PRIMARY KEY, seen_at BIGINT NOT NULL)`)
	listener, err := pgxpool.New(context.Background(), address)
	must(t, err)
	db := stdlib.OpenDB(*listener.Config().ConnConfig)
	q, err := Open(t.Context(), db, listener, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() {
		must(t, errors.Join(q.Stop(context.Background()), db.Close()))
		listener.Close()
	})
	tx, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	must(t, errors.Join(q.Add(t.Context(), tx, job, Options{}), tx.Commit()))
	return q
}

func TestAReconcileStopsWhenItsReplicaLosesTheLease(t *testing.T) {
	q, ended := openWithJob(t, Reconcile{1, 1}), make(chan error, 1)
	must(t, q.Start(t.Context(), func(ctx context.Context, _ Attempt) error {
		q.lease.extend(time.Now())
		<-ctx.Done()
		ended <- ctx.Err()
		return nil
	}, nil))
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the reconcile ended with %v", err)
	}
}

func TestADeadReplicasReconcileBecomesANewJob(t *testing.T) {
	job := Reconcile{RepoID: 1 << 40, Number: 7}
	q, started := openWithJob(t, job), make(chan Attempt, 1)
	var oldID int64
	must(t, q.db.QueryRowContext(t.Context(), `UPDATE river_job SET state = 'running', attempted_by = '{dead}' RETURNING id`).Scan(&oldID))
	must(t, errors.Join(q.renewLease(t.Context()), q.takeOver(t.Context()), q.takeOver(t.Context())))
	must(t, q.Start(t.Context(), func(_ context.Context, attempt Attempt) error {
		started <- attempt
		return nil
	}, nil))
	if got := <-started; got.Reconcile != job || got.job.ID == oldID {
		t.Errorf("job %d started for %+v; the dead replica had job %d", got.job.ID, got.Reconcile, oldID)
	}
}
