package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Job is the points that one CI job measures in turn. They are of one kind and one row.
type Job struct {
	// ID is 12 hex digits that change with the points, or a workload's path.
	ID     string
	Points []Point
	// Ref is the commit to run, if that is not the run's own.
	Ref string
}

// Jobs groups points into jobs, and keeps their order.
func Jobs(points []Point) []Job {
	type key struct {
		kind Kind
		row  *matrix.Row
		id   ID
	}
	var jobs []Job
	for _, own := range group.By(points, func(p Point) key {
		if p.Kind != Workload && p.Row.IsOneJob() {
			return key{kind: p.Kind, row: p.Row}
		}
		return key{id: p.ID}
	}) {
		job := Job{ID: fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, IDs(own)))), Points: own}
		if job.Kind() == Workload {
			job.ID = own[0].Workload.Path
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// Kind is that of the job's points.
func (j Job) Kind() Kind { return j.Points[0].Kind }

// Spec is the job as the launch script gets it. A workload has none.
func (j Job) Spec() matrix.Job {
	spec := matrix.Job{Row: j.Points[0].Row}
	for _, point := range j.Points {
		spec.Concs = append(spec.Concs, point.Conc)
	}
	return spec
}

// Name describes the job in a line.
func (j Job) Name() string {
	switch j.Kind() {
	case Workload:
		return j.Points[0].Workload.Name
	case Eval:
		return j.Spec().Name() + " eval"
	default:
		return j.Spec().Name()
	}
}

// Needs returns the job's runner label, which for a workload is its GPU profile, and the GPUs that it holds.
func (j Job) Needs() (runner string, gpus int) {
	first := j.Points[0]
	if first.Kind == Workload {
		return first.Workload.GPU, first.Workload.GPUs
	}
	return first.Row.Runner(), first.Row.GPUs()
}

// SplitCanary sets apart the jobs to run first: those with a slot that failed last time,
// or else the single-node fixed-length job with the lowest concurrency. There may be none.
func SplitCanary(jobs []Job, failedSlots map[string]bool) (canary, rest []Job) {
	cheapest := -1
	for i, job := range jobs {
		first := job.Points[0]
		mayBeCanary := first.Kind == Throughput && first.Row.Scenario == matrix.FixedSeqLen && !first.Row.MultiNode()
		if mayBeCanary && (cheapest < 0 || first.Conc < jobs[cheapest].Points[0].Conc) {
			cheapest = i
		}
		if len(canary) < maxBatch && slices.ContainsFunc(job.Points, func(p Point) bool { return failedSlots[p.ID.Slot()] }) {
			canary = append(canary, job)
		} else {
			rest = append(rest, job)
		}
	}
	if len(canary) > 0 || cheapest < 0 {
		return canary, rest
	}
	return []Job{jobs[cheapest]}, slices.Delete(rest, cheapest, cheapest+1)
}
