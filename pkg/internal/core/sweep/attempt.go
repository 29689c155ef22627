package sweep

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
)

// Attempt sums up one attempt of a run. Its counts are of benchmark jobs, evals
// included and skipped ones left out.
type Attempt struct {
	Number      int    `json:"number"`
	Conclusion  string `json:"conclusion"` // GitHub's, or "" while it runs
	Jobs        int    `json:"jobs"`
	Done        int    `json:"done"`
	Passed      int    `json:"passed"`
	Canaries    int    `json:"canaries_passed"`
	Evals       int    `json:"evals"`
	EvalsPassed int    `json:"evals_passed"`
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
	Diagnosis
}

func (j Job) failed() bool { return j.Conclusion == "failure" || j.Conclusion == "timed_out" }

// isEval reports whether the job measures accuracy, not throughput.
func (j Job) isEval() bool { return strings.Contains(j.Name, "eval /") }

// isBenchmark tells the jobs that use GPUs from those that set up and collect.
func (j Job) isBenchmark(settings config.Sweep) bool {
	return j.isEval() || slices.ContainsFunc(settings.Jobs, func(prefix string) bool { return strings.HasPrefix(j.Name, prefix) })
}

// LatestJobs reduces the jobs of all attempts to those that count for the given
// one: its own, and the earlier successes that it did not run again.
func LatestJobs(all []Job, attempt int) []Job {
	newest := map[string]int{}
	for _, job := range all {
		newest[job.Name] = max(newest[job.Name], job.Attempt)
	}
	return slices.DeleteFunc(slices.Clone(all), func(job Job) bool {
		return job.Attempt < newest[job.Name] || job.Attempt < attempt && job.Conclusion != "success"
	})
}

// RealFailures returns the indexes of the jobs that failed by themselves. A job
// that fail-fast cancelled did not, nor did a collector that follows a failed benchmark.
func RealFailures(jobs []Job, settings config.Sweep) []int {
	var benchmarks, others []int
	for i, job := range jobs {
		if job.failed() && job.isBenchmark(settings) {
			benchmarks = append(benchmarks, i)
		} else if job.failed() {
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

func summarize(run Run, settings config.Sweep) Attempt {
	attempt := Attempt{Number: run.Attempt, Conclusion: run.Conclusion, Failures: []Failure{}}
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	for _, job := range run.Jobs {
		count(&attempt.Unfinished, job.failed() || job.Conclusion == "cancelled")
		if !job.isBenchmark(settings) {
			continue
		}
		passed, skipped := job.Conclusion == "success", job.Conclusion == "skipped"
		count(&attempt.Jobs, !skipped)
		count(&attempt.Done, job.Done && !skipped)
		count(&attempt.Passed, passed)
		count(&attempt.Canaries, passed && strings.HasPrefix(job.Name, "canary"))
		count(&attempt.Evals, job.isEval() && !skipped)
		count(&attempt.EvalsPassed, job.isEval() && passed)
	}
	for _, i := range RealFailures(run.Jobs, settings) {
		job := run.Jobs[i]
		job.Diagnosis.Cause = cmp.Or(job.Diagnosis.Cause, config.UnknownCause)
		attempt.Failures = append(attempt.Failures, Failure{job.ID, job.Name, job.URL, job.Runner, job.Diagnosis})
	}
	return attempt
}

// passedOver reports whether some jobs that match were skipped, and none passed.
func passedOver(jobs []Job, matches func(Job) bool) bool {
	has := func(conclusion string) bool {
		return slices.ContainsFunc(jobs, func(job Job) bool { return job.Conclusion == conclusion && matches(job) })
	}
	return has("skipped") && !has("success")
}

// skippedPlanned reports whether a whole kind of job that the plan has was skipped.
func (a Attempt) skippedPlanned(sweep *Sweep, jobs []Job) bool {
	for kind, planned := range sweep.PlannedKinds {
		if kind == "single-node" {
			planned -= a.Canaries
		}
		if planned > 0 && passedOver(jobs, func(job Job) bool { return strings.HasPrefix(job.Name, kind) && !job.isEval() }) {
			return true
		}
	}
	// A matrix that was skipped keeps its name unexpanded, so any skipped job may be it.
	onlyCanary := a.Canaries > 0 && a.Passed-a.EvalsPassed == a.Canaries
	return onlyCanary && sweep.Planned > a.Canaries && slices.ContainsFunc(jobs, func(job Job) bool { return job.Conclusion == "skipped" })
}

func (a Attempt) outcome(sweep *Sweep, jobs []Job) Outcome {
	throughput := a.Passed - a.EvalsPassed
	switch {
	case len(a.Failures) > 0:
		return Failed
	case a.Conclusion == "cancelled" || a.Conclusion == "success" && a.Passed < a.Jobs:
		return Cancelled
	case a.Conclusion != "success" && a.Conclusion != "skipped":
		return Failed
	case a.Passed == 0, sweep.Planned > 0 && throughput == 0, a.skippedPlanned(sweep, jobs):
		return Empty
	}
	return Passed
}

// Retryable reports whether a rerun can mend every failure.
func (a Attempt) Retryable() bool {
	return len(a.Failures) > 0 && !slices.ContainsFunc(a.Failures, func(f Failure) bool { return f.Cause != config.Infrastructure })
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

func jobTimes(jobs []Job, settings config.Sweep) map[string]JobTime {
	times := map[string]JobTime{}
	for _, job := range jobs {
		if job.Conclusion != "success" || !job.isBenchmark(settings) || job.isEval() || job.StartedAt.IsZero() || !job.EndedAt.After(job.StartedAt) {
			continue
		}
		for _, label := range job.Labels {
			times[label] = JobTime{times[label].Jobs + 1, times[label].Seconds + int(job.EndedAt.Sub(job.StartedAt).Seconds())}
		}
	}
	return times
}
