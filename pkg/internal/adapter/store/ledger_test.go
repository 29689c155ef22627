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

func TestRunsSinceFindsEveryRunThatMayHaveUsedGPUs(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s, now := open(t, database), time.Now()
		since, old := now.Add(-ledger.Week), now.Add(-2*ledger.Week)
		saveRun(t, s, 1, 1, sweep.Passed, old, old)
		saveRun(t, s, 2, 2, sweep.Passed, old, now)
		saveRun(t, s, 3, 1, "", old, old)
		saveRun(t, s, 4, 0, sweep.Passed, now, now)
		must(t, s.SaveFailureAnalysis(t.Context(), someRepo, 4, 9, ci.FailureAnalysis{}))
		for _, c := range []struct {
			wanted pull.RepoList
			want   string
		}{{nil, "[#2:2 #3:1 #4:0]"}, {pull.RepoList{"other/*"}, "[]"}} {
			runs, err := s.RunsSince(t.Context(), since, c.wanted.Has)
			got := fmt.Sprint(group.Map(runs, func(run ledger.Run) string { return fmt.Sprintf("#%d:%d", run.Number, len(run.Jobs)) }))
			if err != nil || got != c.want {
				t.Errorf("got %s, want %s: %v", got, c.want, err)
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
			for since := now.Add(time.Duration(-c.days) * 24 * time.Hour); b.Loop(); {
				runs, err := s.RunsSince(b.Context(), since, pull.RepoList{}.Has)
				if usage := ledger.Sum(runs, since, now, now); err != nil || int(usage.Spent+0.5) != c.spent {
					b.Fatal(usage.Hours, err)
				}
			}
		})
	}
}
