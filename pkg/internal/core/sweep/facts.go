package sweep

import (
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Facts are the world as it was read for one decision.
type Facts struct {
	// Now is a time from before Runs were read.
	Now time.Time
	// Since is the time before which labels were meant for something else.
	Since time.Time
	// CorrelationID is an unused one, should a sweep start.
	CorrelationID string
	Pull          pull.PullRequest
	Settings      config.Sweep
	// ShownSweep is the correlation id of the sweep that the head's check shows, or "".
	ShownSweep string
	// Served is false when the pull request is aimed at a branch that is not served.
	Served bool
	// TargetWasReset is set when the target branch has dropped the last merge base, so that the same head is another change.
	TargetWasReset bool
	// Review is nil when the head could not be reviewed.
	Review *Review
	CI     ci.Capabilities
	// Events are new since the last decision, and were loaded before Pull was read.
	Events []pull.Event
	// Runs holds what was found for State.Watched, and the followed workflows'
	// runs for the head.
	Runs []ci.Run
	// ReadsResults is set where a sweep needs its results to pass. Results holds, by run id, those that have been read.
	ReadsResults bool
	Results      map[int64]JudgedResults
	// ReadFailed is set when a run, a list of them, or something else that could speak against
	// spending GPU time could not be read. What is missing from Runs then proves nothing.
	ReadFailed bool
	// Access has that of the people whose labels and reruns may be acted on, as it is now.
	Access map[string]pull.Access
	// SharedRunIDs are the external runs that another open pull request still wants.
	SharedRunIDs []int64
}

// Review is what a sweep needs to know of the head's review.
type Review struct {
	MergeBase string
	// Key is equal for two heads when a sweep of one is as good as of the other.
	Key            string
	Whole, Trimmed Size
	HasEvals       bool
	// EvalLoads name the runners that the evals may run on.
	EvalLoads []RunnerLoad
	// Workloads are the paths of the plan's.
	Workloads []string
	// Partial means that the plan is not known, as a file does not parse.
	Partial bool
	Skip    bool // the head's message has [skip-sweep]
	// Findings include those that a comment in the file silences.
	Findings []review.Finding
	// Commits are the pull request's.
	Commits []string
}

// Size counts a plan's throughput jobs.
type Size struct {
	Jobs int
	// Kinds counts the fixed-length ones by node kind, which their names start with.
	Kinds map[string]int
	Loads []RunnerLoad
}

// SizeOf counts a plan.
func SizeOf(plan matrix.Plan) Size {
	jobs := plan.Jobs()
	size := Size{Jobs: len(jobs) + len(plan.Workloads), Kinds: map[string]int{}, Loads: Loads(jobs, plan.Workloads...)}
	for _, job := range jobs {
		if job.Row.Scenario == matrix.FixedSeqLen {
			size.Kinds[job.NodeKind()]++
		}
	}
	return size
}

// size returns what a request comes to.
func (r *Review) size(request Request) Size {
	switch {
	case request.Has(config.EvalsOnly):
		return Size{}
	case request.Mode.Trim:
		return r.Trimmed
	}
	return r.Whole
}
