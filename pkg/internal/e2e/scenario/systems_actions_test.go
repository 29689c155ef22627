package scenario

import (
	"cmp"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/githubtest"
)

type onActions struct{ w *world }

func (onActions) settings(lines ...string) files { return sweepSettings(lines...) }
func (onActions) bump(tag string) files          { return example.Bump(8, tag) }
func (onActions) mistaken() files                { return unknownKey() }
func (onActions) script() string                 { return example.Script }

func (a onActions) allRuns() (runs []anyRun) {
	for _, run := range a.w.Repo.Runs() {
		runs = append(runs, workflowRun{run})
	}
	return runs
}

func (a onActions) lag(delay time.Duration) {
	a.w.Hub.Configure(func(o *githubtest.Options) { o.ListingDelay = delay })
}

type workflowRun struct{ *githubtest.Run }

func (r workflowRun) standing() string      { return cmp.Or(ended(r.Run), "running") }
func (r workflowRun) head() string          { return r.Inputs["ref"] }
func (r workflowRun) correlationID() string { return ci.CorrelationIDIn(r.Title) }
func (r workflowRun) fail(line string)      { r.Finish("failure", failedJob("canary / a", line)) }

func (r workflowRun) attempts() int {
	attempt, _ := r.State()
	return attempt
}

func (r workflowRun) pass() {
	r.Finish("success", plannedJobs()...)
}

// plannedJobs are those of a full sweep of bump, all passed.
func plannedJobs() []githubtest.Job {
	jobs := []githubtest.Job{job("canary / a", "success"), job("single-node eval / b", "success")}
	for _, name := range "bcdef" {
		jobs = append(jobs, job("single-node / "+string(name), "success"))
	}
	return jobs
}

func (r workflowRun) cancelAfter(line string) {
	r.Report(failedJob("single-node / a", line), job("single-node / b", ""))
	r.Cancel(admin)
}
