package store

import (
	"database/sql"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

func TestListsAndDeliveriesUpdateOneRowForEachJob(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, ctx, now, run := open(t, database), t.Context(), time.Now(), ci.Run{ID: 7, Attempt: 1}
		must(t, s.Accept(ctx, Delivery{Repo: someRepo, Number: 1}))
		p, err := s.Load(ctx, someRepo.ID, 1)
		must(t, err)
		p.State.Sweep.Sweeps = []sweep.Sweep{{Progress: sweep.Progress{RunID: run.ID}}}
		must(t, s.Save(ctx, p))
		// A job's name says who reported it.
		deliver := func(id int64, done bool) {
			must(t, s.Accept(ctx, Delivery{Repo: someRepo, RunID: run.ID, At: now, Job: &ci.Job{ID: id, Name: "delivered", Done: done}}))
		}
		list := func(id int64, done bool) {
			must(t, s.SaveJobs(ctx, someRepo.ID, run, []ci.Job{{ID: id, Name: "listed", Done: done}}, now))
		}
		expect := func(want string) RunJobs {
			t.Helper()
			stored, err := s.RunJobs(ctx, someRepo.ID, run)
			var got []string
			for _, job := range stored.All {
				got = append(got, fmt.Sprint(job.Name, " ", job.Done))
			}
			if err != nil || strings.Join(got, ", ") != want {
				t.Errorf("got %q, want %q: %v", got, want, err)
			}
			return stored
		}
		must(t, s.SaveJobs(ctx, someRepo.ID, run, nil, now))
		if expect("").ListedAt.Unix() != now.Unix() {
			t.Error("an empty listing was forgotten")
		}
		list(1, false)
		deliver(1, false)
		after, err := s.Load(ctx, someRepo.ID, 1)
		must(t, err)
		if !expect("delivered false").EndDeliveredAt.IsZero() || after.wanted != p.wanted {
			t.Error("the start of a job was taken for an end, or woke its pull request")
		}
		deliver(1, true)
		list(1, false)
		deliver(1, false)
		list(2, true)
		deliver(2, false)
		deliver(2, true)
		run.Attempt++
		must(t, s.Prune(ctx, now.AddDate(0, 0, 364)))
		if stored := expect("delivered true, listed true"); stored.EndDeliveredAt.Unix() != now.Unix() || !stored.ListedAt.IsZero() {
			t.Errorf("got %+v", stored)
		}
		must(t, s.Prune(ctx, now.AddDate(0, 0, 366)))
		expect("")
	})
}

func TestFormat4sJobsAnalysesAndCommandsAreMigrated(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		driver, dialect, ctx := "sqlite", goose.DialectSQLite3, t.Context()
		if strings.HasPrefix(database, "postgres") {
			driver, dialect = "pgx", goose.DialectPostgres
		}
		db, err := sql.Open(driver, database)
		must(t, err)
		files, err := fs.Sub(migrationFiles, "migrations")
		must(t, err)
		migrations, err := goose.NewProvider(dialect, db, files)
		must(t, err)
		_, err = migrations.UpTo(ctx, 4)
		must(t, err)
		_, err = db.ExecContext(ctx, `
			INSERT INTO repos VALUES (1, 1, 'example', 'busy', 1, 1);
			INSERT INTO pulls (repo_id, number, wanted, version, updated_at) VALUES (1, 1, 1, 5, 1), (1, 2, 1, 5, 1);
			INSERT INTO merge_orders VALUES (1, 1, 5, 'main', 2, TRUE, ''), (1, 2, 4, 'main', 1, TRUE, '');
			INSERT INTO acts VALUES (1, 1, 1, '{"commands":[{"verb":"unknown","later_verb":"merge","text":"/sweep merge"},{"verb":"unknown"}]}');
			INSERT INTO ended_jobs VALUES (1, 7, 1, 100, '{"id":1,"runner":"h200-00","done":true}');
			INSERT INTO postmortems VALUES (1, 7, 1, 100, '{"line":"first"}'), (1, 7, 2, 100, '{"line":"second"}')`)
		must(t, err)
		must(t, db.Close())

		s := open(t, database)
		stored, err := s.RunJobs(ctx, 1, ci.Run{ID: 7})
		if err != nil || len(stored.All) != 1 || stored.All[0].Runner != "h200-00" || stored.EndDeliveredAt.Unix() != 100 {
			t.Errorf("the jobs are %+v: %v", stored, err)
		}
		if found, err := s.FailureAnalyses(ctx, 1, 7); err != nil || found[1].Line != "first" || found[2].Line != "second" {
			t.Errorf("the analyses are %+v: %v", found, err)
		}
		if p, err := s.Load(ctx, 1, 1); err != nil || !p.Events[0].Gives(pull.Merge) || !p.Events[0].Gives(pull.Unknown) {
			t.Errorf("the pull request is %+v: %v", p, err)
		}
		if queue, err := s.MergeQueue(ctx, someRepo, "main"); err != nil || fmt.Sprint(queue) != "[1]" {
			t.Errorf("the merge queue is %v: %v", queue, err)
		}
	})
}
