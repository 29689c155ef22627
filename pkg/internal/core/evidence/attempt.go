package evidence

import (
	"cmp"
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
	Cancelled   int           `json:"cancelled,omitempty"`
	Canaries    int           `json:"canaries_passed"`
	Evals       int           `json:"evals"`
	EvalsPassed int           `json:"evals_passed"`
	// Unfinished counts the jobs of any kind that failed or were cancelled.
	Unfinished int      `json:"unfinished"`
	Failures   Failures `json:"failures"` // the earliest first
}

// Failure is a job that really failed.
type Failure struct {
	JobID  int64  `json:"job_id"`
	Name   string `json:"name"`
	URL    string `json:"url"`
	Runner string `json:"runner"`
	ci.Diagnosis
	// OtherPulls are the other pull requests that its machine has failed lately.
	OtherPulls []int     `json:"other_pulls,omitempty"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
}

// Summarize counts the jobs of a run's latest attempt.
func Summarize(run ci.Run) Attempt {
	attempt := Attempt{Number: run.Attempt, Conclusion: run.Conclusion, Failures: Failures{}}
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
		count(&attempt.Cancelled, job.Conclusion == ci.Cancelled)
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
		failure := Failure{JobID: job.ID, Name: job.Name, URL: job.URL, Runner: job.Runner, Diagnosis: job.Diagnosis, EndedAt: job.EndedAt}
		attempt.Failures = append(attempt.Failures, failure)
	}
	return attempt
}

// JobTime is how long some throughput jobs that passed took in all.
type JobTime struct {
	Jobs    int `json:"jobs"`
	Seconds int `json:"seconds"`
}

// JobTimes sums up, by runner label, the throughput jobs that passed.
func JobTimes(jobs []ci.Job) map[string]JobTime {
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
