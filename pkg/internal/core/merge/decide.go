package merge

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// How long a merge whose reply was lost may take to appear. Until then, the target branch may already hold the merge and seem to need a sync.
	mergeLag = 20 * time.Second
	// How long a new head may take to get its checks and workflow runs.
	checksAppearWithin = 2 * time.Minute
	// How long a pull request keeps its turn while the checks of our sync run. If another merged meanwhile, it would need a new sync.
	longestTurn = 30 * time.Minute

	// Polls are needed because other Apps' checks send no event, and a crash can lose the wake that passes the turn on.
	shortPoll = 30 * time.Second
	longPoll  = 5 * time.Minute
	// How soon to check on a call that had no clear answer.
	recheckSoon = 2 * time.Second
)

// Decision is what Decide wants. Store State first, and then carry out Actions in order.
type Decision struct {
	State   State
	Actions []Action
	// RefreshIn is how soon things may change without any event. 0 means never.
	RefreshIn time.Duration
	// needsTurn is set if the actions must wait until the pull request is first in its branch's queue.
	needsTurn bool
}

// Decide returns the next step towards syncing or merging an open pull request. It changes neither argument.
func Decide(s State, f Facts) Decision {
	if s.Request.Exists() {
		s.checkRequest(f)
		s.pauseFailingMerge(f.Now)
	}
	mayStillSync := f.Settings.Sync && f.Access[s.Sync.Actor] >= pull.WriteAccess
	if s.Sync.byCommand() && !mayStillSync {
		s.Sync = Sync{}
	}
	d := Decision{State: s}
	if s.Request.Exists() {
		d.judgeRequest(f)
	}
	switch sync, request := d.State.Sync, d.State.Request; {
	case request.mayHaveMerged(f.Now), !sync.PushedAt.IsZero(), f.TipMayLag:
		d.RefreshIn = recheckSoon
	case sync.Commit != "":
		d.Actions, d.RefreshIn = []Action{PushSync}, recheckSoon
	case sync.Exists():
		d.decideSync(f)
	case !request.Exists() || len(request.Waits) > 0: // nothing to do
	case f.Now.Before(request.Refusal.RetryAt):
		d.RefreshIn = request.Refusal.RetryAt.Sub(f.Now)
	case f.needsSync():
		d.Actions, d.needsTurn, d.RefreshIn = []Action{MakeSync, PushSync}, true, shortPoll
	default:
		d.Actions, d.needsTurn, d.RefreshIn = []Action{DoMerge}, true, shortPoll
	}
	return d
}

// checkRequest withdraws a request that is no longer valid. Otherwise it moves the request to the present head.
func (s *State) checkRequest(f Facts) {
	switch {
	case f.Settings.Method == "":
		s.withdraw("`merge.method` is no longer set")
	case f.Access[s.Request.Actor] < LeastAccess(f.Settings.Role):
		s.withdraw("the person who gave it no longer has the required role")
	case s.Request.Head != f.Pull.Head && f.Edited != "":
		s.withdraw("a push changed " + f.Edited)
	case s.Request.Head != f.Pull.Head:
		s.Request.setHead(f.Pull.Head, f.Now, false)
	}
}

// decideSync is for a sync that a person asked for.
func (d *Decision) decideSync(f Facts) {
	s, whyNot := &d.State, f.syncObstacle()
	if !f.Target.Moved && !f.Target.LinkMissing && f.Target.ChangelogProblem == "" {
		whyNot = Wait{Reason: UpToDate}
	}
	s.Sync.Wait = Wait{}
	switch {
	case whyNot.Reason != "":
		s.notify(s.Sync.Actor, whyNot)
		s.Sync = Sync{}
		*d = Decide(*s, f)
	case f.FollowedRunIsLive:
		s.Sync.Wait = Wait{Reason: FollowedRun}
	case f.PushRestartsSweep && f.ReuseCommand != "":
		s.Sync.Wait = Wait{Reason: Reuse, Detail: f.ReuseCommand}
	default:
		d.Actions = []Action{MakeSync, PushSync}
	}
}

// judgeRequest works out what the request waits for, and whether it is in the queue.
func (d *Decision) judgeRequest(f Facts) {
	request := &d.State.Request
	var waits []Wait
	if f.Pull.Draft {
		waits = append(waits, Wait{Reason: Draft})
	}
	waits = slices.Concat(waits, f.Unmet, d.State.Slower.waits(*request), f.Target.Holds, request.judgeChecks(f))
	if obstacle := f.syncObstacle(); obstacle.Reason != "" && f.needsSync() {
		waits = append(waits, obstacle)
	} else if request.Obstacle.Reason != "" && f.needsSync() {
		waits = append(waits, request.Obstacle)
	}
	if refusal := request.Refusal; refusal.Count >= lastingRefusals && f.Now.Before(refusal.RetryAt) {
		waits = append(waits, Wait{Reason: MergeRefused, Detail: refusal.Message})
		d.RefreshIn = refusal.RetryAt.Sub(f.Now)
	}
	if failure := request.Failure; f.Now.Before(failure.RetryAt) {
		waits = append(waits, Wait{Reason: MergeFails, Detail: failure.Message})
		d.RefreshIn = failure.RetryAt.Sub(f.Now)
	}
	onlyChecks := len(waits) == 1 && waits[0].Reason == ChecksRunning
	keepsTurn := onlyChecks && request.HeadIsOurs && f.Now.Sub(request.HeadAt) < longestTurn
	// Keep the turn until it is known whether the last call merged.
	request.Waits, request.Queued = waits, len(waits) == 0 || keepsTurn || request.mayHaveMerged(f.Now)
	if onlyChecks {
		d.RefreshIn = shortPoll
	} else if len(waits) > 0 && d.RefreshIn == 0 {
		d.RefreshIn = longPoll
	}
	if !request.Queued {
		request.Ahead = nil
	}
	if len(waits) > 0 && d.State.Sync.ForRequest && d.State.Sync.PushedAt.IsZero() {
		d.State.Sync = Sync{}
	}
}

func (r *Request) judgeChecks(f Facts) []Wait {
	if f.ChecksRefusal != "" {
		return []Wait{{Reason: ChecksUnread, Detail: f.ChecksRefusal}}
	}
	var names, running, failed []string
	for _, check := range f.Checks {
		names = append(names, check.Name)
		if !check.Done {
			running = append(running, check.Name)
		} else if !check.Passed {
			failed = append(failed, check.Name)
		}
	}
	for _, name := range r.CheckNames {
		if HeadIsNew(r.HeadAt, f.Now) && !slices.Contains(names, name) {
			names, running = append(names, name), append(running, name)
		}
	}
	r.CheckNames = names
	// A head that needs a sync will not be merged, and gets no runs if it conflicts.
	for _, workflow := range f.Expected {
		if !f.needsSync() && !slices.Contains(names, workflow) {
			running = append(running, workflow)
		}
	}
	var waits []Wait
	if len(failed) > 0 {
		waits = append(waits, Wait{Reason: ChecksFailed, Names: slices.Sorted(slices.Values(failed))})
	}
	if len(running) > 0 {
		waits = append(waits, Wait{Reason: ChecksRunning, Names: slices.Sorted(slices.Values(running))})
	}
	return waits
}
