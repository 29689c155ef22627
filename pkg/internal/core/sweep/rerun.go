package sweep

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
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
	return !s.Rerun.All && s.Outcome == Passed && s.Results != ResultsFailed
}

// rerunsAll reports whether a rerun of a sweep that has ended repeats every job.
func (s Sweep) rerunsAll(asked bool) bool {
	return asked || s.Attempt().Unfinished == 0 || s.Outcome == Passed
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
func (d *decider) rerun(actor string, command pull.Command) string {
	coverage, all := d.assess(), command.Verb == pull.RerunAll
	sweep := d.current(coverage)
	switch {
	case sweep == nil || sweep.Superseded && len(d.sweepLabels()) == 0:
		return "There is no sweep of this commit to rerun. A sweep label starts one."
	case command.Text != "":
		return d.rerunConfig(actor, command.Text, coverage)
	case !all && coverage.Green() && !sweep.Live() && (!d.CI.TakesPlan || d.collected(coverage) != nil):
		return "The sweep passed, so no job needs a rerun. `/sweep rerun all` runs it all again."
	case sweep.Phase() == Searching && !sweep.Accepted && sweep.RunNameHasID:
		sweep.SendsAtLastRerun = sweep.Sends // its dispatches failed, so the next goes out without a long pause
		return ""
	case sweep.isJustStarting() && (!all || !sweep.SentPlan || sweep.Saving.Points == 0):
		return "" // a second request joins the first, and buys no second run
	case sweep.Rerun != nil && !sweep.Stopping():
		sweep.Rerun.All = sweep.Rerun.All || all && sweep.Rerun.SentAt.IsZero()
		return ""
	case sweep.Rerun != nil:
		return "The last rerun is still being cancelled. Ask again when it has ended."
	case !d.rerunsInPlace(sweep, all):
		return d.askForRun(actor, everyConfig, all)
	}
	sweep.Rerun = &Rerun{All: all, Actor: actor, After: sweep.Attempt().Number}
	if sweep.Stop != nil {
		sweep.Stop.Through = sweep.Rerun.After // it may have been waiting for an attempt that never came
	}
	if all {
		d.discard(everyConfig)
		sweep.Discarded = nil
	}
	return ""
}

// isJustStarting reports whether a sweep has not been sent, or is a new run for a rerun in which no job has ended.
func (s Sweep) isJustStarting() bool {
	return s.Phase() == Pending || s.SentPlan && s.wanted() && !s.RerunAt.IsZero() && s.Attempt().Done == 0
}

// rerunsInPlace reports whether a sweep's run gets another attempt. Otherwise it takes a new run: one that has
// just the lacking points, or one of the head, as a sign-off cannot use a commit that was rebased away.
func (d *decider) rerunsInPlace(sweep *Sweep, all bool) bool {
	switch {
	case sweep.SentPlan || sweep.Superseded || !sweep.External && (d.sendsPlan() || d.CI.TakesWorkloads):
		return false
	case sweep.External || sweep.Live():
		return sweep.RunID != 0 || !sweep.Stopping()
	}
	rebasedAway := d.Review != nil && sweep.Head != d.Pull.Head && !slices.Contains(d.Review.Commits, sweep.Head)
	return sweep.RunID != 0 && sweep.Outcome != Lost && (!all || !rebasedAway)
}

func (d *decider) rerunConfig(actor, key string, coverage evidence.Coverage) string {
	coverage.Points = group.Filter(coverage.Points, func(point evidence.Point) bool { return point.Asked && matrix.Fits(key, point.Config()) })
	switch {
	case len(coverage.Points) == 0:
		return yamlx.Quote(key) + " is not a config of this sweep. Give a key from the summary, or `all`. With neither, only what did not pass is rerun."
	case !d.sendsPlan():
		return "The workflow has no `plan` input, so it cannot run one config alone. `/sweep rerun all` runs them all."
	case coverage.In(evidence.Assigned) == len(coverage.Points) && slices.ContainsFunc(d.Sweeps, Sweep.wanted):
		return "" // all are about to be measured, so the request buys no second run
	}
	return d.askForRun(actor, key, true)
}

// askForRun lets the next run try the lacking points of some configs, and with all their good ones too.
// It returns why no run can start, or "".
func (d *decider) askForRun(actor, pattern string, all bool) string {
	if !all && d.labelsAreTooNarrow(d.assess()) {
		return "The current labels leave out what must run again. Use a full sweep label and, for an eval that is no longer planned, `all-evals`."
	}
	if _, block := d.request(); block.Reason != "" {
		return refusalWhileBlocked
	}
	d.Retry.add(pattern, actor)
	if !all {
		return ""
	}
	d.discard(pattern)
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; pattern == everyConfig && !sweep.External {
			d.supersede(sweep, "all its points are to be measured again", actor)
		}
	}
	return ""
}

// discard keeps the good measurements of some configs from counting any longer.
func (d *decider) discard(pattern string) {
	for i := range d.Sweeps {
		if sweep := &d.Sweeps[i]; (sweep.SentPlan || d.covers(sweep)) && !sweep.isIdle() && !slices.Contains(sweep.Discarded, pattern) {
			sweep.Discarded = append(slices.Clone(sweep.Discarded), pattern)
		}
	}
}

// rerunInfrastructureFailure gives a run without a plan another attempt, if the cluster alone was at fault.
func (d *decider) rerunInfrastructureFailure(coverage evidence.Coverage) {
	sweep := d.current(coverage)
	if sweep == nil || sweep.Outcome != Failed || sweep.Rerun != nil || d.SettingsInvalid || !d.rerunsInPlace(sweep, false) {
		return
	}
	stillAskedFor := d.Pull.Open && sweep.Label != "" && sweep.AutoReruns < d.Settings.Reruns
	isReplaced := slices.ContainsFunc(d.Sweeps, func(other Sweep) bool { return other.wanted() && d.covers(&other) })
	mayHelp := sweep.Attempt().Failures.AllRetryable() && !sweep.Attempt().Failures.Repeat(sweep.earlierFailures())
	if stillAskedFor && !isReplaced && mayHelp && d.mayRerunUnasked(*sweep) {
		sweep.AutoReruns++
		sweep.Rerun = &Rerun{After: sweep.Attempt().Number}
	}
}

// mayRerunUnasked reports whether a run has ended lately, and no person stopped it.
func (d *decider) mayRerunUnasked(sweep Sweep) bool {
	// Without fail-fast, only a person or sweepgate cancels a run.
	cancelledByHand := sweep.Stop == nil && sweep.Attempt().Conclusion == ci.Cancelled && (!sweep.Mode.FailFast || sweep.Interrupted)
	cancelledOnCommand := sweep.Stop != nil && (sweep.Stop.Reason == reasonCommand || !sweep.SentPlan)
	return !cancelledByHand && !cancelledOnCommand && d.Now.Sub(sweep.EndedAt) <= autoRerunWindow
}

// earlierFailures returns those of the attempts before the latest.
func (s Sweep) earlierFailures() evidence.Failures {
	return group.FlatMap(s.Attempts[:max(len(s.Attempts)-1, 0)], func(a evidence.Attempt) []evidence.Failure { return a.Failures })
}
