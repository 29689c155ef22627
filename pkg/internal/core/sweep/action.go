package sweep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// advance asks for the calls that bring a sweep's run in line with the intents.
func (d *decider) advance(sweep *Sweep) {
	switch {
	case sweep.RunID == 0 && sweep.Outcome == "":
		d.advanceDispatch(sweep)
	case sweep.Outcome == "" && sweep.Stop != nil:
		d.advanceStop(sweep)
	case sweep.Outcome != "" && sweep.Rerun != nil:
		d.advanceRerun(sweep)
	}
}

func (d *decider) advanceDispatch(sweep *Sweep) {
	unsent, waited := sweep.SentAt.IsZero(), d.Now.Sub(sweep.SentAt)
	_, block := d.request()
	// A kept sweep goes out again even where a new one could not start.
	mayResend := d.Review != nil && d.Settings.Dispatches(d.Pull.Fork) && d.CI.ProblemWith(sweep.options()) == "" && block.Reason != UnknownSender
	switch {
	case sweep.Stop != nil && sweep.Sends == 0:
		d.end(sweep, Cancelled)
	case !unsent && waited < listingDelay:
	case sweep.Stop != nil || sweep.Accepted || sweep.Sends > 0 && !sweep.RunNameHasID || sweep.Sends >= maxSends || !mayResend:
		// Sending again could start a second run, or one that nobody wants.
		if d.Now.Sub(later(sweep.SentAt, sweep.CreatedAt)) >= searchTime || !sweep.RunNameHasID && !unsent {
			d.end(sweep, Lost)
		}
	default:
		sweep.Sends, sweep.SentAt = sweep.Sends+1, d.Now
		d.actions = append(d.actions, ci.Action{Kind: ci.Dispatch, CorrelationID: sweep.CorrelationID, Order: d.orderFor(sweep)})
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
	switch waited := d.Now.Sub(rerun.SentAt); {
	case sweep.RunID == 0, !rerun.All && sweep.Outcome == Passed:
		sweep.Rerun = nil // it was asked for early, and then no run came, or nothing failed
	case !rerun.SentAt.IsZero() && waited < listingDelay:
	case rerun.Settled:
		if waited >= searchTime || sweep.Stopping() {
			sweep.Rerun = nil
		}
	default:
		if !rerun.Recorded {
			rerun.Recorded = true
			d.audit("rerun", rerun.Actor, rerun.reason(), sweep)
		}
		rerun.SentAt, sweep.RerunAt, sweep.Problem = d.Now, d.Now, ""
		action := ci.Action{Kind: ci.RerunFailed, CorrelationID: sweep.CorrelationID, RunID: sweep.RunID}
		if attempt := sweep.Attempt(); rerun.All || attempt.Unfinished == 0 {
			action.Kind = ci.RerunAll
		}
		d.actions = append(d.actions, action)
	}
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

// Apply returns the state after an action's result.
func (s State) Apply(action ci.Action, result ci.Result) State {
	s = s.Clone()
	sweep := &s.Sweeps[slices.IndexFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == action.CorrelationID })]
	switch action.Kind {
	case ci.Dispatch:
		sweep.applyDispatch(result)
	case ci.RerunFailed, ci.RerunAll:
		if rerun := sweep.Rerun; result.Answer == ci.Denied && rerun.Actor != "" {
			s.Replies = append(s.Replies, Reply{ID: fmt.Sprint("rerun-", result.At.UnixMilli()), Actor: rerun.Actor, Refusals: []string{
				"GitHub refused the rerun: " + yamlx.Quote(result.Problem) + ". To start a new run, remove the sweep label and apply it again.",
			}})
		}
		sweep.applyRerun(result)
	case ci.Cancel, ci.ForceCancel:
		switch {
		case result.Answer != ci.Done && result.Answer != ci.Denied:
		case action.RunID != sweep.RunID:
			sweep.DuplicateRunIDs = append(sweep.DuplicateRunIDs, action.RunID)
		case action.Kind == ci.ForceCancel:
			sweep.Stop.Forced, sweep.Problem = true, result.Problem
		default:
			sweep.Stop.SentAt, sweep.Problem = result.At, result.Problem
		}
	}
	return s
}

func (s *Sweep) applyDispatch(result ci.Result) {
	s.SentAt = result.At
	switch result.Answer {
	case ci.Done:
		s.Accepted, s.RunID, s.RunURL = true, result.RunID, result.RunURL
	case ci.Denied:
		s.Outcome, s.EndedAt, s.Problem = Refused, result.At, result.Problem
	case ci.Deferred:
		s.Sends, s.SentAt = s.Sends-1, time.Time{}
	case ci.Unsure:
	}
}

func (s *Sweep) applyRerun(result ci.Result) {
	s.Rerun.SentAt = result.At
	switch result.Answer {
	case ci.Done:
		s.Rerun.Settled = true
	case ci.Denied:
		s.Rerun, s.Problem = nil, result.Problem
	case ci.Deferred:
		s.Rerun.SentAt = time.Time{}
	case ci.Unsure:
	}
}

// NextPoll returns how soon the pull request must be looked at again, should no
// event come. It is 0 when nothing is going on.
func NextPoll(state State, facts Facts) time.Duration {
	var wait time.Duration
	for _, sweep := range state.Sweeps {
		unsettled := sweep.Rerun != nil && sweep.Outcome != "" || sweep.Stopping() && sweep.Stop.SentAt.IsZero()
		switch {
		case sweep.Live() && (sweep.RunID == 0 || unsettled) && facts.Now.Sub(later(sweep.SentAt, sweep.EndedAt)) < 2*listingDelay:
			return searchPoll
		case sweep.Live() || sweep.Searching(facts.Now) || sweep.awaitsResults(facts.Now):
			wait = runPoll
		}
	}
	// A followed run's first event may be the one that was missed.
	d := &decider{Facts: facts, State: state}
	changed, _ := d.lastLabelChange()
	awaited := len(d.Settings.Follow) > 0 && d.Pull.Open && len(d.sweepLabels()) > 0
	if awaited && d.Now.Sub(later(changed, d.Heads.Latest().Since)) < searchTime {
		return runPoll
	}
	return wait
}
