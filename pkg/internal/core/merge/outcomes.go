package merge

import (
	"cmp"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// GitHub also refuses for a moment after the target branch or a check has changed.
	lastingRefusals = 3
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

// MergeRefused keeps the order, as a refusal can end with an approval or a changed rule.
func (s State) MergeRefused(message string, now time.Time) State {
	count := s.Order.Refusal.Count + 1
	pause := time.Second << min(count, 10)
	if count >= lastingRefusals {
		pause = min(shortPoll<<min(count-lastingRefusals, 10), longestRetry)
	}
	if count == lastingRefusals || count > lastingRefusals && message != s.Order.Refusal.Message {
		s.tell(s.Order.Actor, Wait{Reason: MergeRefused, Detail: message})
	}
	s.Order.SentAt, s.Order.Refusal = time.Time{}, Refusal{Message: message, Count: count, RetryAt: now.Add(pause)}
	return s
}
