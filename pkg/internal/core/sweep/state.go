// Package sweep decides what happens to a pull request's sweeps. Decide is a
// pure function: it has no client, database or clock.
package sweep

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// State is all that is remembered about a pull request's sweeps.
type State struct {
	Labels   map[string]LabelState `json:"labels,omitempty"` // by the name in lower case
	BaseRef  string                `json:"target,omitempty"`
	Heads    pull.Heads            `json:"heads,omitempty"`
	Waivers  waiver.List           `json:"waivers,omitempty"`
	ClosedAt time.Time             `json:"closed_at,omitzero"`
	// ReopenedAt is when a writer reopened the pull request, unless someone else has since.
	ReopenedAt time.Time `json:"reopened_at,omitzero"`
	// CommandedAt is when the newest rerun or cancel that was obeyed was asked for.
	CommandedAt time.Time `json:"ordered_at,omitzero"`
	// Replies are owed to commands, and leave the list once they are posted.
	Replies []Reply `json:"replies,omitempty"`
	// Answered holds the comments whose commands were carried out.
	Answered []int64 `json:"answered,omitempty"`
	// Rechecks counts the requests for a fresh review check.
	Rechecks int     `json:"rechecks,omitempty"`
	Sweeps   []Sweep `json:"-"` // oldest first; stored apart, as they outlive the rest
}

// LabelState is the last thing known to be done with a label.
type LabelState struct {
	On     bool      `json:"on"`
	At     time.Time `json:"at"`
	Actor  string    `json:"actor"`
	Writer bool      `json:"writer"`
	Head   string    `json:"head,omitempty"`
	// InForce tells whether a modifier counts. Only a writer's event changes it.
	InForce   bool `json:"in_force,omitempty"`
	Recovered bool `json:"recovered,omitempty"`
	// InvalidReason says why a sweep label no longer approves anything.
	InvalidReason BlockReason `json:"void,omitempty"`
}

// Request is the sweep that a pull request's labels ask for.
type Request struct {
	Label     string            `json:"label"`
	Actor     string            `json:"actor"`
	Mode      config.Mode       `json:"mode"`
	Modifiers []config.Modifier `json:"modifiers"` // sorted
}

// Has reports whether a modifier is on.
func (r Request) Has(modifier config.Modifier) bool { return slices.Contains(r.Modifiers, modifier) }

// CutDown reports whether a modifier leaves out part of the benchmark.
func (r Request) CutDown() bool { return r.Has(config.EvalsOnly) || r.Has(config.AgentXFast) }

// options returns those that the request turns on.
func (r Request) options() []ci.Option {
	byMode := map[ci.Option]bool{ci.WithTrim: r.Mode.Trim, ci.WithFailFast: r.Mode.FailFast, ci.WithCanary: r.Mode.Canary}
	var options []ci.Option
	for _, option := range ci.AllOptions() {
		if byMode[option] || r.Has(config.Modifier(option)) {
			options = append(options, option)
		}
	}
	return options
}

// sameWork reports whether both run the same jobs, in whatever order.
func (r Request) sameWork(other Request) bool {
	return r.Mode.Trim == other.Mode.Trim && slices.Equal(r.Modifiers, other.Modifiers)
}

// Outcome is how a sweep ended. It is "" until then.
type Outcome string

// The outcomes.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
	// Empty is a run that ended without a failure and without its benchmark jobs.
	Empty Outcome = "empty"
	// Refused is a dispatch that the CI system turned down.
	Refused Outcome = "refused"
	// Lost is a sweep whose run cannot be found.
	Lost Outcome = "lost"
)

// Sweep is one run, from the intent to start it to its last attempt.
type Sweep struct {
	CorrelationID string `json:"token"`
	Request
	// Workflow is the pipeline, in whichever CI system.
	Workflow string `json:"workflow"`
	// External is set for a run that the repository's own workflow started. Its
	// Label is "" unless that label was there when it started.
	External bool `json:"followed,omitempty"`
	// TrustedPipeline is set for an external run that used the default branch's pipeline.
	TrustedPipeline bool `json:"trusted_pipeline,omitempty"`
	// LabelsKnown is false when a modifier may have changed since a followed run started.
	LabelsKnown bool `json:"labels_known"`
	// AskedAt is GitHub's time of the label or push behind it.
	AskedAt   time.Time `json:"asked_at"`
	Head      string    `json:"head"`
	MergeBase string    `json:"merge_base"`
	CreatedAt time.Time `json:"created_at"`
	Planned   int       `json:"planned"` // throughput jobs
	// PlannedKinds counts them by what their names start with, where that is certain.
	PlannedKinds map[string]int `json:"planned_kinds,omitempty"`
	// Loads are what it asked of the runners when it started. They are never changed, and are
	// missing where its labels are not known, or an earlier release stored it.
	Loads []RunnerLoad `json:"loads,omitempty"`
	// Key stands for what the sweep measures, and Covers is the last head that had it.
	Key    string `json:"key"`
	Covers string `json:"covers"`
	// Superseded is set once the labels or the head no longer ask for this sweep.
	Superseded bool `json:"released,omitempty"`
	// Replaced is set once a new run stands in for its rerun. Like an earlier attempt, it then proves nothing.
	Replaced bool `json:"replaced,omitempty"`

	// SendsAtLastRerun are those from before a person asked to try again.
	SendsAtLastRerun int `json:"sends_forgiven,omitempty"`
	// LastError is why the last dispatch got no sure answer.
	LastError string `json:"last_error,omitempty"`
	// NamedRunIDs were named with its correlation id by an event, and are not settled yet.
	NamedRunIDs []int64   `json:"named_run_ids,omitempty"`
	Sends       int       `json:"sends,omitempty"`
	SentAt      time.Time `json:"sent_at,omitzero"`
	Accepted    bool      `json:"accepted,omitempty"`
	// RunNameHasID is set when the run's name will show the correlation id.
	RunNameHasID bool `json:"findable,omitempty"`

	RunID     int64     `json:"run_id,omitempty"`
	RunNumber int64     `json:"run_number,omitempty"` // as in ci.Run
	RunURL    string    `json:"run_url,omitempty"`
	Attempts  []Attempt `json:"attempts,omitempty"`
	Outcome   Outcome   `json:"outcome,omitempty"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// Results is the verdict on the latest attempt's.
	Results ResultsState `json:"results,omitempty"`
	// ScoredLow is set while the last scores that were read of its run have one under its floor.
	ScoredLow bool `json:"scored_low,omitempty"`
	// RefutedBy is the shown number of a later run that scored low, which keeps this one's pass from counting.
	RefutedBy int64 `json:"refuted_by,omitempty"`
	// GoneSince is when its run began to be unknown to the CI system.
	GoneSince time.Time `json:"gone_since,omitzero"`
	// JobsEnded counts the latest attempt's jobs of any kind that had ended by ProgressAt.
	JobsEnded  int       `json:"jobs_ended,omitempty"`
	ProgressAt time.Time `json:"progress_at,omitzero"`
	// Interrupted is set when someone cancelled the latest attempt in the CI system.
	Interrupted bool `json:"interrupted,omitempty"`
	// JobTimes is by runner label, and is replaced, never changed.
	JobTimes map[string]JobTime `json:"job_times,omitempty"`
	// Problem is the CI system's answer to a dispatch or rerun that it refused.
	Problem string `json:"problem,omitempty"`

	Stop  *Stop  `json:"stop,omitempty"`
	Rerun *Rerun `json:"rerun,omitempty"`
	// RerunAt is when the last rerun was sent.
	RerunAt    time.Time `json:"rerun_at,omitzero"`
	AutoReruns int       `json:"auto_reruns,omitempty"`
	// RecordedRunIDs are the second runs that the audit log has.
	RecordedRunIDs  []int64 `json:"recorded_run_ids,omitempty"`
	DuplicateRunIDs []int64 `json:"twins,omitempty"` // second runs with its correlation id, which were cancelled
}

// Stop is the intent to cancel a run.
type Stop struct {
	Reason string `json:"reason"`
	Actor  string `json:"actor,omitempty"`
	// CommentID is that of the command behind it, or 0.
	CommentID int64 `json:"comment_id,omitempty"`
	// Through is the last attempt that it applies to.
	Through int `json:"through"`
	// SentAt is when the cancel was accepted, and Forced tells that the forced one was.
	SentAt time.Time `json:"sent_at,omitzero"`
	Forced bool      `json:"forced,omitempty"`
	// These are the times of the first try, the first forced one and the latest, whatever their answers.
	TriedAt      time.Time `json:"tried_at,omitzero"`
	ForceTriedAt time.Time `json:"force_tried_at,omitzero"`
	LastTriedAt  time.Time `json:"last_tried_at,omitzero"`
}

// restart makes the stop apply afresh, to a run or an attempt that it was not sent for.
func (s *Stop) restart() {
	*s = Stop{Reason: s.Reason, Actor: s.Actor, CommentID: s.CommentID, Through: s.Through}
}

// Rerun is the intent to start another attempt.
type Rerun struct {
	All   bool   `json:"all,omitempty"`
	Actor string `json:"actor,omitempty"`
	// After is the attempt that it follows.
	After  int       `json:"after"`
	SentAt time.Time `json:"sent_at,omitzero"`
	// Settled means that it must not be sent again.
	Settled  bool `json:"settled,omitempty"`
	Recorded bool `json:"recorded,omitempty"`
}

// Attempt returns the latest attempt. Before any is seen, that is an empty first one.
func (s Sweep) Attempt() Attempt {
	if len(s.Attempts) == 0 {
		return Attempt{Number: 1}
	}
	return s.Attempts[len(s.Attempts)-1]
}

// ShownRun is the number that people know the run by.
func (s Sweep) ShownRun() int64 { return cmp.Or(s.RunNumber, s.RunID) }

// Total is the number of jobs that the latest attempt is expected to end with.
func (s Sweep) Total() int { return max(s.Attempt().Jobs, s.Planned) }

// Clone returns a state that shares nothing changeable with s.
func (s State) Clone() State {
	s.Labels = maps.Collect(maps.All(s.Labels))
	s.Waivers, s.Replies, s.Answered = slices.Clone(s.Waivers), slices.Clone(s.Replies), slices.Clone(s.Answered)
	s.Sweeps = slices.Clone(s.Sweeps)
	for i := range s.Sweeps {
		sweep := &s.Sweeps[i]
		sweep.Attempts, sweep.DuplicateRunIDs = slices.Clone(sweep.Attempts), slices.Clone(sweep.DuplicateRunIDs)
		sweep.NamedRunIDs = slices.Clone(sweep.NamedRunIDs)
		if sweep.Stop != nil {
			sweep.Stop = new(*sweep.Stop)
		}
		if sweep.Rerun != nil {
			sweep.Rerun = new(*sweep.Rerun)
		}
	}
	return s
}
