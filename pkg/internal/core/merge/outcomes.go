package merge

import (
	"cmp"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// GitHub also refuses for a moment after the target branch or a check has changed.
	lastingRefusals = 3
	// Failures are counted mergeLag apart, so this many outlast a passing fault.
	lastingFailures = 5
	longestRetry    = 10 * time.Minute
)

// SyncMade notes a commit that is about to be pushed onto from.
func (s State) SyncMade(from, commit string) State {
	if !s.Sync.Exists() {
		s.Sync = Sync{Actor: s.Order.Actor, ForOrder: true}
	}
	s.Sync.From, s.Sync.Commit = from, commit
	return s
}

// SyncPushed notes that the branch has the commit. restartsSweep is as in Facts.
func (s State) SyncPushed(now time.Time, restartsSweep bool) State {
	s.Sync.PushedAt = now
	if restartsSweep {
		s.tell(s.Sync.Actor, Wait{Reason: SweepRestarts})
	}
	return s
}

// SyncFailed ends a sync that GitHub will not make. An order waits for a new head, or to be given again.
func (s State) SyncFailed(why Wait) State {
	s.tell(cmp.Or(s.Sync.Actor, s.Order.Actor), why)
	s.Sync = Sync{}
	if s.Order.Exists() {
		s.Order.Obstacle = why
	}
	return s
}

// MergeDone notes the commit that the target branch gained.
func (s State) MergeDone(commit string, now time.Time) (State, []pull.AuditEntry) {
	return s.merged(s.Order, commit, now)
}

// SyncImpossible ends a sync that no retry can make. If the sync was the order's, the order ends too.
func (s State) SyncImpossible(why string) State {
	if askedForSync := s.Sync.Exists() && !s.Sync.ForOrder; askedForSync {
		s.tell(s.Sync.Actor, Wait{Reason: SyncImpossible, Detail: why})
		return s.withoutSync()
	}
	s.tell(s.Order.Actor, Wait{Reason: OrderSyncImpossible, Detail: why})
	s.dropOrder()
	return s
}

// MergeImpossible ends the order after a refusal that no retry can change.
func (s State) MergeImpossible(why string) State {
	s.tell(s.Order.Actor, Wait{Reason: MergeImpossible, Detail: why})
	s.dropOrder()
	return s
}

// MergeRefused keeps the order, as a refusal can end with an approval or a changed rule.
func (s State) MergeRefused(message string, now time.Time) State {
	count := s.Order.Refusal.Count + 1
	pause := time.Second << min(count, 10)
	if count >= lastingRefusals {
		pause = retryPause(count - lastingRefusals)
	}
	if count == lastingRefusals || count > lastingRefusals && message != s.Order.Refusal.Message {
		s.tell(s.Order.Actor, Wait{Reason: MergeRefused, Detail: message})
	}
	s.Order.SentAt, s.Order.Refusal = time.Time{}, Refusal{Message: message, Count: count, RetryAt: now.Add(pause)}
	s.Order.Failure = Failure{}
	return s
}

// TryFailed counts a sync or a merge for the order that was neither made nor refused. It keeps
// SentAt, as a merge may yet show.
func (s State) TryFailed(message string, now time.Time) State {
	askedForSync := s.Sync.Exists() && !s.Sync.ForOrder
	sameFault := now.Sub(s.Order.Failure.At) < mergeLag
	if s.Order.Exists() && !askedForSync && !sameFault {
		s.Order.Failure = Failure{Message: message, Count: s.Order.Failure.Count + 1, At: now}
	}
	return s
}

// pauseFailingMerge sets the next try of a merge that keeps failing, once the last has had its time to show.
func (s *State) pauseFailingMerge(now time.Time) {
	failure := &s.Order.Failure
	mayHaveMerged, paused := s.Order.mayHaveMerged(now), !failure.RetryAt.IsZero()
	if failure.Count < lastingFailures || mayHaveMerged || paused {
		return
	}
	if failure.Count == lastingFailures {
		s.tell(s.Order.Actor, Wait{Reason: MergeFails, Detail: failure.Message})
	}
	s.Order.SentAt, failure.RetryAt = time.Time{}, now.Add(retryPause(failure.Count-lastingFailures))
}

// mayHaveMerged reports whether a call without a sure answer may still turn out to have gone through.
func (o Order) mayHaveMerged(now time.Time) bool { return now.Sub(o.SentAt) < mergeLag }

func retryPause(earlierPauses int) time.Duration {
	return min(shortPoll<<min(earlierPauses, 10), longestRetry)
}
