package state

import "time"

// Summary is what the summary comment, the page, the overview and the API all say of a pull request:
// the verdict, then the one thing to do and who does it, then the detail.
// Its texts are sentences, with all that comes from a pull request in backticks.
type Summary struct {
	// State is as in CheckStatus.
	State   string `json:"state,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	Step
	// Actor names the people behind Who.
	Actor string `json:"actor,omitempty"`
	// Since is when Who last changed.
	Since time.Time `json:"since,omitzero"`
	Draft bool      `json:"draft,omitempty"`
	// Conflict names the files that conflict, and says how to resolve that.
	Conflict string `json:"conflict,omitempty"`
	Merge    Merge  `json:"merge,omitzero"`
	// Failures are the first few failed jobs, starting with those that the change caused. FailureNotes say what they show together.
	Failures     []Failure `json:"failures,omitempty"`
	FailureNotes []string  `json:"failure_notes,omitempty"`
	// Earlier is the result of the last sweep, while the head has none yet.
	Earlier string `json:"earlier,omitempty"`
}

// Role is who must act.
type Role string

// The roles.
const (
	Author Role = "author"
	// Maintainer is anyone with write access.
	Maintainer Role = "maintainer"
	CodeOwner  Role = "code-owner"
	// Sweepgate means that a sweep, a check or a merge is in progress, so no person has to act.
	Sweepgate Role = "sweepgate"
	Nobody    Role = "nobody"
)

// Step is the next thing to do. The zero value means that something else decides it.
type Step struct {
	Next string `json:"next"`
	Who  Role   `json:"who,omitempty"`
}

// Does gives the role a step.
func (r Role) Does(text string) Step { return Step{text, r} }

// Merge is how an order to merge stands. It is zero without one.
type Merge struct {
	Branch    string    `json:"branch"`
	OrderedAt time.Time `json:"ordered_at"`
	// Place is its place in the branch's line, from 1. It is 0 while it is not in line.
	Place int    `json:"place"`
	Text  string `json:"text"`
	// Waits complete Text, each as an item of a list.
	Waits []string `json:"waits,omitempty"`
}

// Failure is a failed job, and what caused it.
type Failure struct {
	Cause   string `json:"cause"`
	Job     string `json:"job"`
	URL     string `json:"url"`
	Machine string `json:"machine"`
	Line    string `json:"line"`
}

// PointState is how far a point has come.
type PointState string

// The states.
const (
	// Planned is a point that no run has been sent.
	Planned PointState = "planned"
	// InProgress is a point of a run whose jobs cannot be tied to points.
	InProgress PointState = "in-progress"
	Waiting    PointState = "waiting"
	Running    PointState = "running"
	// Reading is a point whose job has passed, and whose results have not been read.
	Reading PointState = "reading"
	Passed  PointState = "passed"
	// Kept is a point that an earlier run measured.
	Kept      PointState = "kept"
	Waived    PointState = "waived"
	Failed    PointState = "failed"
	Missing   PointState = "missing"
	Cancelled PointState = "cancelled"
	// Unmeasured is a point whose run ended without a result for it.
	Unmeasured PointState = "unmeasured"
)

// PointStates lists them in the order of a page's legend.
func PointStates() []PointState {
	return []PointState{Failed, Missing, Running, Reading, Waiting, InProgress, Planned, Cancelled, Unmeasured, Passed, Kept, Waived}
}

// Point is one of the head's points, or a job that cannot be tied to any.
type Point struct {
	Name  string     `json:"name"`
	State PointState `json:"state"`
	Note  string     `json:"note,omitempty"`
	// Mark is the id of its mark on the page. An eval and a workload have none.
	Mark int64 `json:"mark,omitempty"`
	// Job is the id of the planned job that is to measure it.
	Job     string `json:"job,omitempty"`
	Machine string `json:"machine,omitempty"`
	// URL and Since are those of its job. They are set only while its run is live.
	URL   string    `json:"url,omitempty"`
	Since time.Time `json:"since,omitzero"`
}
