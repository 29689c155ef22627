package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// saveRun stores a pull request with one planned run, whose jobs each took one GPU-hour.
func saveRun(t testing.TB, s *Store, number, jobs int, outcome sweep.Outcome, createdAt, endedAt time.Time) {
	t.Helper()
	one := sweep.Sweep{CorrelationID: fmt.Sprint(number), Progress: sweep.Progress{RunID: int64(number), Outcome: outcome}}
	one.CreatedAt, one.SentPlan = createdAt, true
	var listed []ci.Job
	for i := range jobs {
		id := fmt.Sprintf("%012x", i)
		listed = append(listed, ci.Job{
			ID: int64(i), PlanID: id, Name: "single-node / " + id + " heron-fp8-h200-vllm 1024/1024 tp4 c8", URL: "https://github.example/o/r/actions/runs/1/job/" + id,
			Runner: "h200-00", Labels: []string{"h200"}, Attempt: 1, Done: true, Conclusion: ci.Succeeded, StartedAt: endedAt.Add(-time.Hour), EndedAt: endedAt,
		})
		one.Jobs = append(one.Jobs, evidence.Job{ID: id, Points: []plan.ID{plan.ID(id + id + id)}, Runner: "h200", GPUs: 1})
	}
	one.Jobs = evidence.WithStatus(one.Jobs, listed)
	must(t, s.Accept(t.Context(), Delivery{Repo: someRepo, Number: number}))
	p, err := s.Load(t.Context(), someRepo.ID, number)
	must(t, err)
	p.State.Sweep.Sweeps = []sweep.Sweep{one}
	must(t, s.Save(t.Context(), p))
	must(t, s.SaveJobs(t.Context(), someRepo.ID, ci.Run{ID: one.RunID}, listed, endedAt))
}

func TestTheLedgerReadsEveryRunThatUsedGPUs(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, now := open(t, database), time.Now()
		old := now.AddDate(0, 0, -14)
		saveRun(t, s, 1, 1, sweep.Passed, old, old)
		saveRun(t, s, 2, 2, sweep.Passed, old, now)
		saveRun(t, s, 3, 1, sweep.Passed, now, now)
		must(t, s.SaveFailureAnalysis(t.Context(), someRepo, 3, 9, ci.FailureAnalysis{}))
		saveRun(t, s, 4, 1, "", old, old)
		running := ci.Job{PlanID: fmt.Sprintf("%012x", 0), Runner: "h200-00", Attempt: 1, StartedAt: old}
		must(t, s.SaveJobs(t.Context(), someRepo.ID, ci.Run{ID: 4}, []ci.Job{running}, old))
		for want, wanted := range map[string]pull.RepoList{"[#4:168 #2:2 #3:1]": nil, "[]": {"other/*"}} {
			report, err := s.Ledger(t.Context(), now, ledger.DefaultDays, wanted.Has)
			got := fmt.Sprint(group.Map(report.Usage.ByPull, func(row ledger.Row) string { return fmt.Sprintf("#%d:%.0f", row.Ref.Number, row.Spent) }))
			if err != nil || got != want {
				t.Errorf("got %s, want %s: %v", got, want, err)
			}
		}
	})
}

// The database has 100,000 jobs, in 1,000 runs over a year.
func BenchmarkLedger(b *testing.B) {
	s, now := open(b, storetest.SQLite(b)), time.Now()
	for i := range 1000 {
		at := now.Add(-time.Duration(i) * 8 * time.Hour)
		saveRun(b, s, i+1, 100, sweep.Passed, at.Add(-time.Hour), at)
	}
	for name, c := range map[string]struct{ days, spent int }{"week": {7, 2100}, "year": {366, 100_000}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if report, err := s.Ledger(b.Context(), now, c.days, pull.RepoList{}.Has); err != nil || int(report.Usage.Spent+0.5) != c.spent {
					b.Fatal(report.Usage.Hours, err)
				}
			}
		})
	}
}
