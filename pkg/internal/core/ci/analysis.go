package ci

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// At most this many cancelled jobs are analyzed, the longest-running first.
const maxCancelledExamined = 30

// A job that was cancelled without a runner, after this long, may have met GitHub's limit of 24 hours in the queue.
const nearQueueLimit = 23 * time.Hour

// Notes are what the CI system itself says of a job.
type Notes struct {
	// Text holds its messages, one a line.
	Text string
	// TimeLimit is its message about a job that ran past its limit, or "".
	TimeLimit string
	// NoRunner says that the job was cancelled because no runner took it, or is "".
	NoRunner string
	// Interrupted is set when someone cancelled the whole run.
	Interrupted bool
}

// FailureAnalysis is what was found out about a job that did not pass.
type FailureAnalysis struct {
	Diagnosis
	TimedOut    bool `json:"timed_out,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
}

// NeedAnalysis returns the indexes of the jobs to analyze: the real failures, and the benchmarks that were cancelled on a runner
// or after a long wait. A job past a time limit may look cancelled. If we stopped the run, cancelled jobs are left out.
func NeedAnalysis(jobs []Job, stoppedByUs bool) []int {
	ranFor := func(i int) time.Duration { return jobs[i].EndedAt.Sub(jobs[i].StartedAt) }
	var cancelled []int
	for i, job := range jobs {
		// GitHub gives a job that never began the time of its creation as its start.
		waitedLong := !job.StartedAt.IsZero() && ranFor(i) >= nearQueueLimit
		if job.Conclusion == Cancelled && job.IsBenchmark() && (job.Runner != "" || waitedLong) && !stoppedByUs {
			cancelled = append(cancelled, i)
		}
	}
	slices.SortStableFunc(cancelled, func(a, b int) int { return cmp.Compare(ranFor(b), ranFor(a)) })
	return append(RealFailures(jobs), cancelled[:min(len(cancelled), maxCancelledExamined)]...)
}

// WithAnalysis returns the job as it turned out to have ended.
func (j Job) WithAnalysis(found FailureAnalysis) Job {
	j.FailureAnalysis = found
	if found.TimedOut {
		j.Conclusion = TimedOut
	}
	return j
}

// A fail-fast run ends its other jobs within this time of the failure.
const failFastLag = 6 * time.Minute

// WasInterrupted reports whether a cancelled run was stopped by someone, and not by
// a failure under fail-fast.
func WasInterrupted(jobs []Job) bool {
	cancelledSome := false
	for _, job := range jobs {
		if job.Conclusion != Cancelled {
			continue
		}
		followsFailure := slices.ContainsFunc(jobs, func(other Job) bool { return other.Failed() && job.EndedAt.Sub(other.EndedAt).Abs() <= failFastLag })
		if job.Interrupted || !followsFailure {
			return true
		}
		cancelledSome = true
	}
	return !cancelledSome
}

// Diagnosis is why a job failed, by its log.
type Diagnosis struct {
	Cause config.Cause `json:"cause"`
	// Line is the line that decided the cause or, if none did, the most informative line.
	Line    string `json:"line"`
	LogRead bool   `json:"log_read"`
	// Pending is set while the log waits to be read for the first time.
	Pending bool `json:"-"`
}
