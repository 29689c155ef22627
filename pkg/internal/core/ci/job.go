package ci

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// JobKind is the part that a job plays in a sweep.
type JobKind int

// The kinds of job.
const (
	// Helper sets up or collects, and holds no GPU.
	Helper JobKind = iota
	// Canary measures one point before the others start.
	Canary
	Throughput
	Eval
)

// Job is one job of a run. What the CI system said of it is stored, as JSON.
type Job struct {
	ID         int64      `json:"id"`
	Ref        string     `json:"ref,omitempty"` // where its adapter finds it, if the id does not tell
	Name       string     `json:"name"`
	URL        string     `json:"url"`
	Runner     string     `json:"runner,omitempty"` // the machine
	Labels     []string   `json:"labels,omitempty"` // what it asked its runner to be
	Attempt    int        `json:"attempt"`
	Done       bool       `json:"done,omitempty"`
	Conclusion Conclusion `json:"conclusion,omitempty"`
	StartedAt  time.Time  `json:"started_at,omitzero"` // zero while it is queued
	EndedAt    time.Time  `json:"ended_at,omitzero"`
	// PlanID is the id of the planned job that it runs, or "" where that is not known.
	PlanID string `json:"plan_id,omitempty"`

	Kind JobKind `json:"-"`
	// FailureAnalysis is set for the jobs that NeedAnalysis returns. An adapter sets it if the CI system knows the cause.
	FailureAnalysis `json:"-"`
}

// Failed reports whether the job ended badly by itself, and not by being cancelled.
func (j Job) Failed() bool { return j.Conclusion == Failed || j.Conclusion == TimedOut }

// IsBenchmark reports whether the job uses GPUs.
func (j Job) IsBenchmark() bool { return j.Kind != Helper }

// LatestJobs returns the jobs that count for an attempt: its own, and the earlier successes that it did not run again.
func LatestJobs(all []Job, attempt int) []Job {
	newest := map[string]int{}
	for _, job := range all {
		newest[job.Name] = max(newest[job.Name], job.Attempt)
	}
	return slices.DeleteFunc(slices.Clone(all), func(job Job) bool {
		return job.Attempt < newest[job.Name] || job.Attempt < attempt && job.Conclusion != Succeeded
	})
}

// RealFailures returns the indexes of the jobs that failed by themselves. It leaves out cancelled jobs, and helper jobs if a benchmark failed.
func RealFailures(jobs []Job) []int {
	var benchmarks, others []int
	for i, job := range jobs {
		if job.Failed() && job.IsBenchmark() {
			benchmarks = append(benchmarks, i)
		} else if job.Failed() {
			others = append(others, i)
		}
	}
	if len(benchmarks) == 0 {
		benchmarks = others
	}
	slices.SortStableFunc(benchmarks, func(a, b int) int {
		return cmp.Or(jobs[a].EndedAt.Compare(jobs[b].EndedAt), cmp.Compare(jobs[a].ID, jobs[b].ID))
	})
	return benchmarks
}

// CountEnded counts the jobs that are done.
func CountEnded(jobs []Job) int {
	return group.CountIf(jobs, func(job Job) bool { return job.Done })
}
