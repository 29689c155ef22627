package merge

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// PushLag is how long a pull request or a branch may go on showing the commit from before a push.
const PushLag = 2 * time.Minute

// Outdates reports whether a read of the target branch is older than this tip. ahead lists the head's commits that the read lacks.
func (t Tip) Outdates(target string, ahead []string, now time.Time) bool {
	return t.Branch == target && t.MayLag(now) && slices.Contains(ahead, t.Commit)
}

// MayLag reports whether a read of the branch may still show what it was before this tip.
func (t Tip) MayLag(now time.Time) bool { return now.Sub(t.At) < PushLag }

// Snapshot is a pull request as it is now.
type Snapshot struct {
	Now  time.Time
	Pull pull.PullRequest
	// Commits are the pull request's own. They are nil if they could not be read.
	Commits []string
	// ClosedAt is when it was last closed, also if it has been reopened since.
	ClosedAt time.Time
}

// Observe ends a sync or a request that is done, or no longer valid.
func (s State) Observe(seen Snapshot) (State, []pull.AuditEntry) {
	pr := seen.Pull
	switch {
	case !pr.Open:
		return s.observeClosed(seen)
	case s.Request.Exists() && s.Request.At.Before(seen.ClosedAt):
		s.withdraw("the pull request was closed")
	case s.Request.Exists() && s.Request.Branch != pr.BaseRef:
		s.withdraw("the pull request now targets another branch")
	}
	sync := s.Sync
	if sync.Commit == "" || seen.Commits == nil {
		return s, nil
	}
	switch {
	case pr.Head == sync.Commit || slices.Contains(seen.Commits, sync.Commit):
		s.Sync = Sync{}
		if s.Request.Head == sync.From {
			s.Request.setHead(sync.Commit, seen.Now, true)
		}
		return s, []pull.AuditEntry{{At: seen.Now, Action: "sync", Actor: sync.Actor, Reason: "to be up to date with " + pr.BaseRef, Commit: sync.Commit}}
	case pr.Head != sync.From:
		s.Sync = Sync{}
		if !sync.ForRequest && sync.PushedAt.IsZero() {
			s.notify(sync.Actor, Wait{Reason: PushedBetween})
		}
	case !sync.PushedAt.IsZero() && seen.Now.Sub(sync.PushedAt) > PushLag:
		s.Sync = Sync{} // someone has taken the commit back
	}
	return s, nil
}

func (s State) observeClosed(seen Snapshot) (State, []pull.AuditEntry) {
	pr, request := seen.Pull, s.Request
	s.Sync, s.Request = Sync{}, Request{}
	if newlyMerged := pr.MergeCommit != "" && s.Merged.Commit == ""; !newlyMerged {
		return s, nil
	}
	switch {
	case !request.SentAt.IsZero() && pr.Head == request.Head: // the reply to our call was lost
		return s.merged(request, pr.MergeCommit, pr.MergedAt)
	case seen.Now.Sub(pr.MergedAt) < longestFollow:
		s.Merged = Merged{Commit: pr.MergeCommit, At: pr.MergedAt}
	}
	return s, nil
}

func (s State) merged(request Request, commit string, at time.Time) (State, []pull.AuditEntry) {
	s.Sync, s.Request, s.Merged = Sync{}, Request{}, Merged{Commit: commit, At: at, Actor: request.Actor}
	s.MergedTip = Tip{Branch: request.Branch, Commit: commit, At: request.SentAt}
	return s, []pull.AuditEntry{{At: at, Action: "merge", Actor: request.Actor, Reason: "asked for with /sweep merge", Commit: request.Head}}
}

// WithMergeBase records the pull request's merge base. reset means that the target branch has dropped the previous merge base.
// The pull request may then contain commits that nobody approved with it.
func (s State) WithMergeBase(branch, commit string, reset bool, now time.Time) State {
	if s.MergeBase.Branch != branch || s.MergeBase.Commit != commit {
		s.MergeBase = Tip{Branch: branch, Commit: commit, At: now}
	}
	if reset {
		s.ResetAt = now.Truncate(time.Second)
		s.withdraw("the target branch was reset, which changes what the pull request would merge")
	}
	return s
}

const (
	// A workflow whose path filter leaves the commit out never gets a run.
	runsAppearWithin = time.Hour
	longestFollow    = 7 * 24 * time.Hour
)

// Follow checks the given workflows' runs on the merge commit, and reports the first that does not pass.
// With hasResults, it also reports if none has passed by the end. refreshIn is 0 when nothing is left to watch.
func (s State) Follow(workflows []string, runs []ci.Run, hasResults bool, now time.Time) (_ State, refreshIn time.Duration) {
	age, awaited := now.Sub(s.Merged.At), false
	for _, run := range runs {
		if run.Done && run.Conclusion != ci.Succeeded && run.Conclusion != ci.Skipped {
			s.notify(s.Merged.Actor, Wait{Reason: RunFailed, Names: []string{run.Pipeline, string(run.Conclusion)}, Detail: run.URL})
			s.Merged.Followed = true
			return s, 0
		}
		awaited = awaited || !run.Done && age < longestFollow
	}
	for _, workflow := range workflows {
		hasRun := slices.ContainsFunc(runs, func(run ci.Run) bool { return run.Pipeline == workflow })
		awaited = awaited || !hasRun && age < runsAppearWithin
	}
	s.Merged.Followed = !awaited
	if awaited {
		return s, longPoll
	}
	if hasResults && len(workflows) > 0 && !slices.ContainsFunc(runs, func(run ci.Run) bool { return run.Conclusion == ci.Succeeded }) {
		s.notify(s.Merged.Actor, Wait{Reason: NotPublished, Names: workflows})
	}
	return s, 0
}
