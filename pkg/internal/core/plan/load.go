package plan

import (
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// RunnerLoad is what a plan asks of one runner label. It is stored under its fields' names.
type RunnerLoad struct {
	Runner  string
	Jobs    int
	GPUs    int // summed over the jobs
	Largest int // the GPUs of the largest job
}

// LoadsOf sums jobs up by runner.
func LoadsOf(jobs []Job) (loads []RunnerLoad) {
	runnerOf := func(job Job) string {
		runner, _ := job.Needs()
		return runner
	}
	for _, same := range group.By(jobs, runnerOf) {
		load := RunnerLoad{Runner: runnerOf(same[0]), Jobs: len(same)}
		for _, job := range same {
			_, gpus := job.Needs()
			load.GPUs, load.Largest = load.GPUs+gpus, max(load.Largest, gpus)
		}
		loads = append(loads, load)
	}
	return loads
}

// Loads returns what a sweep with the given options asks of the runners.
func (p Plan) Loads(options Options) []RunnerLoad { return LoadsOf(p.Jobs(options)) }
