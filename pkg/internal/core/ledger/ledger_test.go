package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func hoursAgo(hours int) time.Time { return now.Add(-time.Duration(hours) * time.Hour) }

func lastWeek(runs []Run) Report { return Summarize(runs, hoursAgo(7*24), now) }

// job ran from some hours ago until some hours ago. Without a conclusion, it still runs.
func job(id string, from, to int, conclusion ci.Conclusion) ci.Job {
	one := ci.Job{Name: id, PlanID: id, Runner: "m-" + id, Labels: []string{"self-hosted", "h200"}, Attempt: 1, StartedAt: hoursAgo(from)}
	if conclusion != "" {
		one.Done, one.Conclusion, one.EndedAt = true, conclusion, hoursAgo(to)
	}
	return one
}

func with[T any](value T, change func(*T)) T {
	change(&value)
	return value
}

func inAttempt2(job ci.Job) ci.Job { return with(job, func(j *ci.Job) { j.Attempt = 2 }) }

func queued(job ci.Job) ci.Job { return with(job, func(j *ci.Job) { j.Runner = "" }) }

var helper = with(job("setup", 9, 0, ""), func(j *ci.Job) { j.PlanID, j.Labels = "", []string{"ubuntu-latest"} })

// planned is a live run whose plan has the jobs a, with 4 GPUs, and b, with 8.
func planned(number int, jobs ...ci.Job) Run {
	run := Run{Ref: pull.Ref{Repo: pull.Repo{Owner: "o", Name: "r"}, Number: number}, Jobs: group.Map(jobs, func(job ci.Job) *ci.Job { return &job })}
	s := &run.Sweep
	s.CorrelationID, s.Author, s.CreatedAt, s.Sends, s.RunID = fmt.Sprint(number), "ada", hoursAgo(20), 1, int64(number)
	s.SentPlan, s.Jobs = true, []evidence.Job{{ID: "a", Runner: "h200", GPUs: 4}, {ID: "b", Runner: "h200", GPUs: 8}}
	s.Loads, s.Attempts = []plan.RunnerLoad{{Runner: "h200", Jobs: 2, GPUs: 12}}, []evidence.Attempt{{Number: 1}}
	for _, job := range jobs {
		s.Attempts[0].Number = max(s.Attempts[0].Number, job.Attempt)
	}
	return run
}

func unplanned(number int, jobs ...ci.Job) Run {
	return with(planned(number, jobs...), func(r *Run) { r.Sweep.SentPlan, r.Sweep.Jobs = false, nil })
}

// followed is a run whose labels are not known.
func followed(jobs ...ci.Job) Run {
	return with(unplanned(1, jobs...), func(r *Run) { r.Sweep.Loads, r.Sweep.Attempts[0].Jobs, r.Sweep.Attempts[0].Passed = nil, 1, 1 })
}

func saving(change func(*sweep.Sweep)) Run {
	run := planned(1)
	run.Sweep.Saving.GPUHours = map[string]float64{"h200": 5, "b200": 2}
	change(&run.Sweep)
	return run
}

func TestSum(t *testing.T) {
	passed := job("a", 3, 1, ci.Succeeded)
	for name, c := range map[string]struct {
		runs      []Run
		want      Hours
		uncounted int
	}{
		"a plan gives the GPUs": {runs: []Run{planned(1, passed, job("b", 3, 2, ci.Succeeded), helper)}, want: Hours{Spent: 16}},
		"failed, cancelled": {
			runs: []Run{planned(1, job("a", 3, 1, ci.TimedOut), job("b", 3, 2, ci.Cancelled))},
			want: Hours{Spent: 16, FailedOrCancelled: 16},
		},
		"running up to now":       {runs: []Run{planned(1, job("b", 3, 0, ""))}, want: Hours{Spent: 24}},
		"cancelled in the queue":  {runs: []Run{planned(1, queued(job("a", 9, 1, ci.Cancelled)))}},
		"ends before it starts":   {runs: []Run{planned(1, job("a", 1, 2, ci.Succeeded))}},
		"began before the period": {runs: []Run{planned(1, job("a", 170, 167, ci.Succeeded), job("b", 200, 190, ci.Failed))}, want: Hours{Spent: 4}},
		"carried into attempt 2": {
			runs: []Run{planned(1, passed, job("b", 3, 2, ci.Failed), inAttempt2(passed), inAttempt2(job("b", 1, 0, ci.Succeeded)))},
			want: Hours{Spent: 24, FailedOrCancelled: 8},
		},
		"one name on two machines": {runs: []Run{planned(1, passed, with(passed, func(j *ci.Job) { j.Runner = "other" }))}, want: Hours{Spent: 16}},
		"its end was never told": {
			runs: []Run{with(planned(1, job("a", 9, 0, "")), func(r *Run) { r.Sweep.Outcome, r.Sweep.EndedAt = sweep.Lost, hoursAgo(8) })},
			want: Hours{Spent: 4},
		},
		"no plan":                   {runs: []Run{unplanned(1, passed, helper)}, want: Hours{Spent: 12, Estimated: 12}},
		"no labels, but other runs": {runs: []Run{followed(passed, helper), planned(2)}, want: Hours{Spent: 12, Estimated: 12}},
		"nothing to estimate from":  {runs: []Run{followed(passed)}, uncounted: 1},
		"followed by two pull requests": {
			runs: []Run{followed(passed), with(unplanned(2, passed), func(r *Run) { r.Sweep.CorrelationID = "1" })},
			want: Hours{Spent: 12, Estimated: 12},
		},
		"a saving":           {runs: []Run{saving(func(*sweep.Sweep) {})}, want: Hours{Saved: 7}},
		"an earlier saving":  {runs: []Run{saving(func(s *sweep.Sweep) { s.CreatedAt = hoursAgo(169) })}},
		"a refused dispatch": {runs: []Run{saving(func(s *sweep.Sweep) { s.Outcome = sweep.Refused })}},
		"a sweep never sent": {runs: []Run{saving(func(s *sweep.Sweep) { s.Sends = 0 })}},
	} {
		got := lastWeek(c.runs).Usage
		if got.Hours != c.want || got.UncountedRuns != c.uncounted {
			t.Errorf("%s: got %+v and %d uncounted, want %+v", name, got.Hours, got.UncountedRuns, c.want)
		}
		for _, rows := range [][]Row{got.ByAuthor, got.ByPull, got.ByRunner, got.ByDay} {
			var sum Hours
			for _, row := range rows {
				sum.add(row.Hours)
			}
			if sum != got.Hours || rows == nil {
				t.Errorf("%s: %+v do not add up to %+v", name, rows, got.Hours)
			}
		}
	}
}

func TestSumSplitsByAuthorPullRunnerAndDay(t *testing.T) {
	other := planned(2, job("b", 14, 0, ""))
	other.Sweep.Author, other.Sweep.Jobs[1].Runner = "bob", "b200"
	got := Summarize([]Run{planned(1, job("a", 3, 2, ci.Succeeded)), other, planned(3, job("a", 30, 28, ci.Failed)), planned(4)}, hoursAgo(48), hoursAgo(1)).Usage
	text := fmt.Sprint(group.Map([][]Row{got.ByAuthor, got.ByPull, got.ByRunner, got.ByDay}, func(rows []Row) []string {
		return group.Map(rows, func(row Row) string { return fmt.Sprint(row.Name, "=", row.Spent) })
	}))
	if want := "[[bob=104 ada=12] [o/r#2=104 o/r#3=8 o/r#1=4] [b200=104 h200=12] [2026-03-08=0 2026-03-09=24 2026-03-10=92]]"; text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestRunners(t *testing.T) {
	running, passed := job("a", 1, 0, ""), job("a", 3, 2, ci.Succeeded)
	stopping := func(r *Run) { r.Sweep.Stop = &sweep.Stop{} }
	for want, runs := range map[string][]Run{
		"h200 holds {1 4} on [m-a], queues {1 8}":       {planned(1, running, helper)},
		"h200 holds {0 0} on [], queues {1 8}":          {planned(1, passed, queued(job("b", 1, 0, "")))},
		"h200 holds {0 0} on [], queues {2 12}":         {planned(1, job("a", 3, 2, ci.Failed), inAttempt2(helper))},
		"h200 holds {1 4} on [m-a], queues {0 0}":       {with(planned(1, running), stopping)},
		"h200 holds {2 12} on [m-a m-b], queues {3 20}": {planned(1, running), planned(2), planned(3, passed, inAttempt2(job("b", 1, 0, "")))},
		"h200 holds {1 6} on [m-a], queues {1 6}, about": {
			unplanned(1, running), with(unplanned(2, running), func(r *Run) { r.Sweep.CorrelationID = "1" }),
		},
		"self-hosted, h200 holds {1 0} on [m-a], queues {0 0}, about": {followed(running)},
		"": {with(planned(1, running), func(r *Run) { r.Sweep.Outcome = sweep.Lost })},
	} {
		got := ""
		for _, runner := range lastWeek(runs).Runners {
			machines := group.FlatMap(runner.Sweeps, func(s Share) []string { return group.Map(s.Machines, func(m Machine) string { return m.Name }) })
			got += fmt.Sprintf("%s holds %v on %v, queues %v", runner.Name, runner.Held, machines, runner.Queued)
			if runner.Estimated {
				got += ", about"
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFailingMachines(t *testing.T) {
	// A job's address is its machine and its age.
	failure := func(machine string, cause config.Cause, hours int) evidence.Failure {
		return evidence.Failure{URL: fmt.Sprint(machine, hours), Runner: machine, Diagnosis: ci.Diagnosis{Cause: cause}, EndedAt: hoursAgo(hours)}
	}
	unknown := func(hours int) evidence.Failure { return failure("m", config.UnknownCause, hours) }
	broken := func(machine string, hours int) evidence.Failure {
		return failure(machine, config.Infrastructure, hours)
	}
	workload := func(hours int) evidence.Failure { return failure("m", config.Workload, hours) }
	untimed := func(hours int) evidence.Failure {
		return with(broken("m", hours), func(f *evidence.Failure) { f.EndedAt = time.Time{} })
	}
	for name, c := range map[string]struct {
		byPull []evidence.Failures
		want   string
	}{
		"no known cause, in three pull requests": {[]evidence.Failures{{unknown(5), unknown(1)}, {unknown(4), unknown(3)}, {unknown(2)}}, "m1 of 5 in [0 2 1]"},
		"no known cause, in two":                 {[]evidence.Failures{{unknown(5), unknown(1)}, {unknown(4)}}, ""},
		"the summary names the machine": {
			[]evidence.Failures{{unknown(2)}, {with(unknown(1), func(f *evidence.Failure) { f.OtherPulls = []int{0} })}}, "m1 of 2 in [1 0]",
		},
		"the workloads' fault": {[]evidence.Failures{{workload(1)}, {workload(2)}, {workload(3)}}, ""},
		"the latest failure first": {
			[]evidence.Failures{{broken("a", 9), broken("a", 8), broken("a", 7), broken("b", 6), broken("b", 5)}}, "b5 of 2 in [0]; a7 of 3 in [0]",
		},
		"one failure is too old": {[]evidence.Failures{{broken("m", 169), broken("m", 1)}}, ""},
		"one job, listed thrice": {[]evidence.Failures{{broken("m", 1)}, {broken("m", 1)}, {broken("m", 1)}}, ""},
		"stored without times":   {[]evidence.Failures{{untimed(1), untimed(2)}}, "m2 of 2 in [0]"},
	} {
		var runs []Run
		for number, failures := range c.byPull {
			runs = append(runs, with(planned(number), func(r *Run) { r.Sweep.Attempts[0].Failures = failures }))
		}
		got := group.Map(lastWeek(runs).Failing, func(m FailingMachine) string {
			return fmt.Sprint(m.Latest.URL, " of ", m.Failures, " in ", m.Numbers)
		})
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFailureThatPointsAtTheChangeCountsAgainstNoMachine(t *testing.T) {
	failure := func(number, try int, machine string) evidence.Failure {
		line := fmt.Sprintf("ERROR: widget%d is bent", number)
		return evidence.Failure{URL: fmt.Sprint(number, try), Runner: machine, Diagnosis: ci.Diagnosis{Cause: config.UnknownCause, Line: line}}
	}
	for name, machines := range map[string][]string{"one line on two machines": {"a", "b"}, "a rerun that fails alike": {"a", "a"}} {
		var runs []Run
		for number := range suspectPulls {
			for try, machine := range machines {
				runs = append(runs, with(planned(number), func(r *Run) { r.Sweep.Attempts[0].Failures = evidence.Failures{failure(number, try, machine)} }))
			}
		}
		if got := lastWeek(runs).Failing; len(got) > 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func BenchmarkAHundredThousandJobs(b *testing.B) {
	var runs []Run
	for number := range 1000 {
		run := unplanned(number)
		for i := range 100 {
			run.Jobs = append(run.Jobs, new(job(fmt.Sprint(i), i+2, i, ci.Succeeded)))
		}
		runs = append(runs, run)
	}
	for b.Loop() {
		if usage := lastWeek(runs).Usage; usage.Spent != 100_000*2*6 {
			b.Fatal(usage.Hours)
		}
	}
}
