package sweep

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// advanceRerun sends the rerun that a sweep is waiting for, or drops it.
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
		if !d.ReadFailed && (waited >= searchTime || sweep.Stopping()) {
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
	action.After = rerun.After
	if sweep.rerunsAll(rerun.All) {
		action.Kind = ci.RerunAll
	}
	d.actions = append(d.actions, action)
}

// leavesNothingToRerun reports whether a rerun of the failed jobs has none to run.
func (s Sweep) leavesNothingToRerun() bool {
	return !s.Rerun.All && s.Outcome == Passed && s.Results != ResultsFailed && s.RefutedBy == 0
}

// rerunsAll reports whether a rerun of a sweep that has ended repeats every job.
func (s Sweep) rerunsAll(asked bool) bool {
	return asked || s.Attempt().Unfinished == 0 || s.Outcome == Passed
}

// canRerun reports whether the CI system can rerun a sweep that has ended.
func (d *decider) canRerun(sweep *Sweep, all bool) bool {
	needsMoreThanFailures := sweep.rerunsAll(all) || sweep.Attempt().Conclusion == ci.Cancelled
	return !d.CI.RerunsOnlyFailures || !needsMoreThanFailures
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

// rerun carries out the command, and returns why it did not, or "".
func (d *decider) rerun(actor string, all bool) string {
	sweep := d.current()
	switch {
	case sweep == nil || sweep.Superseded:
		return "There is no sweep of this commit to rerun. A sweep label starts one."
	case sweep.Green() && !all:
		return "The sweep passed, so no job needs a rerun. `/sweep rerun all` runs it all again."
	case sweep.Phase() == Pending:
		return ""
	case sweep.Phase() == Searching && !sweep.Accepted && sweep.RunNameHasID:
		sweep.SendsAtLastRerun = sweep.Sends // its dispatches failed, so the next goes out without a long pause
		return ""
	case sweep.Rerun != nil && !sweep.Stopping():
		// A second request joins the first, and buys no second attempt.
		sweep.Rerun.All = sweep.Rerun.All || all && sweep.Rerun.SentAt.IsZero()
		return ""
	case sweep.Rerun != nil:
		return "The last rerun is still being cancelled. Ask again when it has ended."
	case d.needsNewRun(sweep, all):
		return d.replace(sweep, actor)
	}
	sweep.Rerun = &Rerun{All: all, Actor: actor, After: sweep.Attempt().Number}
	if sweep.Stop != nil {
		sweep.Stop.Through = sweep.Rerun.After // it may have been waiting for an attempt that never came
	}
	return ""
}

// needsNewRun reports whether there is no run to rerun, none that the CI system can,
// or only one of a commit that was rebased away, whose result a sign-off could not use.
func (d *decider) needsNewRun(sweep *Sweep, all bool) bool {
	if sweep.External || sweep.Live() {
		return sweep.RunID == 0 && sweep.Stopping()
	}
	rebasedAway := d.Review != nil && sweep.Head != d.Pull.Head && !slices.Contains(d.Review.Commits, sweep.Head)
	return sweep.RunID == 0 || sweep.Outcome == Lost || !d.canRerun(sweep, all) || all && rebasedAway
}

// replaceInsteadOfRerun turns a rerun that was asked for while the run went on into a new
// run, if the way in which that ended calls for one.
func (d *decider) replaceInsteadOfRerun() {
	sweep := d.current()
	if sweep == nil || sweep.Superseded || d.ReadFailed {
		return
	}
	unsent := sweep.Phase() == Rerunning && !sweep.Rerun.Recorded
	if !unsent || sweep.leavesNothingToRerun() || d.canRerun(sweep, sweep.Rerun.All) {
		return
	}
	actor := sweep.Rerun.Actor
	sweep.Rerun = nil
	if !d.lostAccess(actor) {
		d.replace(sweep, actor) // the summary tells what blocks it
	}
}

// replace starts a new sweep in place of one that cannot be rerun, and returns why it did not, or "".
func (d *decider) replace(sweep *Sweep, actor string) string {
	request, block := d.request()
	if block.Reason != "" {
		return "That takes a new run, and none can start now (" + strings.ReplaceAll(string(block.Reason), "-", " ") + "). The summary comment says why."
	}
	sweep.Superseded, sweep.Replaced, request.Actor = true, true, actor
	d.add(request, "asked for with /sweep rerun")
	return ""
}

// rerunInfrastructureFailure asks for a rerun that nobody did, if the cluster alone was at fault.
func (d *decider) rerunInfrastructureFailure() {
	sweep := d.current()
	if sweep == nil || sweep.Outcome != Failed || sweep.Rerun != nil {
		return
	}
	stillAskedFor := d.Pull.Open && sweep.Label != "" && !sweep.Superseded && sweep.Stop == nil
	allowed := sweep.AutoReruns < d.Settings.Reruns && d.Now.Sub(sweep.EndedAt) <= autoRerunWindow
	if !stillAskedFor || !allowed {
		return
	}
	if slices.ContainsFunc(d.Sweeps, func(other Sweep) bool { return other.wanted() && d.covers(&other) }) {
		return // it may be this one's replacement
	}
	attempt := sweep.Attempt()
	// Without fail-fast, only a person cancels a run.
	cancelledByHand := attempt.Conclusion == ci.Cancelled && (!sweep.Mode.FailFast || sweep.Interrupted)
	mayHelp := attempt.Retryable() && !sweep.FailedAlikeAgain()
	if cancelledByHand || !mayHelp || !d.canRerun(sweep, false) {
		return
	}
	sweep.AutoReruns++
	sweep.Rerun = &Rerun{After: attempt.Number}
}
