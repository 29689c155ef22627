package state

import (
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// Status is where a pull request stands. It is worked out together with the checks
// and the summary, and the pages only show it.
type Status struct {
	Head    string `json:"head"`
	Title   string `json:"title"`
	Author  string `json:"author"`
	RepoURL string `json:"repo_url"`
	// ReviewKey changes when the stored review must.
	ReviewKey string `json:"review_key"`
	// ResultsKey names the stored report on the results of the run ResultsRun, or is "".
	ResultsKey string `json:"results_key,omitempty"`
	ResultsRun int64  `json:"results_run,omitempty"`
	// Checks are the head's, as they were posted.
	Checks []CheckStatus `json:"checks"`
	// Next is what the pull request waits for.
	Next string `json:"next"`
	// Waived gives, by finding id, the sentence that tells who waived it and why.
	Waived map[string]string `json:"waived,omitempty"`
	// Scope and Loads are those of the head's sweep, else of the one that the labels ask for, else of a whole one.
	Scope plan.Scope        `json:"scope"`
	Loads []plan.RunnerLoad `json:"loads,omitempty"`
	// Points is what is said of the points in Scope, such as "will run" or "ran".
	Points string `json:"points,omitempty"`
	// Sweeps are by correlation id.
	Sweeps map[string]SweepStatus `json:"sweeps,omitempty"`
	Reuse  *sweep.Reuse           `json:"reuse,omitempty"`
}

// SweepStatus is one sweep, in the words of its check.
type SweepStatus struct {
	// State is as in CheckStatus.
	State string `json:"state"`
	Title string `json:"title"`
	// Note tells why it is cancelled, or what the CI system refused.
	Note string `json:"note,omitempty"`
	// Done and Total count the jobs of an attempt that is going on. Otherwise both are 0.
	Done  int `json:"done,omitempty"`
	Total int `json:"total,omitempty"`
}

// Topic is what a check is about.
type Topic string

// The topics.
const (
	ReviewTopic  Topic = "Review"
	SweepTopic   Topic = "Sweep"
	SignOffTopic Topic = "Sign-off"
)

// Warning is the state of a review that passed with warnings. A check has no such conclusion.
const Warning = "warning"

// CheckStatus is a check run in short.
type CheckStatus struct {
	Topic Topic `json:"topic"`
	// State is its conclusion or, until it has one, its status; or Warning.
	State string `json:"state"`
	Title string `json:"title"`
	// Why tells what keeps a sweep from starting, or is "".
	Why string `json:"why,omitempty"`
}
