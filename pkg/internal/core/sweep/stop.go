package sweep

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

const (
	reasonClosed     = "the pull request was closed"
	reasonUnlabelled = "its label was removed"
	reasonCommand    = "asked for with /sweep cancel"
	reasonFoundLate  = "it was found after sweepgate had marked it as lost"
	reasonResumed    = "it continued after sweepgate had given up on it"
	// How long a forced cancel may go on failing before that is posted.
	forceFailsAfter = 2 * time.Minute
)

// StopFacts are the little that a cancel needs.
type StopFacts struct {
	Now time.Time
	// Pull is nil if it could not be read, or the read was stale. The events then speak alone.
	Pull *pull.PullRequest
	// Events have their Access only where they give a cancel.
	Events []pull.Event
	// Seen is the time of the newest read so far, which has taken all older events into account.
	Seen         time.Time
	SharedRunIDs []int64
}

// DecideStops cancels the runs that are plainly unwanted, before anything else is
// read. It consumes no event, so Decide still sees and answers them all.
func DecideStops(state State, facts StopFacts) Decision {
	d := &decider{Facts: Facts{Now: facts.Now, SharedRunIDs: facts.SharedRunIDs}, State: state.Clone()}
	justClosed := slices.ContainsFunc(facts.Events, func(event pull.Event) bool { return event.Kind == pull.Closed })
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if !sweep.wanted() {
			continue
		}
		closed, remover, unlabelled := facts.closed(), "", false
		if sweep.Label != "" {
			remover, unlabelled = facts.unlabelled(sweep.Label)
		}
		command, commanded := d.cancelCommand(facts.Events, sweep)
		switch {
		// A superseded sweep is going because a person reran it, which they may also do after a closing.
		case closed && (!sweep.Superseded || justClosed):
			d.supersede(sweep, reasonClosed, "")
		case unlabelled && !sweep.Superseded:
			d.supersede(sweep, reasonUnlabelled, remover)
		case commanded:
			d.stopOnCommand(sweep, command)
		}
	}
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; sweep.Stopping() && sweep.mayBeRunning() {
			d.advanceStop(sweep)
		}
	}
	return Decision{State: d.State, Actions: d.actions, Audit: d.entries}
}

// mayBeRunning reports whether the sweep's run is going, or a rerun was sent whose attempt has not been seen.
func (s Sweep) mayBeRunning() bool {
	rerunSent := s.Rerun != nil && !s.Rerun.SentAt.IsZero()
	return s.RunID != 0 && (s.Outcome == "" || rerunSent)
}

// newest returns the last of the events that pass a test, of those that no read has overtaken.
func (f StopFacts) newest(counts func(pull.Event) bool) (last pull.Event) {
	for _, event := range f.Events {
		if counts(event) && !event.At.Before(later(f.Seen, last.At)) {
			last = event
		}
	}
	return last
}

func (f StopFacts) closed() bool {
	if f.Pull != nil {
		return !f.Pull.Open
	}
	return f.newest(func(event pull.Event) bool { return event.Kind == pull.Closed || event.Reopened }).Kind == pull.Closed
}

func (f StopFacts) unlabelled(label string) (by string, removed bool) {
	last := f.newest(func(event pull.Event) bool { return strings.EqualFold(event.Label, label) })
	if last.Kind == pull.Unlabeled {
		by = last.Actor
	}
	if f.Pull != nil {
		return by, !f.Pull.HasLabel(label)
	}
	return by, last.Kind == pull.Unlabeled
}

// cancelCommand finds a writer's cancel that is meant for the sweep, and not yet answered.
func (d *decider) cancelCommand(events []pull.Event, sweep *Sweep) (pull.Event, bool) {
	for _, event := range events {
		overtaken := event.At.Before(d.CommandedAt) || sweep.AskedAt.After(event.At) || slices.Contains(d.Answered, event.CommentID)
		if event.Gives(pull.Cancel) && event.Access >= pull.WriteAccess && !overtaken {
			return event, true
		}
	}
	return pull.Event{}, false
}

// KnownWriter reports whether someone had write access when they last labelled or
// reran this pull request. That is enough for a cancel while GitHub cannot be asked.
func (s State) KnownWriter(login string) bool {
	for _, label := range s.Labels {
		if label.Writer && label.Actor == login {
			return true
		}
	}
	return slices.ContainsFunc(s.Sweeps, func(sweep Sweep) bool { return !sweep.External && sweep.Actor == login })
}

// supersede stops a sweep for good. An external run that another pull request
// still wants is only let go of.
func (d *decider) supersede(sweep *Sweep, reason, actor string) {
	sweep.Superseded = true
	if !sweep.External || !slices.Contains(d.SharedRunIDs, sweep.RunID) {
		d.stop(sweep, reason, actor)
	}
}

func (d *decider) stopOnCommand(sweep *Sweep, command pull.Event) {
	d.stop(sweep, reasonCommand, command.Actor)
	if sweep.Stop != nil && sweep.Stop.Reason == reasonCommand {
		sweep.Stop.CommentID = command.CommentID
	}
}

// cancelStands reports whether the sweep was cancelled by command, and nobody has asked for another since.
func (s Sweep) cancelStands() bool {
	return s.Stop != nil && s.Stop.Reason == reasonCommand && !s.Superseded
}

func (d *decider) stop(sweep *Sweep, reason, actor string) {
	if !sweep.wanted() {
		return
	}
	through := sweep.Attempt().Number
	if rerun := sweep.Rerun; rerun != nil && !rerun.SentAt.IsZero() {
		rerun.Settled, through = true, rerun.After+1
	} else {
		sweep.Rerun = nil
	}
	if sweep.Live() {
		sweep.Stop = &Stop{Reason: reason, Actor: actor, Through: through}
		d.audit("cancel", actor, reason, sweep)
	}
}

// advanceStop repeats a cancel until it is accepted, as cancelling twice does no
// harm, and forces it if the run is still there after the time that GitHub allows.
func (d *decider) advanceStop(sweep *Sweep) {
	stop := sweep.Stop
	stop.TriedAt = cmp.Or(stop.TriedAt, stop.SentAt, d.Now)
	kind, accepted := ci.Cancel, !stop.SentAt.IsZero()
	if d.Now.Sub(stop.TriedAt) >= forceAfter {
		kind, accepted = ci.ForceCancel, stop.Forced
	}
	firstForce := kind == ci.ForceCancel && stop.ForceTriedAt.IsZero()
	if firstForce {
		stop.ForceTriedAt = d.Now
	}
	// The pause grows with the time that it has been failing, as a stuck run can refuse for days.
	pause := min(max(d.Now.Sub(stop.TriedAt)/4, searchPoll), searchTime)
	if !accepted && (firstForce || d.Now.Sub(stop.LastTriedAt) >= pause) {
		stop.LastTriedAt = d.Now
		d.actions = append(d.actions, sweep.action(kind, sweep.RunID))
	}
}

// Stuck reports whether the sweep's run has outlasted even a forced cancel, so that a person must step in.
func (s Sweep) Stuck(now time.Time) bool {
	if !s.Stopping() || s.Stop.ForceTriedAt.IsZero() || !s.GoneSince.IsZero() {
		return false
	}
	// A rerun that was never seen may be going too, unless its forced cancel was answered.
	unseenRerun := s.mayBeRunning() && !s.Stop.Forced
	if s.Outcome != "" && !unseenRerun {
		return false
	}
	patience := forceFailsAfter
	if s.Stop.Forced && s.Problem == "" {
		patience = forceAfter
	}
	return now.Sub(s.Stop.ForceTriedAt) >= patience
}
