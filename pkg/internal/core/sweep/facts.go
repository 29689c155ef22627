package sweep

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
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
	// Served is false when the pull request is aimed at a branch that is known not to be served.
	Served bool
	// BaseChanged is set when the merge base is not that of the last decision, so that the same head may be another change.
	BaseChanged bool
	// Review is nil when the head could not be reviewed.
	Review *Review
	CI     ci.Capabilities
	// Events are new since the last decision, and were loaded before Pull was read.
	Events []pull.Event
	// Runs holds what was found for State.Watched, and the followed workflows'
	// runs for the head.
	Runs []ci.Run
	// Results are the settings for judging rows. Readings holds, by run id, what has been read of the runs in State.RunsToJudge.
	Results  results.Judge
	Readings map[int64]evidence.Reading
	// Durations are those of the head's configs.
	Durations evidence.Durations
	Usage     Usage
	// SettingsInvalid is set when Settings are only the defaults, as the repository's have a mistake.
	SettingsInvalid bool
	// ReadFailed is set when a run, a list of them, or something else that could speak against
	// spending GPU time could not be read. What is missing from Runs then proves nothing.
	ReadFailed bool
	// Access has that of the people whose labels and reruns may be acted on, as it is now.
	Access map[string]pull.Access
	// SharedRunIDs are the external runs that another open pull request still wants.
	SharedRunIDs []int64
}

// Usage is what the limits are compared with. Each part is 0 unless its limit is set.
type Usage struct {
	// GPUHours is what the pull request's runs have spent.
	GPUHours float64
	// AuthorsSweeps counts the author's other pull requests that have a sweep running.
	AuthorsSweeps int
}

// Review is what a sweep needs to know of the head's review.
type Review struct {
	MergeBase string
	// Key is equal for two heads when a sweep of one is as good as of the other.
	Key  string
	Plan plan.Plan
	// Entry gives what the head has at a path.
	Entry func(path string) repo.Entry
	// Partial means that the plan is not known, as a file does not parse.
	Partial bool
	Skip    bool // the head's message has [skip-sweep]
	// Findings include those that a comment in the file silences.
	Findings []review.Finding
	// Commits are the pull request's.
	Commits []string
}

// ReviewOf takes from the review of a head what a sweep needs. commits are the pull request's.
func ReviewOf(report *review.Report, head *repo.Commit, commits []string) *Review {
	return &Review{
		MergeBase: report.Base, Key: report.SweepKey, Plan: plan.Of(report), Entry: head.Entry,
		Partial: report.Partial, Findings: slices.Concat(report.Findings, report.Ignored), Commits: commits,
	}
}
