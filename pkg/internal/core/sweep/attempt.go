package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// Attempt sums up one attempt of a run. Its counts are of benchmark jobs, evals
// included and skipped ones left out.
type Attempt struct {
	Number      int           `json:"number"`
	Conclusion  ci.Conclusion `json:"conclusion"` // "" while it runs
	Jobs        int           `json:"jobs"`
	Done        int           `json:"done"`
	Passed      int           `json:"passed"`
	Canaries    int           `json:"canaries_passed"`
	Evals       int           `json:"evals"`
	EvalsPassed int           `json:"evals_passed"`
	// Unfinished counts the jobs of any kind that failed or were cancelled.
	Unfinished int       `json:"unfinished"`
	Failures   []Failure `json:"failures"` // the earliest first
}

// Failure is a job that really failed.
type Failure struct {
	JobID  int64  `json:"job_id"`
	Name   string `json:"name"`
	URL    string `json:"url"`
	Runner string `json:"runner"`
	ci.Diagnosis
	// OtherPulls are the other pull requests that its machine had failed lately.
	OtherPulls []int     `json:"other_pulls,omitempty"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
}

func summarize(run ci.Run) Attempt {
	attempt := Attempt{Number: run.Attempt, Conclusion: run.Conclusion, Failures: []Failure{}}
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	for _, job := range run.Jobs {
		count(&attempt.Unfinished, job.Failed() || job.Conclusion == ci.Cancelled)
		if !job.IsBenchmark() {
			continue
		}
		passed, skipped := job.Conclusion == ci.Succeeded, job.Conclusion == ci.Skipped
		count(&attempt.Jobs, !skipped)
		count(&attempt.Done, job.Done && !skipped)
		count(&attempt.Passed, passed)
		count(&attempt.Canaries, passed && job.Kind == ci.Canary)
		count(&attempt.Evals, job.Kind == ci.Eval && !skipped)
		count(&attempt.EvalsPassed, job.Kind == ci.Eval && passed)
	}
	for _, i := range ci.RealFailures(run.Jobs) {
		job := run.Jobs[i]
		if run.Conclusion == ci.Succeeded && !job.IsBenchmark() {
			continue // the pipeline allows it to fail
		}
		job.Cause = cmp.Or(job.Cause, config.UnknownCause)
		attempt.Failures = append(attempt.Failures, Failure{job.ID, job.Name, job.URL, job.Runner, job.Diagnosis, job.OtherPulls, job.EndedAt})
	}
	return attempt
}

// skippedPlanned reports whether a whole kind of job that the plan has was skipped.
func (a Attempt) skippedPlanned(sweep *Sweep, jobs []ci.Job) bool {
	count := func(nodeKind string, kind ci.JobKind, conclusion ci.Conclusion) (n int) {
		for _, job := range jobs {
			if job.NodeKind == nodeKind && job.Kind == kind && job.Conclusion == conclusion {
				n++
			}
		}
		return n
	}
	for kind, planned := range sweep.PlannedKinds {
		// A canary that is not named as multi-node is one of the single-node jobs.
		planned -= count(kind, ci.Canary, ci.Succeeded)
		if kind == ci.SingleNode {
			planned -= count("", ci.Canary, ci.Succeeded)
		}
		if planned > 0 && count(kind, ci.Throughput, ci.Skipped) > 0 && count(kind, ci.Throughput, ci.Succeeded) == 0 {
			return true
		}
	}
	// After a canary alone, any skipped job may be the matrix, whatever it is called.
	onlyCanary := a.Canaries > 0 && a.Passed-a.EvalsPassed == a.Canaries
	return onlyCanary && sweep.Planned > a.Canaries && slices.ContainsFunc(jobs, func(job ci.Job) bool { return job.Conclusion == ci.Skipped })
}

// outcome judges an attempt that has ended. planned is the least number of throughput jobs that it should have had.
func (a Attempt) outcome(sweep *Sweep, planned int, jobs []ci.Job) Outcome {
	throughput := a.Passed - a.EvalsPassed
	skippedBenchmark := slices.ContainsFunc(jobs, func(job ci.Job) bool { return job.Conclusion == ci.Skipped && job.IsBenchmark() })
	measuredNothing := a.Passed == 0 || sweep.Planned > 0 && throughput == 0
	skippedSome := throughput < planned && skippedBenchmark || a.skippedPlanned(sweep, jobs)
	switch {
	case len(a.Failures) > 0:
		return Failed
	case a.Conclusion == ci.Cancelled, a.Conclusion == ci.Succeeded && a.Passed < a.Jobs:
		return Cancelled
	case a.Conclusion != ci.Succeeded && a.Conclusion != ci.Skipped:
		return Failed
	case measuredNothing, skippedSome:
		return Empty
	}
	return Passed
}

// Retryable reports whether a rerun can mend every failure.
func (a Attempt) Retryable() bool {
	onlyInfrastructure := !slices.ContainsFunc(a.Failures, func(f Failure) bool { return f.Cause != config.Infrastructure })
	return len(a.Failures) > 0 && onlyInfrastructure && a.MachinesAlike() < severalMachines
}

// SharedRunner returns the one machine that several failures all ran on, or "".
func (a Attempt) SharedRunner() string {
	if len(a.Failures) < 2 || slices.ContainsFunc(a.Failures, func(f Failure) bool { return f.Runner != a.Failures[0].Runner }) {
		return ""
	}
	return a.Failures[0].Runner
}

// JobTime is how long some throughput jobs that passed took in all.
type JobTime struct {
	Jobs    int `json:"jobs"`
	Seconds int `json:"seconds"`
}

func jobTimes(jobs []ci.Job) map[string]JobTime {
	times := map[string]JobTime{}
	for _, job := range jobs {
		measured := job.Conclusion == ci.Succeeded && job.IsBenchmark() && job.Kind != ci.Eval
		timed := !job.StartedAt.IsZero() && job.EndedAt.After(job.StartedAt)
		if !measured || !timed {
			continue
		}
		for _, label := range job.Labels {
			times[label] = JobTime{times[label].Jobs + 1, times[label].Seconds + int(job.EndedAt.Sub(job.StartedAt).Seconds())}
		}
	}
	return times
}
