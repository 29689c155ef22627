package plan

import (
	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Scope is how much of a plan a sweep runs. A point has the least that runs it, or 0.
type Scope int

// The scopes, from the least. Their numbers are stored.
const (
	EvalsOnly Scope = iota + 1
	Trimmed
	Whole
)

// Of returns that much of a plan.
func (s Scope) Of(plan matrix.Plan) matrix.Plan {
	switch s {
	case EvalsOnly:
		return matrix.Plan{Evals: plan.Evals}
	case Trimmed:
		return plan.Trim()
	default:
		return plan
	}
}

// Loads returns what that much of a plan asks of the runners.
func (s Scope) Loads(plan matrix.Plan) []RunnerLoad {
	plan = s.Of(plan)
	return Loads(plan.Jobs(), plan.Workloads...)
}

// RunnerLoad is what a plan asks of one runner label. It is stored under its fields' names.
type RunnerLoad struct {
	Runner  string
	Jobs    int
	GPUs    int // summed over the jobs
	Largest int // the GPUs of the largest job
}

// Loads sums jobs up by runner. A workload's runner is its profile.
func Loads(jobs []matrix.Job, workloads ...matrix.Workload) []RunnerLoad {
	var each, loads []RunnerLoad
	for _, job := range jobs {
		each = append(each, RunnerLoad{Runner: job.Row.Runner(), GPUs: job.Row.GPUs()})
	}
	for _, workload := range workloads {
		each = append(each, RunnerLoad{Runner: workload.GPU, GPUs: workload.GPUs})
	}
	for _, same := range group.By(each, func(job RunnerLoad) string { return job.Runner }) {
		load := RunnerLoad{Runner: same[0].Runner, Jobs: len(same)}
		for _, job := range same {
			load.GPUs += job.GPUs
			load.Largest = max(load.Largest, job.GPUs)
		}
		loads = append(loads, load)
	}
	return loads
}

// LoadsOf sums planned jobs up by runner.
func LoadsOf(jobs []Job) []RunnerLoad {
	var specs []matrix.Job
	var workloads []matrix.Workload
	for _, job := range jobs {
		if job.Kind() == Workload {
			workloads = append(workloads, *job.Points[0].Workload)
		} else {
			specs = append(specs, job.Spec())
		}
	}
	return Loads(specs, workloads...)
}
