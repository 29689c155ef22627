package sweep

import (
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// advance asks for the calls that bring a sweep's run in line with the intents.
func (d *decider) advance(sweep *Sweep) {
	switch {
	case sweep.Phase() == Ended:
		return
	case sweep.Outcome != "":
		d.advanceRerun(sweep)
	case sweep.RunID == 0:
		d.advanceDispatch(sweep)
	case sweep.Stop != nil:
		d.advanceStop(sweep)
	}
}

func (d *decider) advanceDispatch(sweep *Sweep) {
	if sweep.Stop != nil && sweep.Sends == 0 {
		d.end(sweep, Cancelled)
		return
	}
	sent, waited := !sweep.SentAt.IsZero(), d.Now.Sub(later(sweep.SentAt, sweep.CreatedAt))
	if sent && waited < listingDelay {
		return // its run may not be listed yet
	}
	// Sending again could then start a second run.
	mayHaveRun := sweep.Accepted || sweep.Sends > 0 && !sweep.RunNameHasID
	reason := d.admit(sweep)
	switch {
	case reason == "" && !mayHaveRun && sweep.tries() < maxSends:
		if !sent || waited >= sweep.resendPause() {
			sweep.Sends, sweep.SentAt = sweep.Sends+1, d.Now
			d.actions = append(d.actions, d.dispatchOf(sweep))
		}
	case d.Unread || reason.passes() && !mayHaveRun:
		return // nothing is given up for a passing reason
	case sweep.Sends == 0:
		// The label takes effect anew once the block, which the summary tells of, is gone.
		sweep.Superseded = true
		d.end(sweep, Cancelled)
	case waited >= searchTime || !sweep.RunNameHasID:
		d.end(sweep, Lost)
	}
}

// tries counts the dispatches since a person last asked for one.
func (s Sweep) tries() int { return s.Sends - s.SendsForgiven }

// resendPause is a minute for the first few tries, and then grows.
func (s Sweep) resendPause() time.Duration {
	const quickTries = 4
	return min(listingDelay<<max(s.tries()-quickTries, 0), searchTime)
}

func (s Sweep) action(kind ci.ActionKind, runID int64) ci.Action {
	return ci.Action{Kind: kind, CorrelationID: s.CorrelationID, Pipeline: s.Workflow, RunID: runID}
}

func (d *decider) dispatchOf(sweep *Sweep) ci.Action {
	order := ci.Order{PullNumber: d.Pull.Number, Head: sweep.Head, MergeBase: sweep.MergeBase, Options: sweep.options(), Workloads: d.Review.Workloads}
	for _, label := range d.Pull.Labels {
		// The pipeline would obey one of our labels that does not count.
		name := strings.ToLower(label)
		if !d.Settings.Knows(name) || name == sweep.Label || sweep.Has(d.Settings.Modifiers[name]) {
			order.Labels = append(order.Labels, label)
		}
	}
	action := sweep.action(ci.Dispatch, 0)
	action.Order = order
	return action
}

func (d *decider) end(sweep *Sweep, outcome Outcome) { sweep.Outcome, sweep.EndedAt = outcome, d.Now }

func (d *decider) advanceRerun(sweep *Sweep) {
	rerun := sweep.Rerun
	nothingFailed := sweep.leavesNothingToRerun()
	if sweep.RunID == 0 || nothingFailed && !sweep.ReadingResults() {
		sweep.Rerun = nil // it was asked for early, and then no run came, or nothing failed
		return
	}
	if nothingFailed {
		return // the results will tell
	}
	waited := d.Now.Sub(rerun.SentAt)
	if !rerun.SentAt.IsZero() && waited < listingDelay {
		return // its attempt may not show yet
	}
	if rerun.Settled {
		if !d.Unread && (waited >= searchTime || sweep.Stopping()) {
			sweep.Rerun = nil
		}
		return
	}
	if reason := d.admit(sweep); reason != "" {
		if reason == NotWriter && rerun.SentAt.IsZero() {
			sweep.Rerun = nil
		}
		return
	}
	if !rerun.Recorded {
		rerun.Recorded = true
		d.audit("rerun", rerun.Actor, rerun.reason(), sweep)
	}
	rerun.SentAt, sweep.RerunAt, sweep.Problem = d.Now, d.Now, ""
	action := sweep.action(ci.RerunFailed, sweep.RunID)
	if action.After = rerun.After; sweep.rerunsAll(rerun.All) {
		action.Kind = ci.RerunAll
	}
	d.actions = append(d.actions, action)
}

// leavesNothingToRerun reports whether a rerun of the failed jobs has none to run.
func (s Sweep) leavesNothingToRerun() bool {
	return !s.Rerun.All && s.Outcome == Passed && s.Results != ResultsFailed
}

// rerunsAll reports whether a rerun of a sweep that has ended repeats every job.
func (s Sweep) rerunsAll(asked bool) bool {
	return asked || s.Attempt().Unfinished == 0 || s.Outcome == Passed
}

// canRerun reports whether the CI system can rerun a sweep that has ended.
func (d *decider) canRerun(sweep *Sweep, all bool) bool {
	return !d.CI.RerunsOnlyFailures || !sweep.rerunsAll(all) && sweep.Attempt().Conclusion != ci.Cancelled
}

func (r *Rerun) reason() string {
	switch {
	case r.Actor == "":
		return "every failure was infrastructure"
	case r.All:
		return "asked for all jobs"
	}
	return "asked for the failed jobs"
}
