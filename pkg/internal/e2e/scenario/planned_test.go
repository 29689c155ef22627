package scenario

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

// planWorld has a workflow that takes the input `plan`. more is laid over that.
func planWorld(t *testing.T, more files) *world {
	t.Helper()
	return mergingWorld(t, with(files{example.Workflow: example.Files()[example.Workflow] + "      plan: { type: string }\n"}, more))
}

// sentPlan is the input `plan`, as a workflow reads it.
type sentPlan struct {
	Canary  []sentJob
	Batches []struct {
		Name string
		Jobs []sentJob
	}
	Collect bool
	Carry   []plan.Carried
}

type sentJob struct {
	ID, Ref string
	Eval    bool
	Job     struct {
		Name     string
		Concs    []int
		Settings struct{ Image string }
	}
	caller string
}

// short is like "tp4 c8", or "tp4 c32 eval".
func (j sentJob) short() string {
	name := strings.Join(strings.Fields(j.Job.Name)[2:], " ")
	if j.Eval {
		name += " eval"
	}
	return name
}

func (j sentJob) named(conclusion string) githubtest.Job {
	return job(j.caller+" / "+j.ID+" "+j.Job.Name, conclusion)
}

// plannedRun is a run that was sent a plan.
type plannedRun struct {
	*githubtest.Run
	sentPlan
	w *world
}

func (w *world) planned(run *githubtest.Run) plannedRun {
	w.t.Helper()
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(run.Inputs["plan"])))
	w.must(err)
	sent := plannedRun{Run: run, w: w}
	w.must(json.NewDecoder(zipped).Decode(&sent.sentPlan))
	return sent
}

// latest checks how many runs there are, and which jobs the last was sent. It returns that run.
func (w *world) latest(count int, jobs ...string) plannedRun {
	w.t.Helper()
	runs := w.Repo.Runs()
	if len(runs) != count {
		w.t.Fatalf("there are %d runs, want %d", len(runs), count)
	}
	run, got := w.planned(runs[count-1]), []string{}
	for _, job := range run.jobs() {
		got = append(got, job.short())
	}
	if !slices.Equal(got, jobs) {
		w.t.Fatalf("run %d was sent %q, want %q", count, got, jobs)
	}
	return run
}

// jobs has the canary first.
func (r plannedRun) jobs() (all []sentJob) {
	for _, job := range r.Canary {
		job.caller = "canary"
		all = append(all, job)
	}
	for _, batch := range r.Batches {
		for _, job := range batch.Jobs {
			job.caller = batch.Name
			all = append(all, job)
		}
	}
	return all
}

func (r plannedRun) carried() (jobs int) {
	for _, from := range r.Carry {
		jobs += len(from.Jobs)
	}
	return jobs
}

// fates says what becomes of some jobs, by their short names. The others pass.
type fates map[string]string

// Any other fate is the line that the job fails with.
const (
	keepsRunning = "keeps running"
	isCancelled  = "is cancelled"
	scoresLow    = "scores low"
	leavesNoRow  = "leaves no row"
	isSlow       = "is slow"
)

// play ends the jobs, and the run too unless one keeps running.
func (r plannedRun) play(special fates) {
	conclusion := "success"
	for _, one := range r.jobs() {
		switch fate := special[one.short()]; fate {
		case keepsRunning:
			r.Report(one.named(""))
		case isCancelled:
			r.Report(one.named("cancelled"))
		case "", scoresLow, leavesNoRow, isSlow:
			r.Upload("bmk_"+one.ID, files{"rows.json": one.rows(fate)})
			r.Report(one.named("success"))
		default:
			conclusion = "failure"
			r.Report(failedJob(one.named("").Name, fate))
		}
	}
	if !slices.Contains(slices.Collect(maps.Values(special)), keepsRunning) {
		if r.Collect && conclusion == "success" {
			r.Upload(example.BenchmarkArtifact, files{"rows.json": "[]"})
		}
		r.Finish(conclusion)
	}
	r.w.settle()
}

func (j sentJob) rows(fate string) string {
	var rows []string
	for _, conc := range j.Job.Concs {
		switch {
		case fate == leavesNoRow:
		case j.Eval && fate == scoresLow:
			rows = append(rows, fmt.Sprintf(`{"conc": %d, "task": "gsm8k", "score": 0.1}`, conc))
		case j.Eval:
			rows = append(rows, fmt.Sprintf(`{"conc": %d, "task": "gsm8k", "score": 0.95}`, conc))
		case fate == isSlow:
			rows = append(rows, fmt.Sprintf(`{"conc": %d, "tput_per_gpu": %d, "median_intvty": %d}`, conc, 50*conc, 4000/conc))
		default:
			rows = append(rows, fmt.Sprintf(`{"conc": %d, "tput_per_gpu": %d, "median_intvty": %d}`, conc, 100*conc, 4000/conc))
		}
	}
	return "[" + strings.Join(rows, ",") + "]"
}

// The jobs of a full sweep of bump, in the order that they are sent.
var allJobs = []string{"tp4 c4", "tp4 c8", "tp4 c16", "tp4 c32", "tp8 c4", "tp8 c8", "tp4 c32 eval"}

// labelled opens bump, applies a label and returns the first run, which must have the given jobs.
func (w *world) labelled(label string, jobs ...string) (request, plannedRun) {
	w.t.Helper()
	pr := w.open(bump())
	pr.label(maintainer, label)
	return pr, w.latest(1, jobs...)
}

// editMaster replaces a text in the head's master.
func (r request) editMaster(old, replacement string) {
	r.push(files{example.Master: strings.Replace(r.w.Repo.File(r.Head(), example.Master), old, replacement, 1)})
}
