package store

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

var (
	quiet     = slog.New(slog.DiscardHandler)
	someRepo  = pull.Repo{ID: 1, Installation: 1, Owner: "example", Name: "busy"}
	otherRepo = pull.Repo{ID: 2, Installation: 1, Owner: "example", Name: "calm"}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, database string) *Store {
	t.Helper()
	s, err := Open(t.Context(), database, quiet)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func start(t *testing.T, s *Store, handle Handler) {
	t.Helper()
	must(t, s.Start(t.Context(), handle, nil))
	t.Cleanup(func() { must(t, s.Queue.Stop(context.Background())) })
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	database := storetest.Postgres(t)
	var replicas sync.WaitGroup
	keys := make([]string, 5)
	for i := range keys {
		replicas.Go(func() {
			s, err := Open(t.Context(), database, quiet)
			if err == nil {
				keys[i], err = s.LinkKey(t.Context())
				err = errors.Join(err, s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if replicas.Wait(); keys[0] == "" || strings.Repeat(keys[0], len(keys)) != strings.Join(keys, "") {
		t.Errorf("the replicas' keys are %q", keys)
	}
}

func TestANewerDatabaseIsRefusedUntouched(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, err := Open(t.Context(), database, quiet)
		must(t, err)
		// Had the queue's migrations run again, this would be back.
		_, err = s.db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE); DELETE FROM river_migration`)
		must(t, errors.Join(err, s.Close()))
		for range 2 {
			if _, err := Open(t.Context(), database, quiet); err == nil || !strings.Contains(err.Error(), "version 999") {
				t.Errorf("opening it gave %v", err)
			}
		}
	})
}

func TestABadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{"postgres://me:hunter2/@%zz/db", "mysql://me:hunter2@db/db", "host=db password=hunter2"} {
		if _, err := Open(t.Context(), address, quiet); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "postgres://USER") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestPruningKeepsSweepsRecordsAndOpenPullRequests(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, ctx := open(t, database), t.Context()
		for number, isOpen := range map[int]bool{1: true, 2: false} {
			must(t, s.Accept(ctx, Delivery{ID: string(rune('a' + number)), Repo: someRepo, Number: number}))
			p, err := s.Load(ctx, someRepo.ID, number)
			must(t, err)
			p.Open, p.State.Sweep.Sweeps, p.NewReview = isOpen, []sweep.Sweep{{CorrelationID: "t", Progress: sweep.Progress{Outcome: sweep.Passed}}}, &Review{}
			must(t, s.Save(ctx, p, pull.AuditEntry{Action: "waive", Reason: "nul \x00 and '; --"}))
		}
		count := func() string {
			var counts []string
			for _, table := range []string{"deliveries", "pulls", "reviews", "sweeps", "records"} {
				db := s.session(ctx)
				counts = append(counts, first(db, whole[string], "SELECT count(*) FROM "+table))
				must(t, db.Err())
			}
			return strings.Join(counts, " ")
		}
		for _, step := range []struct {
			days int
			want string
		}{{13, "2 2 2 2 2"}, {15, "0 2 2 2 2"}, {91, "0 1 1 2 2"}} {
			must(t, s.Prune(ctx, time.Now().AddDate(0, 0, step.days)))
			if got := count(); got != step.want {
				t.Errorf("after %d days the tables hold %s rows, want %s", step.days, got, step.want)
			}
		}
	})
}

func TestABusyRepositoryDoesNotHoldUpAnother(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s := open(t, database)
		for number := 1; number <= 100; number++ {
			must(t, s.Accept(t.Context(), Delivery{Repo: someRepo, Number: number}))
		}
		must(t, s.Accept(t.Context(), Delivery{Repo: otherRepo, Number: 1}))
		var begun atomic.Int64
		place := make(chan int64, 1)
		start(t, s, func(_ context.Context, p *Pull) Outcome {
			if at := begun.Add(1); p.Repo == otherRepo {
				place <- at
			}
			return Outcome{}
		})
		if at := <-place; at > 3*queue.Workers {
			t.Errorf("the calm repository came %dth", at)
		}
	})
}
