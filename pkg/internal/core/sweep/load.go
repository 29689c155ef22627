package sweep

import (
	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/config"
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

// Scope returns how much of a plan the request runs.
func (r Request) Scope() Scope {
	switch {
	case r.Has(config.EvalsOnly):
		return EvalsOnly
	case r.Mode.Trim:
		return Trimmed
	}
	return Whole
}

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
func (s Scope) Loads(plan matrix.Plan) []RunnerLoad { return Loads(s.Of(plan).Jobs()) }

// RunnerLoad is what a plan asks of one runner label. It is stored under its fields' names.
type RunnerLoad struct {
	Runner  string
	Jobs    int
	GPUs    int // summed over the jobs
	Largest int // the GPUs of the largest job
}

// Loads sums jobs up by runner.
func Loads(jobs []matrix.Job) []RunnerLoad {
	var loads []RunnerLoad
	for _, same := range group.By(jobs, func(job matrix.Job) string { return job.Row.Runner() }) {
		load := RunnerLoad{Runner: same[0].Row.Runner(), Jobs: len(same)}
		for _, job := range same {
			load.GPUs += job.Row.GPUs()
			load.Largest = max(load.Largest, job.Row.GPUs())
		}
		loads = append(loads, load)
	}
	return loads
}
