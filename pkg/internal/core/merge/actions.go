package merge

import (
	"cmp"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// GitHub also refuses for a moment after the target branch or a check has changed.
	lastingRefusals = 3
	// Failures count at most once per mergeLag, so a short outage never reaches this number.
	lastingFailures = 5
	longestRetry    = 10 * time.Minute
)

// Action is one call to GitHub that a decision wants made.
type Action int

// The actions.
const (
	// MakeSync creates the commit of Facts.Sync. No branch points at it yet.
	MakeSync Action = iota + 1
	// PushSync moves the pull request's branch to that commit.
	PushSync
	DoMerge
)

// Outcome is how an action ended.
type Outcome int

// The outcomes.
const (
	// Unsure is a timeout or a server error. The call may have had its effect.
	Unsure Outcome = iota
	Done
	// NotSent means that a rate limit or the credentials stopped the call before it had any effect.
	NotSent
	// Refused may change, for example with an approval. Impossible cannot.
	Refused
	Impossible
	Conflicted
)

// Result is what GitHub answered to an action.
type Result struct {
	Outcome Outcome
	// Commit is the one that MakeSync or DoMerge created.
	Commit string
	// Message explains an outcome other than Done.
	Message string
}

// Begin returns the state to store before an action's call, so that its effect can be looked for after a crash.
func (s State) Begin(action Action, f Facts, now time.Time) State {
	switch action {
	case MakeSync:
		s.HasScratch = f.Sync.Tip != ""
	case DoMerge:
		s.Request.SentAt = now
	}
	return s
}

// Apply returns the state after an action's call.
func (s State) Apply(action Action, result Result, f Facts, now time.Time) (State, []pull.AuditEntry) {
	if action != DoMerge {
		s.applySync(action, result, f, now)
		return s, nil
	}
	switch result.Outcome {
	case Done:
		return s.merged(s.Request, result.Commit, now)
	case Impossible:
		s.notify(s.Request.Actor, Wait{Reason: MergeImpossible, Detail: result.Message})
		s.dropRequest()
	case Refused:
		s.countRefusal(result.Message, now)
	case NotSent:
		s.Request.SentAt = time.Time{}
	default:
		s.countFailure(result.Message, s.Request.SentAt)
	}
	return s, nil
}

func (s *State) applySync(action Action, result Result, f Facts, now time.Time) {
	switch outcome := result.Outcome; {
	case outcome == Done && action == MakeSync:
		if !s.Sync.Exists() {
			s.Sync = Sync{Actor: s.Request.Actor, ForRequest: true}
		}
		s.Sync.From, s.Sync.Commit = f.Sync.Head, result.Commit
		if f.Sync.Tip != "" {
			s.SyncedTip = Tip{Branch: f.Pull.BaseRef, Commit: f.Sync.Tip, At: now}
		}
	case outcome == Done:
		s.Sync.PushedAt = now
		if f.PushRestartsSweep {
			s.notify(s.Sync.Actor, Wait{Reason: SweepRestarts})
		}
	case outcome == Impossible && s.Sync.byCommand():
		s.notify(s.Sync.Actor, Wait{Reason: SyncImpossible, Detail: result.Message})
		s.Sync = Sync{}
	case outcome == Impossible:
		s.notify(s.Request.Actor, Wait{Reason: RequestSyncImpossible, Detail: result.Message})
		s.dropRequest()
	case outcome == Conflicted:
		s.failSync(Wait{Reason: ConflictAmong, Names: f.Target.Overlap})
	case outcome == Refused:
		s.failSync(Wait{Reason: SyncRefused, Detail: result.Message})
	case outcome == Unsure:
		s.countFailure(result.Message, now)
	}
}

// failSync ends a sync that GitHub will not make. A request then waits for a new head, or for a new `/sweep merge`.
func (s *State) failSync(why Wait) {
	s.notify(cmp.Or(s.Sync.Actor, s.Request.Actor), why)
	s.Sync = Sync{}
	if s.Request.Exists() {
		s.Request.Obstacle = why
	}
}

// countRefusal keeps the request, because an approval or a changed rule can end a refusal.
func (s *State) countRefusal(message string, now time.Time) {
	count := s.Request.Refusal.Count + 1
	pause := time.Second << min(count, 10)
	if count >= lastingRefusals {
		pause = retryPause(count - lastingRefusals)
	}
	if count == lastingRefusals || count > lastingRefusals && message != s.Request.Refusal.Message {
		s.notify(s.Request.Actor, Wait{Reason: MergeRefused, Detail: message})
	}
	s.Request.SentAt, s.Request.Refusal = time.Time{}, Refusal{Message: message, Count: count, RetryAt: now.Add(pause)}
	s.Request.Failure = Failure{}
}

// countFailure counts a call for the request that GitHub neither carried out nor refused.
// It keeps SentAt, because the merge may still turn out to have happened.
func (s *State) countFailure(message string, now time.Time) {
	sameOutage := now.Sub(s.Request.Failure.At) < mergeLag
	if s.Request.Exists() && !s.Sync.byCommand() && !sameOutage {
		s.Request.Failure = Failure{Message: message, Count: s.Request.Failure.Count + 1, At: now}
	}
}

// pauseFailingMerge schedules the next try of a merge that keeps failing. It first waits until the last try can no longer turn out to have merged.
func (s *State) pauseFailingMerge(now time.Time) {
	failure := &s.Request.Failure
	mayHaveMerged, paused := s.Request.mayHaveMerged(now), !failure.RetryAt.IsZero()
	if failure.Count < lastingFailures || mayHaveMerged || paused {
		return
	}
	if failure.Count == lastingFailures {
		s.notify(s.Request.Actor, Wait{Reason: MergeFails, Detail: failure.Message})
	}
	s.Request.SentAt, failure.RetryAt = time.Time{}, now.Add(retryPause(failure.Count-lastingFailures))
}

// mayHaveMerged reports whether a merge call without a clear answer may still turn out to have succeeded.
func (r Request) mayHaveMerged(now time.Time) bool { return now.Sub(r.SentAt) < mergeLag }

func retryPause(earlierPauses int) time.Duration {
	return min(shortPoll<<min(earlierPauses, 10), longestRetry)
}
