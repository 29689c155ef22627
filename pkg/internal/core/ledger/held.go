package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Load is some jobs, and their GPUs in all.
type Load struct {
	Jobs int    `json:"jobs"`
	GPUs Amount `json:"gpus"`
}

// Demand is what is running and what waits.
type Demand struct {
	Held Load `json:"held"`
	// Queued includes the planned jobs that the CI system has not created yet.
	Queued Load `json:"queued"`
	// Estimated is set if some of the GPUs are not from a plan.
	Estimated bool `json:"estimated"`
}

// Runner is the demand on one runner label. docs/openapi.yaml describes its JSON.
type Runner struct {
	Name string `json:"name"`
	Demand
	Sweeps []Share `json:"sweeps"`
}

// Share is one live sweep's demand on one runner label.
type Share struct {
	Ref    pull.Ref `json:"-"`
	Number int      `json:"pull"`
	RunURL string   `json:"run_url"`
	Demand
	Machines []Machine `json:"machines"`

	runner string
}

// Machine is a machine with the job that runs on it.
type Machine struct {
	Name  string    `json:"name"`
	Job   string    `json:"job"`
	URL   string    `json:"url"`
	GPUs  Amount    `json:"gpus"`
	Since time.Time `json:"since"`
}

// runnersOf returns the runner labels that live sweeps hold or wait for, by name.
func runnersOf(runs []sizedRun) []Runner {
	shares := group.FlatMap(group.Filter(runs, func(run sizedRun) bool { return run.Sweep.Live() }), sizedRun.shares)
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(a.runner, b.runner) })
	return group.Map(group.By(shares, func(share Share) string { return share.runner }), func(shares []Share) Runner {
		runner := Runner{Name: shares[0].runner, Sweeps: shares}
		for _, share := range shares {
			runner.Held.add(share.Held)
			runner.Queued.add(share.Queued)
			runner.Estimated = runner.Estimated || share.Estimated
		}
		return runner
	})
}

func (l *Load) add(more Load) { l.Jobs, l.GPUs = l.Jobs+more.Jobs, l.GPUs+more.GPUs }

// shares splits the jobs that have not ended by runner label.
func (r sizedRun) shares() []Share {
	r.jobs = group.Filter(r.jobs, func(job sizedJob) bool {
		return job.Attempt >= r.Sweep.Attempt().Number || job.Conclusion == ci.Succeeded
	})
	unended := group.Filter(r.jobs, func(job sizedJob) bool { return !job.Done })
	return group.Map(group.By(append(unended, r.uncreated()...), func(job sizedJob) string { return job.runner }), func(jobs []sizedJob) Share {
		share := Share{Ref: r.Ref, Number: r.Number, RunURL: r.Sweep.RunURL, Machines: []Machine{}, runner: jobs[0].runner}
		share.Estimated = !r.Sweep.SentPlan
		for _, job := range jobs {
			if job.hasStarted() {
				share.Held.add(Load{1, job.gpus})
				share.Machines = append(share.Machines, Machine{job.Runner, job.Name, job.URL, job.gpus, job.StartedAt})
			} else {
				share.Queued.add(Load{1, job.gpus})
			}
		}
		return share
	})
}

// uncreated returns the planned jobs that the CI system has not reported, such as those behind a canary.
func (r sizedRun) uncreated() (jobs []sizedJob) {
	if r.Sweep.Stopping() || r.Sweep.IsHeld() || r.unsized {
		return nil
	}
	reported := group.Set(r.jobs, func(job sizedJob) string { return job.PlanID })
	for _, job := range r.Sweep.Jobs {
		if !reported[job.ID] {
			jobs = append(jobs, sizedJob{Job: &ci.Job{}, runner: job.Runner, gpus: Amount(job.GPUs)})
		}
	}
	for _, load := range r.Sweep.Loads {
		if count := load.Jobs - group.CountIf(r.jobs, func(job sizedJob) bool { return job.runner == load.Runner }); count > 0 && !r.Sweep.SentPlan {
			jobs = append(jobs, slices.Repeat([]sizedJob{{Job: &ci.Job{}, runner: load.Runner, gpus: Amount(load.GPUs) / Amount(load.Jobs)}}, count)...)
		}
	}
	return jobs
}
