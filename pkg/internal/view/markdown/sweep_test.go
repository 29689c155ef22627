package markdown_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/view/markdown"
)

const dispatching = "sweep:\n  workflow: sweep.yml\n"

// labelled returns the facts of a change to the example that a writer has just labelled.
func labelled(t *testing.T, settingsFile, label string, change map[string]string) sweep.Facts {
	t.Helper()
	settings, err := config.Parse([]byte(settingsFile), review.RuleIDs())
	if err != nil {
		t.Fatal(err)
	}
	head := example.Files()
	maps.Copy(head, change)
	report, err := review.Run(t.Context(),
		review.Input{Base: example.Commit("base", example.Files()), Head: example.Commit("head", head), Settings: settings, PR: 8})
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	return sweep.Facts{
		Now: now, CorrelationID: ci.NewCorrelationID([6]byte{1}), Settings: settings.Sweep, Served: true,
		Pull:   pull.PullRequest{Number: 8, Open: true, Head: "head", Labels: []string{label}},
		Events: []pull.Event{{Kind: pull.Labeled, Label: label, Actor: "someone", Access: pull.WriteAccess, Head: "head", At: now}},
		Review: sweep.ReviewOf(report, example.Commit("head", head), []string{"head"}), Results: results.Judge{Settings: config.Results{Enabled: new(false)}},
	}
}

func bump() map[string]string { return example.Bump(8, "v0.21.0") }

const fullSweep = "full-sweep-fail-fast"

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestWhyNothingRan(t *testing.T) {
	unknownKey := bump()
	unknownKey[example.Changelog] = example.Files()[example.Changelog] + example.Entry(8, "Update the image", "no-such-config")
	for name, c := range map[string]struct {
		settings, label string
		change          map[string]string
		byReader        bool
		ci              ci.Capabilities
		says            string
	}{
		"no write access": {byReader: true, says: "`someone`, who has no write access"},
		"errors":          {change: unknownKey, says: "The review has errors"},
		"nothing to run":  {change: map[string]string{"README.md": "text"}, says: "No new changelog entry selects anything"},
		"too many jobs":   {settings: dispatching + "  max-jobs: 5", says: "6 jobs, and `sweep.max-jobs` is 5"},
		"not set up":      {settings: "\n", says: "`sweep.workflow` is not set"},
		"forks only":      {settings: dispatching + "  dispatch: forks", says: "`sweep.dispatch` is `forks`"},
		"a bad workflow":  {ci: ci.Capabilities{Problem: "It has a mistake."}, says: "It has a mistake."},
		"cannot trim":     {ci: ci.Capabilities{Unsupported: map[ci.Option]string{ci.WithTrim: "It cannot trim."}}, label: "sweep-enabled", says: "It cannot trim."},
	} {
		t.Run(name, func(t *testing.T) {
			if c.change == nil {
				c.change = bump()
			}
			facts := labelled(t, cmp.Or(c.settings, dispatching), cmp.Or(c.label, fullSweep), c.change)
			if facts.CI = c.ci; c.byReader {
				facts.Events[0].Access = pull.ReadAccess
			}
			decision := sweep.Decide(sweep.State{}, facts)
			if len(decision.Actions) > 0 || len(decision.State.Sweeps) > 0 {
				t.Errorf("a sweep starts: %+v", decision)
			}
			contains(t, markdown.SweepView{Status: sweep.Describe(decision.State, facts)}.Section(""), "Nothing ran", c.says)
		})
	}
}

func job(kind ci.JobKind, conclusion ci.Conclusion) ci.Job {
	return ci.Job{Name: "a job", Kind: kind, Runner: "h200-00", Done: true, Conclusion: conclusion}
}

func TestHowARunEnds(t *testing.T) {
	type jobs = []ci.Job
	single := func(conclusion ci.Conclusion) ci.Job { return job(ci.Throughput, conclusion) }
	failed := func(log string) ci.Job {
		diagnosis, err := diagnose.Log(strings.NewReader("starting\n"+log+"\n"), nil)
		if err != nil {
			t.Fatal(err)
		}
		one := single(ci.Failed)
		one.Diagnosis = diagnosis
		return one
	}
	rest := slices.Clip(slices.Repeat(jobs{single(ci.Succeeded)}, 5))
	canary, nodeFailure := job(ci.Canary, ci.Succeeded), failed("srun: error: Node failure on h200-00")
	for name, c := range map[string]struct {
		conclusion ci.Conclusion
		jobs       jobs
		outcome    sweep.Outcome
		rerun      bool
		says       string
	}{
		"passed":               {ci.Succeeded, append(rest, canary, job(ci.Throughput, ci.Skipped)), sweep.Passed, false, "Passed: 6 of 6"},
		"fewer, beside a skip": {ci.Succeeded, jobs{single(ci.Succeeded), single(ci.Skipped)}, sweep.Passed, false, "only 1 of 6 planned jobs ran"},
		"a helper may fail":    {ci.Succeeded, append(rest, canary, job(ci.Helper, ci.Failed)), sweep.Passed, false, "Passed: 6 of 6"},
		"all skipped":          {ci.Succeeded, jobs{single(ci.Skipped), job(ci.Helper, ci.Succeeded)}, sweep.Empty, false, "did not run"},
		"only the canary":      {ci.Succeeded, jobs{canary, single(ci.Skipped)}, sweep.Passed, false, "only 1 of 6 planned jobs ran"},
		"only evals":           {ci.Succeeded, jobs{job(ci.Eval, ci.Succeeded)}, sweep.Passed, false, "only 0 of 6 planned jobs ran"},
		"green over a fail":    {ci.Succeeded, jobs{failed("CUDA out of memory")}, sweep.Failed, false, "Fix it and push"},
		"no failed job":        {"startup_failure", nil, sweep.Failed, false, "The run ended as `startup_failure`"},
		"no log":               {ci.Failed, jobs{single(ci.Failed)}, sweep.Failed, false, "unknown cause"},
		"mixed causes": {ci.Cancelled, jobs{nodeFailure, failed("srun: error: task 0: Exited with exit code 1")},
			sweep.Failed, false, "same runner, `h200-00`"},
		"broken runner": {ci.Failed, jobs{failed("Error: EACCES: permission denied, rmdir '/home/runner/_work/x'")},
			sweep.Failed, false, "rerun will not fix"},
		"infrastructure":    {ci.Failed, jobs{nodeFailure}, sweep.Failed, true, "the failed jobs are being rerun"},
		"cancelled by hand": {ci.Cancelled, jobs{single(ci.Cancelled)}, sweep.Cancelled, false, "/sweep rerun"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := labelled(t, dispatching, fullSweep, bump())
			started := sweep.Decide(sweep.State{}, facts)
			if len(started.Actions) != 1 {
				t.Fatalf("the label leads to %+v", started.Actions)
			}
			running := started.State.Apply(started.Actions[0], ci.Result{Answer: ci.Done, At: facts.Now, RunID: 1})
			facts.Events, facts.Runs = nil, []ci.Run{{ID: 1, Attempt: 1, Done: true, Conclusion: c.conclusion, UpdatedAt: facts.Now, Jobs: c.jobs}}

			ended := sweep.Decide(running, facts)
			view := markdown.SweepView{Status: sweep.Describe(ended.State, facts)}
			s := view.Sweep
			if s == nil || s.Outcome != c.outcome || s.Live() != c.rerun || view.Proven() != strings.HasPrefix(c.says, "Passed") {
				t.Errorf("got %+v, want it %s", s, c.outcome)
			}
			if acts := len(ended.Actions) > 0; acts != c.rerun || acts && ended.Actions[0].Kind != ci.RerunFailed {
				t.Errorf("the actions are %+v", ended.Actions)
			}
			contains(t, view.Title()+"\n"+view.Details(), c.says)
		})
	}
}

func TestWordsAgreeWithThePoints(t *testing.T) {
	type points = []evidence.Point
	kept := evidence.Point{Asked: true, State: evidence.Good, Measurement: &evidence.Measurement{}}
	unsent, sent := evidence.Point{Asked: true, State: evidence.Needed}, evidence.Point{Asked: true, State: evidence.Assigned}
	extra := evidence.Point{Extra: true, State: evidence.Good, Measurement: &evidence.Measurement{}}
	running := &sweep.Sweep{Work: sweep.Work{SentPlan: true, Causes: []sweep.Cause{{Points: 1}}}, Progress: sweep.Progress{RunID: 1}}
	ended := &sweep.Sweep{Work: sweep.Work{SentPlan: true}, Progress: sweep.Progress{RunID: 1, Outcome: sweep.Passed, Results: sweep.ResultsPassed}}
	sliced := &results.Report{Planned: 1, Missing: []results.Point{{Reason: "its eval ran on only some of the task's samples"}}}
	for name, c := range map[string]struct {
		status    sweep.Status
		points    points
		says, not string
	}{
		"nothing is kept":       {sweep.Status{Sweep: running}, points{sent}, "invalidated 1 measurement", "0 points"},
		"a fork keeps points":   {sweep.Status{Block: sweep.Block{Reason: sweep.ForkMoved}}, points{kept, unsent}, "1 of 2 points are kept", "Nothing ran"},
		"one run":               {sweep.Status{Sweep: running}, points{sent, kept}, "Running", "next run"},
		"several runs":          {sweep.Status{Sweep: running}, points{sent, unsent, unsent}, "The next run will measure 2 more points", "Nothing ran"},
		"the eval moved":        {sweep.Status{Sweep: ended}, points{kept, kept, extra}, "Passed: 2 of 2 points", "3 points"},
		"a result is no use":    {sweep.Status{Sweep: ended, Results: sliced}, points{{State: evidence.NoRow}}, "no usable result", "are missing"},
		"a label cannot be run": {sweep.Status{Block: sweep.Block{Reason: sweep.BadLabel}}, points{unsent}, "change the labels", "must fix"},
	} {
		c.status.Coverage.Points = c.points
		view := markdown.SweepView{Status: c.status}
		if text := view.Title() + view.Section("") + view.Details(); !strings.Contains(text, c.says) || strings.Contains(text, c.not) {
			t.Errorf("%s: want %q and not %q in:\n%s", name, c.says, c.not, text)
		}
	}
}
