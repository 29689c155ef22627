package merge

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	// How long a merge whose reply was lost may take to show. Until then the target branch
	// may already hold it, and would seem to call for a sync.
	mergeLag = 20 * time.Second
	// How long a new head may take to get the checks that the one before had, and its workflows' runs.
	checksAppearWithin = 2 * time.Minute
	// How long a pull request keeps its turn while the checks of our sync run. If it gave
	// way sooner, the next merge would put it in conflict again.
	longestTurn = 30 * time.Minute

	// Other Apps' checks send no event, and the one that passes a turn on can be lost in a crash.
	shortPoll = 30 * time.Second
	longPoll  = 5 * time.Minute
	// How soon a call without a sure answer is looked into.
	lookAgain = 2 * time.Second
)

// Step is the one thing to do next.
type Step int

// The steps.
const (
	Nothing Step = iota
	// MakeSync makes a sync's commit, and PushSync moves the branch to it.
	MakeSync
	PushSync
	DoMerge
)

// Decision is what Decide wants. State must be stored before Step is taken.
type Decision struct {
	State State
	Step  Step
	// NeedsTurn is set when Step must wait until the pull request is first in its branch's line.
	NeedsTurn bool
	// RefreshIn is how soon things may change without any event. 0 is never.
	RefreshIn time.Duration
}

// Decide takes one step for an open pull request. It changes neither argument.
func Decide(s State, f Facts) Decision {
	if s.Order.Exists() {
		s.checkOrder(f)
		s.pauseFailingMerge(f.Now)
	}
	s.checkSync(f)
	d := Decision{State: s}
	if s.Order.Exists() {
		d.judgeOrder(f)
	}
	switch sync, order := d.State.Sync, d.State.Order; {
	case order.mayHaveMerged(f.Now), !sync.PushedAt.IsZero(), f.TipMayLag:
		d.RefreshIn = lookAgain
	case sync.Commit != "":
		d.Step, d.RefreshIn = PushSync, lookAgain
	case sync.Exists():
		d.decideSync(f)
	case !order.Exists() || len(order.Waits) > 0:
		d.Step = Nothing
	case f.Now.Before(order.Refusal.RetryAt):
		d.RefreshIn = order.Refusal.RetryAt.Sub(f.Now)
	case f.needsSync():
		d.Step, d.NeedsTurn, d.RefreshIn = MakeSync, true, shortPoll
	default:
		d.Step, d.NeedsTurn, d.RefreshIn = DoMerge, true, shortPoll
	}
	return d
}

// checkOrder withdraws an order that has lost its ground, and else carries it over to the head.
func (s *State) checkOrder(f Facts) {
	switch {
	case f.Settings.Method == "":
		s.withdraw("`merge.method` is no longer set")
	case f.Access[s.Order.Actor] < LeastAccess(f.Settings.Role):
		s.withdraw("its giver no longer has the role that it needs")
	case s.Order.Head != f.Pull.Head && f.Edited != "":
		s.withdraw("a push changed " + f.Edited)
	case s.Order.Head != f.Pull.Head:
		s.Order.cover(f.Pull.Head, f.Now, false)
	}
}

// checkSync drops a sync that the person who asked for it could no longer ask for.
func (s *State) checkSync(f Facts) {
	asked := s.Sync.Exists() && !s.Sync.ForOrder
	allowed := f.Settings.Sync && f.Access[s.Sync.Actor] >= pull.WriteAccess
	if asked && !allowed {
		s.Sync = Sync{}
	}
}

// decideSync is for one that a person asked for.
func (d *Decision) decideSync(f Facts) {
	s, obstacle := &d.State, f.syncObstacle()
	s.Sync.Wait = Wait{}
	switch {
	case !f.Target.Moved && !f.Target.LinkMissing && f.Target.ChangelogProblem == "":
		s.tell(s.Sync.Actor, Wait{Reason: UpToDate})
		*d = Decide(s.withoutSync(), f)
	case obstacle.Reason != "":
		s.tell(s.Sync.Actor, obstacle)
		*d = Decide(s.withoutSync(), f)
	case f.FollowedRunIsLive:
		s.Sync.Wait = Wait{Reason: FollowedRun}
	case f.PushRestartsSweep && f.ReuseCommand != "":
		s.Sync.Wait = Wait{Reason: Reuse, Detail: f.ReuseCommand}
	default:
		d.Step = MakeSync
	}
}

func (s State) withoutSync() State {
	s.Sync = Sync{}
	return s
}

// judgeOrder works out what the order waits for, and whether it has a place in the line.
func (d *Decision) judgeOrder(f Facts) {
	order := &d.State.Order
	var waits []Wait
	if f.Pull.Draft {
		waits = append(waits, Wait{Reason: Draft})
	}
	waits = slices.Concat(waits, f.Unmet, d.State.Slower.waits(*order), f.Target.Holds, order.judgeChecks(f))
	if obstacle := f.syncObstacle(); obstacle.Reason != "" && f.needsSync() {
		waits = append(waits, obstacle)
	} else if order.Obstacle.Reason != "" && f.needsSync() {
		waits = append(waits, order.Obstacle)
	}
	if refusal := order.Refusal; refusal.Count >= lastingRefusals && f.Now.Before(refusal.RetryAt) {
		waits = append(waits, Wait{Reason: MergeRefused, Detail: refusal.Message})
		d.RefreshIn = refusal.RetryAt.Sub(f.Now)
	}
	if failure := order.Failure; f.Now.Before(failure.RetryAt) {
		waits = append(waits, Wait{Reason: MergeFails, Detail: failure.Message})
		d.RefreshIn = failure.RetryAt.Sub(f.Now)
	}
	onlyChecks := len(waits) == 1 && waits[0].Reason == ChecksRunning
	keepsTurn := onlyChecks && order.HeadIsOurs && f.Now.Sub(order.HeadAt) < longestTurn
	// The turn is not passed on until it is known whether the branch has gained this one.
	order.Waits, order.InLine = waits, len(waits) == 0 || keepsTurn || order.mayHaveMerged(f.Now)
	if onlyChecks {
		d.RefreshIn = shortPoll
	} else if len(waits) > 0 && d.RefreshIn == 0 {
		d.RefreshIn = longPoll
	}
	if !order.InLine {
		order.Ahead = nil
	}
	if len(waits) > 0 && d.State.Sync.ForOrder && d.State.Sync.PushedAt.IsZero() {
		d.State.Sync = Sync{}
	}
}

func (o *Order) judgeChecks(f Facts) []Wait {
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
	for _, name := range o.CheckNames {
		if HeadIsNew(o.HeadAt, f.Now) && !slices.Contains(names, name) {
			names, running = append(names, name), append(running, name)
		}
	}
	o.CheckNames = names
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
