package sweep

import (
	"strings"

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
	sent := !sweep.SentAt.IsZero()
	if sent && d.Now.Sub(sweep.SentAt) < listingDelay {
		return // its run may not be listed yet
	}
	// Sending again could then start a second run.
	mayHaveRun := sweep.Accepted || sweep.Sends > 0 && !sweep.RunNameHasID
	if !mayHaveRun && sweep.Sends < maxSends && d.admit(sweep) == "" {
		sweep.Sends, sweep.SentAt = sweep.Sends+1, d.Now
		d.actions = append(d.actions, ci.Action{Kind: ci.Dispatch, CorrelationID: sweep.CorrelationID, Order: d.orderFor(sweep)})
		return
	}
	if searchedEnough := d.Now.Sub(later(sweep.SentAt, sweep.CreatedAt)) >= searchTime; searchedEnough || sent && !sweep.RunNameHasID {
		d.end(sweep, Lost)
	}
}

func (d *decider) orderFor(sweep *Sweep) ci.Order {
	order := ci.Order{Pipeline: sweep.Workflow, PullNumber: d.Pull.Number, Head: sweep.Head, MergeBase: sweep.MergeBase, Options: sweep.options()}
	for _, label := range d.Pull.Labels {
		// The pipeline would obey one of our labels that does not count.
		name := strings.ToLower(label)
		if !d.Settings.Knows(name) || name == sweep.Label || sweep.Has(d.Settings.Modifiers[name]) {
			order.Labels = append(order.Labels, label)
		}
	}
	return order
}

func (d *decider) end(sweep *Sweep, outcome Outcome) { sweep.Outcome, sweep.EndedAt = outcome, d.Now }

// Cancelling twice does no harm, so a Stop counts as sent only once it is accepted.
func (d *decider) advanceStop(sweep *Sweep) {
	switch stop := sweep.Stop; {
	case stop.SentAt.IsZero():
		d.actions = append(d.actions, ci.Action{Kind: ci.Cancel, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID})
	case !stop.Forced && d.Now.Sub(stop.SentAt) >= forceAfter:
		d.actions = append(d.actions, ci.Action{Kind: ci.ForceCancel, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID})
	}
}

func (d *decider) advanceRerun(sweep *Sweep) {
	rerun := sweep.Rerun
	if sweep.RunID == 0 || !rerun.All && sweep.Outcome == Passed {
		sweep.Rerun = nil // it was asked for early, and then no run came, or nothing failed
		return
	}
	waited := d.Now.Sub(rerun.SentAt)
	if !rerun.SentAt.IsZero() && waited < listingDelay {
		return // its attempt may not show yet
	}
	if rerun.Settled {
		if waited >= searchTime || sweep.Stopping() {
			sweep.Rerun = nil
		}
		return
	}
	if d.admit(sweep) != "" {
		return
	}
	if !rerun.Recorded {
		rerun.Recorded = true
		d.audit("rerun", rerun.Actor, rerun.reason(), sweep)
	}
	rerun.SentAt, sweep.RerunAt, sweep.Problem = d.Now, d.Now, ""
	action := ci.Action{Kind: ci.RerunFailed, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID}
	if rerun.All || sweep.Attempt().Unfinished == 0 {
		action.Kind = ci.RerunAll
	}
	d.actions = append(d.actions, action)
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
