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
	if reason == "" && !mayHaveRun && sweep.tries() < maxSends {
		if !sent || waited >= sweep.resendPause() {
			sweep.Sends, sweep.SentAt = sweep.Sends+1, d.Now
			d.actions = append(d.actions, d.dispatchOf(sweep))
		}
		return
	}
	if d.ReadFailed || reason.isTemporary() && !mayHaveRun {
		return // nothing is given up for a reason that will pass
	}
	if sweep.Sends == 0 {
		// The label takes effect anew once the block, which the summary tells of, is gone.
		sweep.Superseded = true
		d.end(sweep, Cancelled)
	} else if waited >= searchTime || !sweep.RunNameHasID {
		d.end(sweep, Lost)
	}
}

// tries counts the dispatches since a person last asked for one.
func (s Sweep) tries() int { return s.Sends - s.SendsAtLastRerun }

// resendPause is a minute for the first few tries, and then grows.
func (s Sweep) resendPause() time.Duration {
	const quickTries = 4
	return min(listingDelay<<max(s.tries()-quickTries, 0), searchTime)
}

func (s Sweep) action(kind ci.ActionKind, runID int64) ci.Action {
	return ci.Action{Kind: kind, CorrelationID: s.CorrelationID, Pipeline: s.Workflow, RunID: runID}
}

func (d *decider) dispatchOf(sweep *Sweep) ci.Action {
	order := ci.DispatchInputs{PullNumber: d.Pull.Number, Head: sweep.Head, MergeBase: sweep.MergeBase, Options: sweep.options(), Workloads: d.Review.Workloads}
	for _, label := range d.Pull.Labels {
		// The pipeline would obey one of our labels that does not count.
		name := strings.ToLower(label)
		if !d.Settings.Knows(name) || name == sweep.Label || sweep.Has(d.Settings.Modifiers[name]) {
			order.Labels = append(order.Labels, label)
		}
	}
	action := sweep.action(ci.Dispatch, 0)
	action.Inputs = order
	return action
}

func (d *decider) end(sweep *Sweep, outcome Outcome) { sweep.Outcome, sweep.EndedAt = outcome, d.Now }
