package state

import (
	"slices"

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
	// ResultsRun is 0 while points are being measured. The report then has only the rows so far.
	ResultsKey string `json:"results_key,omitempty"`
	ResultsRun int64  `json:"results_run,omitempty"`
	// JobFailed is set when the job of one of the head's points has failed.
	JobFailed bool `json:"job_failed,omitempty"`
	// Checks are the head's, as they were posted.
	Checks []CheckStatus `json:"checks"`
	Summary
	// Waived gives, by finding id, the sentence that tells who waived it and why.
	Waived map[string]string `json:"waived,omitempty"`
	// Points are those that the head is judged by, and Loads are what the labels ask of the runners.
	Points []Point           `json:"by_point,omitempty"`
	Loads  []plan.RunnerLoad `json:"loads,omitempty"`
	// Sweeps are by correlation id. Current is the id of the sweep that the check shows, or "".
	Sweeps  map[string]SweepStatus `json:"sweeps,omitempty"`
	Current string                 `json:"current,omitempty"`
	Reuse   *sweep.Reuse           `json:"reuse,omitempty"`
}

// Check returns the check on a topic. It is zero if there is none.
func (s Status) Check(topic Topic) CheckStatus {
	if at := slices.IndexFunc(s.Checks, func(check CheckStatus) bool { return check.Topic == topic }); at >= 0 {
		return s.Checks[at]
	}
	return CheckStatus{}
}

// SweepStatus is one sweep, in the words of its check.
type SweepStatus struct {
	// State is as in CheckStatus.
	State string `json:"state"`
	Title string `json:"title"`
	// Note tells why it is cancelled, or what the CI system refused.
	Note string `json:"note,omitempty"`
	// Result is a sentence on its results or its first failure. It is kept after a push, and so is the title.
	Result string `json:"result,omitempty"`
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
