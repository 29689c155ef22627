package ci

import "time"

// ActionKind is a request to the CI system.
type ActionKind int

// The requests, in the order that they are made. Cancels come first, to free their GPUs.
const (
	Cancel ActionKind = iota
	ForceCancel
	RerunFailed
	RerunAll
	Dispatch
)

// Action is one request that a decision wants made.
type Action struct {
	Kind ActionKind
	// CorrelationID names the sweep that it is for.
	CorrelationID string
	Pipeline      string
	// RunID is set for all but a Dispatch, and Inputs for that.
	RunID int64
	// After is the attempt that a rerun follows.
	After  int
	Inputs DispatchInputs
}

// DispatchInputs are all that is sent to a new run.
type DispatchInputs struct {
	PullNumber      int
	Head, MergeBase string
	Options         []Option
	// Labels are the pull request's, less those of ours that do not count.
	Labels []string
	// Plan is the value of the input `plan`, and Workloads are the paths of those to run.
	Plan      string
	Workloads []string
}

// Answer is what became of a call.
type Answer int

// The answers.
const (
	// Unsure is a timeout or a server error: the call may have had its effect.
	Unsure Answer = iota
	Done
	// Denied is a refusal that a retry will not change.
	Denied
	// Deferred had no effect, and may be made again at once.
	Deferred
)

// Result is the outcome of an action.
type Result struct {
	Answer Answer
	At     time.Time
	// Problem is the reason behind an answer that is Denied or Unsure. A Deferred one has it only if a person must act.
	Problem string
	// These name the run that a dispatch started, if the answer includes it.
	RunID, RunNumber int64
	RunURL           string
}
