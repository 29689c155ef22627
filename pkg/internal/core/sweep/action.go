package sweep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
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
			sweep.Sends, sweep.SentAt, sweep.Env = sweep.Sends+1, d.Now, d.Settings.EnvDigest()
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
	order := ci.DispatchInputs{PullNumber: d.Pull.Number, Head: sweep.Head, MergeBase: sweep.MergeBase, Options: sweep.options()}
	for _, point := range d.pointsOf(sweep.Request) {
		hasPoint := func(job evidence.Job) bool { return job.Points[0] == point.ID }
		if point.Kind == plan.Workload && (!sweep.SentPlan || slices.ContainsFunc(sweep.Jobs, hasPoint)) {
			order.Workloads = append(order.Workloads, point.Workload.Path)
		}
	}
	if sweep.Confirms != nil {
		batches := plan.InBatches(nil, sweep.Confirms.Jobs(d.Review.Plan, sweep.MergeBase))
		batches.Collect = false
		order.Plan = batches.Encode()
	} else if sweep.SentPlan && d.CI.TakesPlan {
		order.Plan = d.batchesOf(sweep.Work).Encode()
	}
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

// Apply returns the state after an action's result.
func (s State) Apply(action ci.Action, result ci.Result) State {
	s = s.Clone()
	sweep := s.byID(action.CorrelationID)
	switch action.Kind {
	case ci.Dispatch:
		sweep.applyDispatch(result)
	case ci.RerunFailed, ci.RerunAll:
		if rerun := sweep.Rerun; result.Answer == ci.Denied && rerun.Actor != "" {
			s.Replies = append(s.Replies, Reply{ID: fmt.Sprint("rerun-", result.At.UnixMilli()), Actor: rerun.Actor, Refusals: []string{
				"The rerun was refused: " + yamlx.Quote(result.Problem) + ". To start a new run, remove the sweep label and apply it again.",
			}})
		}
		sweep.applyRerun(result)
	case ci.Cancel, ci.ForceCancel:
		sweep.applyCancel(action, result)
	}
	return s
}

func (s *Sweep) applyDispatch(result ci.Result) {
	s.SentAt, s.LastError = result.At, ""
	switch result.Answer {
	case ci.Done:
		s.Accepted, s.RunID, s.RunNumber, s.RunURL = true, result.RunID, result.RunNumber, result.RunURL
	case ci.Denied:
		s.Outcome, s.EndedAt, s.Problem = Refused, result.At, result.Problem
	case ci.Deferred:
		s.Sends, s.SentAt, s.LastError = s.Sends-1, time.Time{}, result.Problem
	case ci.Unsure:
		s.LastError = result.Problem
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
		return // it is sent again unless its attempt shows
	}
}

func (s *Sweep) applyCancel(action ci.Action, result ci.Result) {
	if result.Answer != ci.Done && result.Answer != ci.Denied {
		return // it is sent again
	}
	switch {
	case action.RunID != s.RunID:
		s.DuplicateRunIDs = append(s.DuplicateRunIDs, action.RunID)
	case action.Kind == ci.ForceCancel:
		s.Stop.Forced, s.Problem = true, result.Problem
	default:
		s.Stop.SentAt, s.Problem = result.At, result.Problem
	}
}
