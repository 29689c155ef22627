package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

func (d *decider) observeRuns() {
	runs := slices.SortedStableFunc(slices.Values(d.Runs), func(a, b ci.Run) int { return cmp.Compare(a.ID, b.ID) })
	for _, run := range runs {
		known := slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.RunID == run.ID || sweep.owns(run) })
		// The closing itself may have started the workflow, for other work than benchmarks.
		mustCancel := d.outlivesClosing(run) && (run.CreatedAt.Before(d.Pull.ClosedAt) || evidence.Summarize(run).Jobs > 0)
		if run.External && !known && (d.Review != nil || mustCancel) {
			d.adopt(run)
		}
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		d.chooseRun(sweep, sweep.runsAmong(runs))
		if at := slices.IndexFunc(runs, func(run ci.Run) bool { return run.ID == sweep.RunID }); at >= 0 {
			d.observe(sweep, runs[at])
		}
	}
}

func (s Sweep) owns(run ci.Run) bool { return run.CorrelationID == s.CorrelationID }

// runsAmong returns the sweep's runs, oldest first. One that an event named counts
// even while it cannot be read.
func (s Sweep) runsAmong(runs []ci.Run) []ci.Run {
	own := group.Filter(runs, func(run ci.Run) bool {
		return (s.owns(run) || run.ID == s.RunID) && !slices.Contains(s.DuplicateRunIDs, run.ID)
	})
	for _, id := range s.NamedRunIDs {
		if !slices.ContainsFunc(own, func(run ci.Run) bool { return run.ID == id }) && !slices.Contains(s.DuplicateRunIDs, id) {
			own = append(own, ci.Run{ID: id})
		}
	}
	slices.SortFunc(own, func(a, b ci.Run) int { return cmp.Compare(a.ID, b.ID) })
	return own
}

// outlivesClosing reports whether an external run is going on a closed pull request.
// A run that started long after the closing does not count: someone started it on purpose.
func (d *decider) outlivesClosing(run ci.Run) bool {
	return !d.Pull.Open && d.Served && run.External && !run.Done && run.CreatedAt.Sub(d.Pull.ClosedAt) < searchTime
}

func (d *decider) adopt(run ci.Run) {
	sweep := Sweep{
		CorrelationID: fmt.Sprintf("run-%d", run.ID), Work: Work{Covers: d.Pull.Head}, Progress: Progress{RunID: run.ID},
		Origin: Origin{Workflow: run.Pipeline, External: true, TrustedPipeline: run.Trusted, CreatedAt: run.CreatedAt, AskedAt: run.CreatedAt, Head: d.Pull.Head},
	}
	sweep.Modifiers = d.modifiers(d.Pull.HasLabel)
	if d.Review == nil { // the pull request is closed, and the run is adopted only to be cancelled
		d.Sweeps = append(d.Sweeps, sweep)
		return
	}
	sweep.MergeBase, sweep.Key = d.Review.MergeBase, d.Review.Key
	// Today's labels are the run's only if none changed after it was created.
	changed, known := d.lastLabelChange()
	if names := d.sweepLabels(); len(names) == 1 && !d.Labels[names[0]].At.After(run.CreatedAt) {
		sweep.Label, sweep.Mode, sweep.Actor = names[0], d.Settings.Labels[names[0]], d.Labels[names[0]].Actor
		sweep.LabelsKnown = known && !changed.After(run.CreatedAt)
		if sweep.LabelsKnown {
			sweep.Work = d.wholeWork(sweep.Request)
		}
	}
	d.Sweeps = append(d.Sweeps, sweep)
}

// chooseRun gives the sweep the earliest of its runs, and cancels the others.
func (d *decider) chooseRun(sweep *Sweep, own []ci.Run) {
	sweep.NamedRunIDs = nil
	if len(own) == 0 {
		return
	}
	hasResult := sweep.RunID != 0 && sweep.Attempt().Conclusion != "" || len(sweep.Attempts) > 1
	if first := own[0]; sweep.RunID == 0 || first.ID < sweep.RunID && !hasResult {
		if sweep.RunID != 0 && !slices.ContainsFunc(own, func(run ci.Run) bool { return run.ID == sweep.RunID }) {
			own = append(own, ci.Run{ID: sweep.RunID})
		}
		sweep.RunID, sweep.Attempts, sweep.Outcome, sweep.Problem, sweep.Results = first.ID, nil, "", "", ""
		if sweep.Stop != nil {
			sweep.Stop.restart()
		} else if sweep.Superseded {
			d.stop(sweep, reasonFoundLate, "")
		}
	}
	for _, run := range own {
		if run.ID != sweep.RunID && !run.Done && !run.Gone {
			d.actions = append(d.actions, sweep.action(ci.Cancel, run.ID))
			sweep.NamedRunIDs = append(sweep.NamedRunIDs, run.ID) // until its cancel is accepted
			if !slices.Contains(sweep.RecordedRunIDs, run.ID) {
				sweep.RecordedRunIDs = append(slices.Clone(sweep.RecordedRunIDs), run.ID)
				d.audit("cancel", "", fmt.Sprintf("run %d is a second run of this sweep", cmp.Or(run.Number, run.ID)), sweep)
			}
		}
	}
}

// observe brings a sweep in line with a read of its run.
func (d *decider) observe(sweep *Sweep, run ci.Run) {
	if run.Gone {
		d.observeGone(sweep)
		return
	}
	// Which jobs are benchmarks is a setting, so a result waits until the settings are corrected.
	if d.SettingsInvalid && run.Done && run.Conclusion != ci.Cancelled {
		return
	}
	sweep.GoneSince = time.Time{}
	if sweep.Outcome == Lost && !run.Done {
		sweep.Outcome = ""
		if sweep.Superseded {
			d.stop(sweep, reasonFoundLate, "")
		}
	}
	known := sweep.Attempt()
	if sweep.Outcome != "" && run.Attempt == known.Number && sweep.lacksJobsOf(run) {
		return
	}
	stale := run.Attempt < known.Number || run.Attempt == known.Number && !run.Done && known.Conclusion != ""
	if stale || sweep.hasEnded(run, d.Now) {
		return
	}
	// A run that is blocked or has ended takes no cancel, so it gets one when someone lets it go on.
	isReplaced := slices.Contains(sweep.Discarded, everyConfig) || !sweep.External && d.hasOtherWantedRun(sweep)
	mustCancel := run.Attempt > known.Number && (isReplaced || sweep.supersededWhileBlocked())
	sweep.settleIntents(run)
	d.recordAttempt(sweep, run)
	if mustCancel {
		d.stop(sweep, reasonResumed, "")
	}
}

// lacksJobsOf reports whether a run's jobs, or the causes of their failures, are still to be read.
// A sweep's end is posted once, with all of them. Only a cancel of our own needs none.
func (s Sweep) lacksJobsOf(run ci.Run) bool {
	cancelledByUs := s.Stop != nil && run.Attempt <= s.Stop.Through && run.Conclusion == ci.Cancelled
	return run.JobsUnread && !cancelledByUs || s.Stop == nil && slices.ContainsFunc(run.Jobs, func(job ci.Job) bool { return job.Pending })
}

// observeGone gives a sweep up only after a while, as a run that lives can be unknown for some time.
func (d *decider) observeGone(sweep *Sweep) {
	sweep.GoneSince = cmp.Or(sweep.GoneSince, d.Now)
	if sweep.Live() && d.Now.Sub(sweep.GoneSince) >= searchTime {
		sweep.Rerun = nil
		d.end(sweep, Lost)
	}
}

// settleIntents drops the rerun and the stop that a run's attempt has left behind.
func (s *Sweep) settleIntents(run ci.Run) {
	if s.Rerun != nil && run.Attempt > s.Rerun.After {
		s.Rerun = nil
	}
	if s.Stop == nil {
		return
	}
	// Jobs can be retried while a run goes on, so a stop may have met a later attempt than it knew of.
	if s.Outcome == "" && (run.Conclusion == ci.Cancelled || s.Stop.SentAt.IsZero()) {
		s.Stop.Through = max(s.Stop.Through, run.Attempt)
	}
	if run.Attempt > s.Stop.Through {
		s.Stop = nil
	} else if run.Attempt > s.Attempt().Number {
		s.Stop.restart()
	}
}

// recordAttempt adds the run's attempt to the sweep's, or replaces the last of them.
func (d *decider) recordAttempt(sweep *Sweep, run ci.Run) {
	if run.Attempt > sweep.Attempt().Number {
		sweep.Results, sweep.JobStatusOnly = "", false
	} else if len(sweep.Attempts) > 0 {
		sweep.Attempts = sweep.Attempts[:len(sweep.Attempts)-1]
	}
	attempt := evidence.Summarize(run)
	sweep.Outcome, sweep.EndedAt = "", time.Time{}
	if run.Done && !sweep.lacksJobsOf(run) {
		sweep.Outcome, sweep.EndedAt = sweep.outcomeOf(attempt), run.UpdatedAt
	} else {
		attempt.Conclusion = ""
	}
	sweep.Attempts = append(sweep.Attempts, attempt)
	sweep.RunNumber, sweep.RunURL, sweep.JobTimes = run.Number, run.URL, evidence.JobTimes(run.Jobs)
	sweep.Jobs = evidence.WithStatus(sweep.Jobs, run.Jobs)
	if ended := ci.CountEnded(run.Jobs); ended != sweep.JobsEnded || sweep.HasNewHang(run.Jobs, d.Now) {
		sweep.JobsEnded, sweep.ProgressAt = ended, d.Now
	}
	sweep.Hangs = evidence.Hangs(sweep.Jobs, run.Jobs, d.Now)
	sweep.Interrupted = attempt.Conclusion == ci.Cancelled && ci.WasInterrupted(run.Jobs)
}

// outcomeOf says how an attempt ended. Whether its jobs were enough is judged point by point.
func (s Sweep) outcomeOf(attempt evidence.Attempt) Outcome {
	switch {
	case len(attempt.Failures) > 0:
		return Failed
	case attempt.Conclusion == ci.Cancelled, attempt.Conclusion == ci.Succeeded && attempt.Passed < attempt.Jobs:
		return Cancelled
	case attempt.Conclusion != ci.Succeeded && attempt.Conclusion != ci.Skipped:
		return Failed
	case attempt.Passed == 0 && !s.onlyCollects():
		return Empty
	}
	return Passed
}
