package evidence_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func examplePlan(t *testing.T) plan.Plan {
	t.Helper()
	head := example.Files()
	maps.Copy(head, example.Bump(8, "v0.21.0"))
	report, err := review.Run(t.Context(),
		review.Input{Base: example.Commit("base", example.Files()), Head: example.Commit("head", head), Settings: config.Default()})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Of(report)
}

func readingOf(t *testing.T, rows, evals string) *evidence.Reading {
	t.Helper()
	folder := fstest.MapFS{example.BenchmarkArtifact + "/a.json": {Data: []byte(rows)}, example.EvalArtifact + "/a.json": {Data: []byte(evals)}}
	set, err := results.ReadFolder(config.Default().Results, folder)
	if err != nil {
		t.Fatal(err)
	}
	return &evidence.Reading{Attempt: 1, Set: set}
}

// The plan has six throughput points and an eval. Trimmed, it has two and the eval.
func TestAssess(t *testing.T) {
	planned, trim := examplePlan(t), plan.Options{Trim: true}
	rows := example.Rows(example.Bump(8, "v0.21.0")[example.Master], example.UsualSpeed, example.SingleNode)
	type change func(*evidence.Run)
	run := func(changes ...change) evidence.Run {
		one := evidence.Run{Passed: true, Points: planned.Points(plan.Options{}), Attempt: evidence.Attempt{Number: 1, Passed: 7, EvalsPassed: 1}}
		for _, apply := range changes {
			apply(&one)
		}
		return one
	}
	scoring := func(score float64) change {
		return func(r *evidence.Run) {
			r.ReadsResults, r.Reading = true, readingOf(t, rows, example.Evals(score, score))
		}
	}
	var (
		failed    change = func(r *evidence.Run) { r.Passed, r.Failed = false, true }
		cancelled change = func(r *evidence.Run) { r.Passed = false }
		going     change = func(r *evidence.Run) { r.Passed, r.Going = false, true }
		unread    change = func(r *evidence.Run) { r.ReadsResults = true }
		trimmed   change = func(r *evidence.Run) { r.Narrow, r.Points = true, planned.Points(trim) }
		unknown   change = func(r *evidence.Run) { r.LabelsUnknown = true }
		oneJob    change = func(r *evidence.Run) { r.Attempt.Passed = 2 }
		discarded change = func(r *evidence.Run) { r.Discarded = []string{"heron-*"} }
		absent    change = func(r *evidence.Run) {
			r.ReadsResults, r.Reading = true, &evidence.Reading{Attempt: 1, Set: results.Set{Absent: true, Problems: []string{"No artifact."}}}
		}
		required change = func(r *evidence.Run) { r.NeedsResults = true }
	)
	// byJob ends the first jobs of a plan as given, and leaves the others without an end.
	byJob := func(conclusions ...ci.Conclusion) change {
		return func(r *evidence.Run) {
			r.SentPlan = true
			for i, job := range plan.Jobs(r.Points) {
				r.Jobs = append(r.Jobs, evidence.NewJob(job, false, nil))
				if i < len(conclusions) {
					r.Jobs[i].Conclusion = conclusions[i]
				}
			}
		}
	}
	const pass, fail = ci.Succeeded, ci.Failed
	type runs = []evidence.Run
	for name, test := range map[string]struct {
		asked plan.Options
		runs  runs
		want  string
	}{
		"no run":                          {want: "7 needed"},
		"job status":                      {runs: runs{run()}, want: "7 good, complete"},
		"too few jobs":                    {runs: runs{run(oneJob)}, want: "1 good, 6 no-row"},
		"too few jobs, but all rows":      {runs: runs{run(oneJob, scoring(0.95))}, want: "7 good, complete"},
		"not read yet":                    {runs: runs{run(unread)}, want: "7 assigned"},
		"no artifacts":                    {runs: runs{run(absent)}, want: "7 good, complete"},
		"no artifacts, though required":   {runs: runs{run(absent, required)}, want: "7 unreadable"},
		"cancelled":                       {runs: runs{run(cancelled)}, want: "7 needed"},
		"failed with all its rows":        {runs: runs{run(scoring(0.95), failed)}, want: "7 failed"},
		"a failed repeat":                 {runs: runs{run(), run(failed)}, want: "7 good, complete"},
		"a low repeat":                    {runs: runs{run(scoring(0.95)), run(scoring(0.1), failed)}, want: "6 good, 1 under-floor"},
		"low, then good":                  {runs: runs{run(scoring(0.1)), run(scoring(0.95))}, want: "7 good, complete"},
		"low, then only job status":       {runs: runs{run(scoring(0.1)), run(absent)}, want: "6 good, 1 under-floor"},
		"low, and its rerun is cancelled": {runs: runs{run(scoring(0.1), cancelled)}, want: "6 needed, 1 under-floor"},
		"discarded":                       {runs: runs{run(discarded), run(going)}, want: "7 assigned"},
		"trimmed":                         {trim, runs{run(trimmed)}, "3 good, green"},
		"trimmed, and all is asked for":   {runs: runs{run(trimmed)}, want: "3 good, 4 needed"},
		"failed, then trimmed":            {trim, runs{run(failed), run(trimmed)}, "4 failed, 3 good"},
		"low, then trimmed":               {trim, runs{run(scoring(0.1)), run(trimmed, scoring(0.95))}, "6 good, 1 under-floor"},
		"low, then unknown labels":        {runs: runs{run(scoring(0.1)), run(unknown, scoring(0.95))}, want: "6 good, 1 under-floor"},
		"unknown and low, then trimmed":   {trim, runs{run(unknown, scoring(0.1)), run(trimmed, scoring(0.95))}, "6 good, 1 under-floor"},
		"cancelled, then trimmed":         {trim, runs{run(cancelled), run(trimmed)}, "3 good, green"},
		"by job, going":                   {runs: runs{run(going, byJob(pass, fail))}, want: "5 assigned, 1 failed, 1 good"},
		"by job, cancelled":               {runs: runs{run(cancelled, byJob(pass))}, want: "1 good, 6 needed"},
		"by job, green without them":      {runs: runs{run(byJob(pass))}, want: "1 good, 6 no-row"},
		"a failed canary, then trimmed":   {trim, runs{run(failed, byJob(fail)), run(trimmed, byJob(pass, pass, pass))}, "3 good, 4 needed"},
	} {
		for i := range test.runs {
			test.runs[i].EndedAt = time.Unix(int64(i), 0)
		}
		coverage := evidence.Assess(evidence.Input{Plan: planned, Options: test.asked, Runs: test.runs, Judge: results.Judge{Settings: config.Default().Results}})
		if got := describe(coverage); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAJobThatPassedStaysSoUntilItsRerunPassesOrFails(t *testing.T) {
	passed := []evidence.Job{{ID: "a", Attempt: 1, Conclusion: ci.Succeeded}}
	for conclusion, attempt := range map[ci.Conclusion]int{"": 1, ci.Cancelled: 1, ci.Skipped: 1, ci.Succeeded: 2, ci.Failed: 2} {
		if got := evidence.WithStatus(passed, []ci.Job{{PlanID: "a", Attempt: 2, Conclusion: conclusion}})[0]; got.Attempt != attempt {
			t.Errorf("after %q, attempt %d counts, want %d", conclusion, got.Attempt, attempt)
		}
	}
}

func describe(coverage evidence.Coverage) string {
	counts := map[evidence.State]int{}
	for _, point := range coverage.Points {
		counts[point.State]++
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[state], " ", state))
	}
	if coverage.Complete() {
		parts = append(parts, "complete")
	} else if coverage.Green() {
		parts = append(parts, "green")
	}
	return strings.Join(parts, ", ")
}

func TestAnEvalOutsideThePlanIsNotCounted(t *testing.T) {
	planned := examplePlan(t)
	all := planned.Points(plan.Options{AllEvals: true})
	runs := []evidence.Run{{Passed: true, Points: all, Attempt: evidence.Attempt{Number: 1, Passed: len(all)}}}
	for options, want := range map[plan.Options]int{{}: 7, {Trim: true}: 7, {AllEvals: true}: len(all)} {
		if got := evidence.Assess(evidence.Input{Plan: planned, Options: options, Runs: runs}).Planned(); len(got.Points) != want {
			t.Errorf("%+v: %d points count, want %d", options, len(got.Points), want)
		}
	}
}
