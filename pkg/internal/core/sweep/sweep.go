package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/confirm"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
)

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

// Sweep is one run, from the intent to start it to its last attempt. It is stored as one flat JSON object.
type Sweep struct {
	CorrelationID string `json:"token"`
	Request
	Origin
	Work
	Dispatch
	Progress
	// Superseded is set once the sweep no longer answers the labels, so that what it left undone may be sent again.
	Superseded bool `json:"released,omitempty"`
	// Discarded holds the patterns of the configs whose good measurements someone has asked to replace.
	Discarded []string `json:"discarded,omitempty"`

	// Hold counts only while IsHeld.
	Hold  Hold   `json:"hold,omitzero"`
	Stop  *Stop  `json:"stop,omitempty"`
	Rerun *Rerun `json:"rerun,omitempty"`
	// RerunAt is when the last rerun was sent, or when the sweep was started as a rerun.
	RerunAt    time.Time `json:"rerun_at,omitzero"`
	AutoReruns int       `json:"auto_reruns,omitempty"`
}

// Origin is how a sweep came about.
type Origin struct {
	// Workflow is the pipeline, in whichever CI system.
	Workflow string `json:"workflow"`
	// External is set for a run that the repository's own workflow started. Its
	// Label is "" unless that label was there when it started.
	External bool `json:"followed,omitempty"`
	// TrustedPipeline is set for an external run that used the default branch's pipeline.
	TrustedPipeline bool `json:"trusted_pipeline,omitempty"`
	// LabelsKnown is false when a modifier may have changed since a followed run started.
	LabelsKnown bool `json:"labels_known"`
	// Author is the pull request's. It is stored here because a sweep outlives its pull request's row.
	Author string `json:"author,omitempty"`
	// AskedAt is GitHub's time of the label or push behind it.
	AskedAt   time.Time `json:"asked_at"`
	CreatedAt time.Time `json:"created_at"`
	Head      string    `json:"head"`
	MergeBase string    `json:"merge_base"`
}

// Work is what a sweep is to measure. Its lists and maps are replaced, never changed.
type Work struct {
	// Key stands for the change as a whole, and Covers is the last head that had this key.
	// A run that was not sent a plan counts only for such a head.
	Key    string `json:"key"`
	Covers string `json:"covers"`
	// SentFor is the Key that a plan was made for. A push that keeps the run does not change it.
	SentFor string `json:"sent_for,omitempty"`
	// Planned counts its jobs, less the evals where the workflow chooses those.
	// Loads are what they ask of the runners. Both are zero where its labels are not known.
	Planned int               `json:"planned"`
	Loads   []plan.RunnerLoad `json:"loads,omitempty"`

	// SentPlan is set for a run that was sent the Jobs to run. Any other was to measure all of Points.
	SentPlan bool           `json:"sent_plan,omitempty"`
	Jobs     []evidence.Job `json:"jobs,omitempty"`
	Points   []plan.ID      `json:"points,omitempty"`
	// Confirms is set for a run of `/sweep confirm`. Its Jobs have no Points, as it measures nothing that counts.
	Confirms *confirm.Subject `json:"confirms,omitempty"`
	// Carry names the earlier jobs whose rows the run collects beside its own. Holds stands
	// for the measurements that it then has, and is "" for a run that collects nothing.
	Carry []plan.Carried `json:"carry,omitempty"`
	Holds string         `json:"holds,omitempty"`
	// ToCollect is set if no point was lacking. Any Jobs then replace artifacts that are gone.
	ToCollect bool `json:"to_collect,omitempty"`
	// Files has the versions of the files behind its points, by path.
	Files map[string]string `json:"files,omitempty"`
	// Saving is what it did not have to measure again. Without a plan, it is what a plan would have saved.
	Saving Saving `json:"saving,omitzero"`
	// Causes say why points that had been measured are measured again.
	Causes []Cause `json:"causes,omitempty"`
}

// Dispatch is the state of the call that starts a sweep's run, and of the search for that run.
type Dispatch struct {
	Sends    int       `json:"sends,omitempty"`
	SentAt   time.Time `json:"sent_at,omitzero"`
	Accepted bool      `json:"accepted,omitempty"`
	// Env is a hash of `sweep.env` as it was at the last send, or "" if that is not known.
	Env string `json:"env,omitempty"`
	// SendsAtLastRerun is the value of Sends at the last `/sweep rerun`. Backoff counts from there.
	SendsAtLastRerun int `json:"sends_forgiven,omitempty"`
	// LastError is why the last dispatch got no sure answer, or was put off.
	LastError string `json:"last_error,omitempty"`
	// Problem is the CI system's answer to a call that it refused.
	Problem string `json:"problem,omitempty"`
	// RunNameHasID is set when the run's name will show the correlation id.
	RunNameHasID bool `json:"findable,omitempty"`
	// NamedRunIDs were named with its correlation id by an event, and are not settled yet.
	NamedRunIDs []int64 `json:"named_run_ids,omitempty"`
	// DuplicateRunIDs are the second runs with its correlation id that were cancelled.
	// RecordedRunIDs are those that the audit log has.
	DuplicateRunIDs []int64 `json:"twins,omitempty"`
	RecordedRunIDs  []int64 `json:"recorded_run_ids,omitempty"`
}

// Progress is what was last seen of a sweep's run.
type Progress struct {
	RunID     int64              `json:"run_id,omitempty"`
	RunNumber int64              `json:"run_number,omitempty"` // as in ci.Run
	RunURL    string             `json:"run_url,omitempty"`
	Attempts  []evidence.Attempt `json:"attempts,omitempty"`
	Outcome   Outcome            `json:"outcome,omitempty"`
	EndedAt   time.Time          `json:"ended_at,omitzero"`
	// Results records how the run's own points stood when they were last judged. It is
	// for the run's history, and decides nothing about the head.
	Results ResultsState `json:"results,omitempty"`
	// JobStatusOnly marks an attempt that ended while results were not read by default.
	JobStatusOnly bool `json:"job_status_only,omitempty"`
	// GoneSince is when its run began to be unknown to the CI system.
	GoneSince time.Time `json:"gone_since,omitzero"`
	// JobsEnded counts the latest attempt's jobs of any kind that had ended by ProgressAt.
	JobsEnded  int       `json:"jobs_ended,omitempty"`
	ProgressAt time.Time `json:"progress_at,omitzero"`
	// Hangs is replaced, never changed. A new one moves ProgressAt too.
	Hangs []evidence.Hang `json:"hangs,omitempty"`
	// Interrupted is set when someone cancelled the latest attempt in the CI system.
	Interrupted bool `json:"interrupted,omitempty"`
	// JobTimes is by runner label, and is replaced, never changed.
	JobTimes map[string]evidence.JobTime `json:"job_times,omitempty"`
}

// ResultsState is how a run's own points stand.
type ResultsState string

// The states. It is "" until the run has ended.
const (
	ResultsReading ResultsState = "reading"
	ResultsPassed  ResultsState = "passed"
	ResultsFailed  ResultsState = "failed"
)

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
func (s Sweep) Attempt() evidence.Attempt {
	if len(s.Attempts) == 0 {
		return evidence.Attempt{Number: 1}
	}
	return s.Attempts[len(s.Attempts)-1]
}

// WasSent reports whether sweepgate has dispatched the sweep, and the CI system did not refuse it.
func (s Sweep) WasSent() bool { return s.Sends > 0 && s.Outcome != Refused }

// ShownRun is the number that people know the run by.
func (s Sweep) ShownRun() int64 { return cmp.Or(s.RunNumber, s.RunID) }

// Total is the number of jobs that the latest attempt is expected to end with.
func (s Sweep) Total() int { return max(s.Attempt().Jobs, s.Planned) }

// OfRun returns the sweep that has a run. It is zero if there is none.
func (s State) OfRun(id int64) Sweep {
	if at := slices.IndexFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.RunID == id }); at >= 0 {
		return s.Sweeps[at]
	}
	return Sweep{}
}

// byID returns the sweep with a correlation id, which must exist.
func (s State) byID(sweepID string) *Sweep {
	return &s.Sweeps[slices.IndexFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == sweepID })]
}
