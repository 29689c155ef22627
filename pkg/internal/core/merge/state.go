// Package merge decides when a pull request is synced with its target branch, and
// when it is merged. Its functions are pure: they have no client, database or clock.
package merge

import (
	"time"
)

// State is all that is remembered about syncing and merging one pull request.
type State struct {
	Sync    Sync    `json:"sync,omitzero"`
	Request Request `json:"order,omitzero"`
	Merged  Merged  `json:"merged,omitzero"`
	// CommandedAt is the time of the last `/sweep merge` or `/sweep merge cancel` that was applied.
	CommandedAt time.Time `json:"commanded_at,omitzero"`
	// HasScratch is set while a sync's temporary branch may exist.
	HasScratch bool `json:"has_scratch,omitempty"`
	// SyncedTip is the target's commit that the latest sync merged in.
	SyncedTip Tip `json:"synced_tip,omitzero"`
	// MergeBase is the pull request's latest merge base, with the time when it was first seen.
	MergeBase Tip `json:"merge_base,omitzero"`
	// ResetAt is when the target branch was last seen to have dropped a merge base.
	ResetAt time.Time `json:"reset_at,omitzero"`
	// Slower holds the curves that were already reported as slower.
	Slower SlowerCurves `json:"slower,omitzero"`
	// MergedTip is the commit that the request's merge created, with the time of the call.
	MergedTip Tip `json:"merged_tip,omitzero"`
	// Notice is the latest thing that is worth a comment.
	Notice Notice `json:"news,omitzero"`
}

// Active reports whether a sync or a merge has been asked for, and is not done.
func (s State) Active() bool { return s.Sync.Exists() || s.Request.Exists() }

// Sync is the intent to merge the target branch into the pull request.
type Sync struct {
	Actor string `json:"actor"`
	// ForRequest marks a sync that only the merge request needs.
	ForRequest bool `json:"for_order,omitempty"`
	// Commit was made on top of From. It is stored before it is pushed, so that a retry pushes the same commit.
	From     string    `json:"from,omitempty"`
	Commit   string    `json:"commit,omitempty"`
	PushedAt time.Time `json:"pushed_at,omitzero"`
	// Wait is why it has not begun.
	Wait Wait `json:"wait,omitzero"`
}

// Exists reports whether a sync was asked for.
func (s Sync) Exists() bool { return s.Actor != "" }

// byCommand reports whether a person asked for the sync with `/sweep sync`.
func (s Sync) byCommand() bool { return s.Exists() && !s.ForRequest }

// Tip is where a branch was seen at some time.
type Tip struct {
	Branch string    `json:"branch"`
	Commit string    `json:"commit"`
	At     time.Time `json:"at"`
}

// Request is a person's `/sweep merge`. Users know it as an order.
type Request struct {
	Actor  string    `json:"actor"`
	At     time.Time `json:"at"`
	Branch string    `json:"branch"`
	// Head is the newest commit that the request covers. It has done so since HeadAt.
	Head   string    `json:"head"`
	HeadAt time.Time `json:"head_at"`
	// HeadIsOurs is set when a sync made Head.
	HeadIsOurs bool `json:"head_is_ours,omitempty"`
	// AcceptedSlower holds the ids of the slower curves that Actor could see.
	AcceptedSlower []string `json:"accepted_slower,omitempty"`
	// CheckNames are the other checks that were last seen. A new head is expected to get them too.
	CheckNames []string `json:"check_names,omitempty"`
	// Waits say why it cannot be merged yet.
	Waits []Wait `json:"waits,omitempty"`
	// Queued is set while the request is in its branch's queue. Ahead lists the pull requests before it.
	Queued bool  `json:"in_line,omitempty"`
	Ahead  []int `json:"ahead,omitempty"`
	// SentAt is the time of a merge call that has had no clear answer.
	SentAt time.Time `json:"sent_at,omitzero"`
	// Obstacle is what kept Head from being synced.
	Obstacle Wait    `json:"obstacle,omitzero"`
	Refusal  Refusal `json:"refusal,omitzero"`
	Failure  Failure `json:"failure,omitzero"`
}

// Exists reports whether a merge was asked for.
func (r Request) Exists() bool { return r.Actor != "" }

// Refusal counts how often GitHub has refused to merge the request's head.
type Refusal struct {
	Message string    `json:"message"`
	Count   int       `json:"count"`
	RetryAt time.Time `json:"retry_at"`
}

// Failure counts the calls in a row, to sync or merge the request's head, that had no clear answer.
type Failure struct {
	Message string `json:"message"`
	Count   int    `json:"count"`
	// At is when the last failure was counted. RetryAt is zero until that failure has caused a pause.
	At      time.Time `json:"at"`
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// Merged is what the pull request became on its target branch.
type Merged struct {
	Commit string    `json:"commit"`
	At     time.Time `json:"at"`
	// Actor requested the merge, or is "" if a person merged by hand.
	Actor string `json:"actor,omitempty"`
	// Followed is set once the commit's runs need no more watching.
	Followed bool `json:"followed,omitempty"`
}

// Following reports whether the commit's runs are still watched.
func (m Merged) Following() bool { return m.Commit != "" && !m.Followed }

// Wait is one reason why a sync or a merge does not happen.
type Wait struct {
	Reason Reason `json:"reason"`
	// Names are those of files or checks.
	Names  []string `json:"names,omitempty"`
	Detail string   `json:"detail,omitempty"`
}

// Reason is a kind of wait or notice.
type Reason string

// The reasons to wait.
const (
	Draft           Reason = "draft"
	Review          Reason = "review"
	Sweep           Reason = "sweep"
	SignOff         Reason = "sign-off"
	Reuse           Reason = "reuse"  // Detail is the command to give, if a run is usable
	Slower          Reason = "slower" // Names are the curves
	ChecksRunning   Reason = "checks-running"
	ChecksFailed    Reason = "checks-failed"
	ChecksUnread    Reason = "checks-unread"
	FollowedRun     Reason = "followed-run"
	Conflict        Reason = "conflict"
	ConflictAmong   Reason = "conflict-among" // GitHub found one, in some of Names
	ChangelogUnsure Reason = "changelog-unsure"
	NotOurBranch    Reason = "not-our-branch"
	SyncRefused     Reason = "sync-refused"
	MergeRefused    Reason = "merge-refused"
	MergeFails      Reason = "merge-fails"
	WouldBreak      Reason = "would-break"       // Names has the rule and the file, and Detail the finding's message
	WrongLink       Reason = "wrong-link"        // Names has the file, and Detail the finding's message
	RebaseLosesLink Reason = "rebase-loses-link" // Detail is the merge commit that filled in the link
)

// The reasons that are only notices.
const (
	UpToDate      Reason = "up-to-date"
	PushedBetween Reason = "pushed-between"
	SweepRestarts Reason = "sweep-restarts"
	Withdrawn     Reason = "withdrawn"     // Detail says why
	RunFailed     Reason = "run-failed"    // Names has the workflow and its conclusion, and Detail the run's address
	NotPublished  Reason = "not-published" // Names are the workflows, of which no run has passed

	// These three are refusals that no retry can change. Detail says why.
	SyncImpossible        Reason = "sync-impossible"
	RequestSyncImpossible Reason = "order-sync-impossible"
	MergeImpossible       Reason = "merge-impossible"
)

// Notice is a message that is posted once.
type Notice struct {
	Wait
	// Serial counts the pull request's notices.
	Serial int `json:"serial"`
	// Actor is who it is for, or "" for the author.
	Actor string `json:"actor,omitempty"`
}

func (s *State) notify(actor string, what Wait) {
	s.Notice = Notice{Wait: what, Serial: s.Notice.Serial + 1, Actor: actor}
}

// dropRequest also drops a sync that only the request needed.
func (s *State) dropRequest() {
	s.Request = Request{}
	if s.Sync.ForRequest {
		s.Sync = Sync{}
	}
}

func (s *State) withdraw(why string) {
	if s.Request.Exists() {
		s.notify(s.Request.Actor, Wait{Reason: Withdrawn, Detail: why})
		s.dropRequest()
	}
}

// setHead makes the request cover a new head.
func (r *Request) setHead(head string, now time.Time, ours bool) {
	r.Head, r.HeadAt, r.HeadIsOurs = head, now, ours
	r.clearFailures()
}

func (r *Request) clearFailures() { r.Obstacle, r.Refusal, r.Failure = Wait{}, Refusal{}, Failure{} }
