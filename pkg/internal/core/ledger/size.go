package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Run is a pull request's sweep, with the jobs of all its attempts.
type Run struct {
	pull.Ref
	Sweep sweep.Sweep
	Jobs  []*ci.Job
}

// endOf returns the time up to which a job held its GPUs. A job whose end was never reported ends with its run, or counts nothing if that was rerun.
func (r *Run) endOf(job *ci.Job, now time.Time) time.Time {
	switch {
	case job.Done:
		return job.EndedAt
	case job.Attempt < r.Sweep.Attempt().Number:
		return job.StartedAt
	case r.Sweep.Live():
		return now
	}
	return r.Sweep.EndedAt
}

// sizedRun has each job that uses GPUs, once.
type sizedRun struct {
	*Run
	jobs []sizedJob
	// unsized is set if the run has benchmark jobs, and nothing tells which they are. jobs then has all its jobs, with no GPUs.
	unsized bool
}

type sizedJob struct {
	*ci.Job
	// runner is the label that the job asked for. The machine is Job.Runner.
	runner string
	gpus   Amount
}

// hasStarted asks for a machine too, because GitHub gives a start time to a job that was cancelled in the queue.
func (j sizedJob) hasStarted() bool { return j.Runner != "" && !j.StartedAt.IsZero() }

type repoLabel struct {
	repoID int64
	label  string
}

// sizeJobs gives each job its GPUs. A run that several pull requests follow belongs to the first that knows its plan.
func sizeJobs(runs []Run) (sized []sizedRun) {
	usual := map[repoLabel]plan.RunnerLoad{}
	for _, run := range runs {
		for _, load := range run.Sweep.Loads {
			key := repoLabel{run.Repo.ID, load.Runner}
			usual[key] = plan.RunnerLoad{Jobs: usual[key].Jobs + load.Jobs, GPUs: usual[key].GPUs + load.GPUs}
		}
	}
	// A followed run has the same correlation id in every pull request.
	for _, same := range group.By(runs, func(run Run) string { return run.Repo.String() + " " + run.Sweep.CorrelationID }) {
		first := slices.IndexFunc(same, func(run Run) bool { return len(run.Sweep.Loads) > 0 })
		sized = append(sized, same[max(first, 0)].size(usual))
	}
	return sized
}

// size takes a job's GPUs from the plan. Without a plan, it takes the mean of the sweep's jobs on that runner label, or else of the repository's.
func (r *Run) size(usual map[repoLabel]plan.RunnerLoad) sizedRun {
	type try struct {
		name, machine string
		startedAt     int64
		done          bool
	}
	// GitHub lists a job that passed again in each later attempt, with a new id and its old times.
	jobs := group.Unique(r.Jobs, func(job *ci.Job) try { return try{job.Name, job.Runner, job.StartedAt.Unix(), job.Done} })
	planned, own := map[string]sizedJob{}, map[string]plan.RunnerLoad{}
	for _, job := range r.Sweep.Jobs {
		planned[job.ID] = sizedJob{runner: job.Runner, gpus: Amount(job.GPUs)}
	}
	for _, load := range group.Filter(r.Sweep.Loads, func(load plan.RunnerLoad) bool { return load.Jobs > 0 }) {
		own[load.Runner] = load
	}
	run := sizedRun{Run: r, jobs: make([]sizedJob, 0, len(jobs))}
	for _, job := range jobs {
		sized := planned[job.PlanID]
		for _, label := range job.Labels {
			if load := cmp.Or(own[label], usual[repoLabel{r.Repo.ID, label}]); load.Jobs > 0 && !r.Sweep.SentPlan && own[sized.runner].Jobs == 0 {
				sized.runner, sized.gpus = label, Amount(load.GPUs)/Amount(load.Jobs)
			}
		}
		if sized.Job = job; sized.runner != "" {
			run.jobs = append(run.jobs, sized)
		}
	}
	if run.unsized = len(run.jobs) == 0 && r.Sweep.Attempt().Jobs > 0; run.unsized {
		run.jobs = group.Map(jobs, func(job *ci.Job) sizedJob { return sizedJob{Job: job, runner: strings.Join(job.Labels, ", ")} })
	}
	return run
}
