package sweep_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

// tree is one state of a pull request's files. Each field picks a variant.
type tree struct{ image, row, multiNode, script, library int }

const library = "benchmarks/lib.sh"

func (v tree) files() map[string]string {
	files := example.Files()
	files[example.Changelog] += example.Entry(8, "Both", example.SingleNode, example.MultiNode)
	files[example.Master] = example.Edit(example.Master,
		"v0.20.0", []string{"v0.21.0", "v0.22.0"}[v.image],
		"{ tp: 8, conc-list: [4, 8] }", []string{"{ tp: 8, conc-list: [4, 8] }", "{ tp: 8, conc-list: [4] }", "{ tp: 8, ep: 8, conc-list: [4, 64] }"}[v.row],
		"conc-list: [24]", []string{"conc-list: [24, 48]", "conc-list: [24]", "conc-list: [24, 48, 96]"}[v.multiNode])
	switch script := files[example.Script]; v.script {
	case 1:
		files[example.Script] = script + "export EDITED=1\n"
	case 2: // a more specific name takes the place of the script
		files[strings.Replace(example.Script, ".sh", "_vllm.sh", 1)] = script + "export SHADOWS=1\n"
	}
	if v.library > 0 {
		files[library] = fmt.Sprintf("export DEFAULT=%d\n", v.library)
	}
	return files
}

// runs says what a point really runs in the tree, without the product's fingerprints.
func (v tree) runs(point plan.Point) string {
	if point.Row.MultiNode() {
		v.script = 0
	}
	return fmt.Sprint(point.Kind, point.Point.ID(), v.script, v.library)
}

var reviewedTrees = map[tree]sweep.Review{}

func (v tree) review(t *rapid.T) sweep.Review {
	if _, known := reviewedTrees[v]; !known {
		head := example.Commit("head", v.files())
		report, err := review.Run(t.Context(), review.Input{Base: example.Commit("base", example.Files()), Head: head, Settings: config.Default(), PR: 8})
		if err != nil {
			t.Fatal(err)
		}
		reviewedTrees[v] = sweep.Review{Key: report.SweepKey, Plan: plan.Of(report), Entry: head.Entry}
	}
	return reviewedTrees[v]
}

// plannedRun is a run, with what its jobs really measure.
type plannedRun struct {
	ci.Run
	tree   tree
	points map[string][]plan.Point // by job id
}

// reuseModel is a labelled pull request whose workflow takes a plan. Job status decides.
type reuseModel struct {
	now    time.Time
	serial int
	tree   tree
	pr     pull.PullRequest
	state  sweep.State
	events []pull.Event
	runs   []*plannedRun
	// measured holds what passing jobs really ran.
	measured map[string]bool
	// passed and failures are by point, since a person last asked for it again.
	passed   map[plan.ID]bool
	failures map[plan.ID][]config.Cause
	// asksForFailed is set from a person's rerun to the next dispatch.
	asksForFailed bool
	// othersRunning counts the sweeps of the author's other pull requests, of which one is the limit.
	othersRunning int
}

func (m *reuseModel) happen(event pull.Event) {
	m.serial++
	m.now = m.now.Add(time.Minute)
	event.At, event.Actor, event.Access, m.pr.UpdatedAt = m.now, writer, pull.WriteAccess, m.now
	m.events = append(m.events, event)
}

func (m *reuseModel) push(t *rapid.T) {
	v := &m.tree
	*pick(t, &v.row, &v.row, &v.multiNode, &v.script, &v.library) = pick(t, 0, 1, 2)
	v.image = pick(t, v.image, v.image, v.image, 1-v.image)
	m.pr.Head = fmt.Sprint("head", m.serial)
	t.Logf("push %+v", m.tree)
	m.happen(pull.Event{Kind: pull.Pushed, Head: m.pr.Head})
	m.look(t)
}

func (m *reuseModel) command(t *rapid.T) {
	verb := pick(t, pull.Cancel, pull.Rerun, pull.Rerun, pull.RerunAll)
	t.Logf("/sweep %s", verb)
	m.asksForFailed = m.asksForFailed || verb != pull.Cancel
	if verb == pull.RerunAll {
		clear(m.passed)
	}
	m.happen(pull.Event{Kind: pull.Commented, CommentID: int64(m.serial + 1), Commands: []pull.Command{{Verb: verb}}})
	m.look(t)
}

// work ends some jobs of each run that is going. Nobody is told until the next look.
func (m *reuseModel) work(t *rapid.T) {
	m.now = m.now.Add(time.Minute)
	failRate := pick(t, 0, 0, 2)
	for _, run := range m.runs {
		for i, left := 0, pick(t, 2, 5, 99); i < len(run.Jobs) && left > 0; i++ {
			if job := &run.Jobs[i]; !job.Done {
				left--
				m.endJob(t, run, job, pick(t, append(make([]config.Cause, 8), []config.Cause{config.Workload, config.Infrastructure}[:failRate]...)...))
			}
		}
		failed := slices.ContainsFunc(run.Jobs, ci.Job.Failed)
		switch {
		case run.Done:
		case failed && m.pr.HasLabel("full-sweep-fail-fast"), failed && ci.CountEnded(run.Jobs) == len(run.Jobs):
			m.endRun(run, ci.Failed)
		case ci.CountEnded(run.Jobs) == len(run.Jobs):
			m.endRun(run, ci.Succeeded)
		}
	}
}

func (m *reuseModel) endJob(t *rapid.T, run *plannedRun, job *ci.Job, cause config.Cause) {
	t.Logf("job %d ends %s", job.ID, cause)
	job.Done, job.Conclusion, job.EndedAt, job.Cause = true, ci.Succeeded, m.now, cause
	for _, point := range run.points[job.PlanID] {
		if cause != "" {
			job.Conclusion, m.failures[point.ID] = ci.Failed, append(m.failures[point.ID], cause)
		} else {
			m.measured[run.tree.runs(point)], m.passed[point.ID] = true, true
		}
	}
}

func (m *reuseModel) endRun(run *plannedRun, conclusion ci.Conclusion) {
	if run.Done {
		return
	}
	run.Done, run.Conclusion, run.UpdatedAt = true, conclusion, m.now
	for i := range run.Jobs {
		run.Jobs[i].Done, run.Jobs[i].Conclusion = true, cmp.Or(run.Jobs[i].Conclusion, ci.Cancelled)
	}
}

// look is one reconcile by a server that has just started, and that may die before it stores a call's answer.
func (m *reuseModel) look(t *rapid.T) sweep.Status {
	m.serial++
	m.now = m.now.Add(2 * time.Minute)
	facts := sweep.Facts{
		Now: m.now, CorrelationID: ci.NewCorrelationID([6]byte{4: byte(m.serial >> 8), 5: byte(m.serial)}), Pull: m.pr, Settings: config.Default().Sweep,
		Served: true, CI: ci.Capabilities{RunNameHasID: true, TakesPlan: true}, Events: m.events, Review: new(m.tree.review(t)),
		Results: results.Judge{Settings: config.Results{Enabled: new(false)}},
	}
	facts.Settings.Workflow, facts.Settings.MaxPerAuthor, facts.Usage.AuthorsSweeps = "sweep.yml", 1, m.othersRunning
	for _, run := range m.runs {
		facts.Runs = append(facts.Runs, run.Run)
	}
	decision := sweep.Decide(m.state, facts)
	m.state, m.events = sweep.State{}, nil
	if err := json.Unmarshal([]byte(encode(t, decision.State)), &[]any{&m.state, &m.state.Sweeps}); err != nil {
		t.Fatal(err)
	}
	for _, action := range decision.Actions {
		t.Logf("action %d for run %d", action.Kind, action.RunID)
		result := ci.Result{Answer: ci.Done, At: m.now}
		if action.Kind == ci.Dispatch {
			result.RunID = m.dispatch(t, action.CorrelationID)
		} else {
			m.endRun(m.runs[action.RunID-1], ci.Cancelled)
		}
		if pick(t, true, true, true, false) {
			m.state = m.state.Apply(action, result)
		}
	}
	status := sweep.Describe(m.state, facts)
	for _, point := range facts.Review.Plan.Points(plan.Options{}) {
		if status.Proven() && !m.measured[m.tree.runs(point)] {
			t.Fatalf("green, though %s %s c%d never ran as it is in %+v", point.Kind, point.Row.Layout(), point.Conc, m.tree)
		}
	}
	return status
}

func (m *reuseModel) dispatch(t *rapid.T, token string) int64 {
	run := &plannedRun{Run: ci.Run{ID: int64(len(m.runs) + 1), CorrelationID: token, Attempt: 1}, tree: m.tree, points: map[string][]plan.Point{}}
	all := m.tree.review(t).Plan.AllByID()
	for _, job := range m.state.Sweeps[slices.IndexFunc(m.state.Sweeps, func(s sweep.Sweep) bool { return s.CorrelationID == token })].Jobs {
		if m.othersRunning > 0 {
			t.Fatal("a job was sent over the limit")
		}
		run.Jobs = append(run.Jobs, ci.Job{ID: run.ID*100 + int64(len(run.Jobs)), PlanID: job.ID, Kind: ci.Throughput, Attempt: 1})
		for _, id := range job.Points {
			if m.asksForFailed {
				delete(m.failures, id)
			}
			if causes := m.failures[id]; m.passed[id] || len(causes) > 1 || slices.Contains(causes, config.Workload) {
				t.Fatalf("%s was sent again unasked: passed %t, failed by %v", id, m.passed[id], causes)
			}
			run.points[job.ID] = append(run.points[job.ID], all[id])
		}
	}
	m.runs, m.asksForFailed = append(m.runs, run), false
	return run.ID
}

func TestGreenMeansEveryPointRanAsItIsAndNoneIsSentTwice(t *testing.T) {
	// A case takes far longer than one of the other model, so this test runs a tenth as many.
	checks := flag.Lookup("rapid.checks").Value
	all, _ := strconv.Atoi(checks.String())
	defer func() { _ = checks.Set(strconv.Itoa(all)) }()
	_ = checks.Set(strconv.Itoa(all / 10))

	rapid.Check(t, func(t *rapid.T) {
		label := pick(t, "full-sweep-fail-fast", "full-sweep-enabled")
		m := &reuseModel{
			now: time.Unix(1_800_000_000, 0), pr: pull.PullRequest{Number: 8, Open: true, Head: "head", BaseRef: "main", Labels: []string{label}},
			measured: map[string]bool{}, passed: map[plan.ID]bool{}, failures: map[plan.ID][]config.Cause{},
		}
		m.happen(pull.Event{Kind: pull.Labeled, Label: label, Head: "head"})
		look := func(t *rapid.T) { m.look(t) }
		for range 25 {
			m.othersRunning = pick(t, m.othersRunning, m.othersRunning, 0, 0, 1)
			pick(t, m.push, m.command, m.work, m.work, look, look)(t)
		}
		m.othersRunning = 0

		// With a sound cluster, reruns lead to green, and then nothing more is sent.
		for range 6 {
			m.look(t)
			for _, run := range m.runs {
				for i := range run.Jobs {
					if !run.Jobs[i].Done {
						m.endJob(t, run, &run.Jobs[i], "")
					}
				}
				m.endRun(run, ci.Succeeded)
			}
			if status := m.look(t); !status.Proven() || status.Uncollected {
				m.asksForFailed = true
				m.happen(pull.Event{Kind: pull.Commented, CommentID: int64(m.serial + 1), Commands: []pull.Command{{Verb: pull.Rerun}}})
			}
		}
		if status := m.look(t); !status.Proven() || status.Uncollected || status.InProgress() {
			t.Fatalf("it does not come to rest: %+v", status.Sweep)
		}
	})
}
