package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// Searching reports whether runs must be listed to find the sweep's correlation id:
// its run is not known, or a second one may still appear.
func (s Sweep) Searching(now time.Time) bool {
	switch {
	case s.External || s.Sends == 0:
		return false
	case s.RunID == 0 && s.Outcome == "":
		return true
	}
	mayHaveMore := s.Sends > 1 || s.RunID == 0 && s.Outcome != Refused
	return mayHaveMore && now.Sub(later(s.SentAt, s.CreatedAt)) < searchTime
}

// MayTurnUp reports whether the sweep was given up as lost, and is worth one more
// search whenever the pull request is looked at, lest another start beside it.
func (s Sweep) MayTurnUp(now time.Time) bool {
	return s.Outcome == Lost && s.RunID == 0 && s.RunNameHasID && now.Sub(s.SentAt) < 24*time.Hour
}

// Watched returns the ids of the runs to read: the live ones, and those that
// speak for the latest head, which someone may have rerun by hand.
func (s State) Watched() []int64 {
	var ids []int64
	for _, sweep := range s.Sweeps {
		ids = append(ids, sweep.NamedRunIDs...)
		idle := sweep.External && sweep.Outcome == Empty
		if sweep.RunID != 0 && (sweep.Live() || !idle && sweep.Covers == s.Heads.Latest().SHA) {
			ids = append(ids, sweep.RunID)
		}
	}
	return ids
}

// NeedsJobs reports whether a run's jobs may differ from what is known of them.
func (s State) NeedsJobs(run ci.Run, now time.Time) bool {
	return !run.Gone && !slices.ContainsFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.RunID == run.ID && sweep.hasEnded(run, now) })
}

func (s Sweep) hasEnded(run ci.Run, now time.Time) bool {
	return s.Outcome != "" && s.Outcome != Lost && len(s.Attempts) > 0 && s.Attempt().Number >= run.Attempt && !s.awaitsResults(now)
}

// awaitsResults reports whether the run has just ended, and a log or a job's end is still missing.
func (s Sweep) awaitsResults(now time.Time) bool {
	attempt := s.Attempt()
	unread := slices.ContainsFunc(attempt.Failures, func(f Failure) bool { return !f.LogRead })
	return s.Outcome != "" && s.Rerun == nil && now.Sub(s.EndedAt) < resultLag && (unread || attempt.Done < attempt.Jobs)
}

// Diagnosed returns what an earlier decision read from a job's log.
func (s State) Diagnosed(jobID int64) (ci.Diagnosis, bool) {
	for _, sweep := range s.Sweeps {
		for _, failure := range sweep.Attempt().Failures {
			if failure.JobID == jobID && failure.LogRead {
				return failure.Diagnosis, true
			}
		}
	}
	return ci.Diagnosis{}, false
}

// OfRun returns the sweep that has a run. It is zero if there is none.
func (s State) OfRun(id int64) Sweep {
	if at := slices.IndexFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.RunID == id }); at >= 0 {
		return s.Sweeps[at]
	}
	return Sweep{}
}

func (d *decider) observeRuns() {
	runs := slices.SortedStableFunc(slices.Values(d.Runs), func(a, b ci.Run) int { return cmp.Compare(a.ID, b.ID) })
	for _, run := range runs {
		if run.External && d.Review != nil && !slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.RunID == run.ID || sweep.owns(run) }) {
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
	var own []ci.Run
	for _, run := range runs {
		if (s.owns(run) || run.ID == s.RunID) && !slices.Contains(s.DuplicateRunIDs, run.ID) {
			own = append(own, run)
		}
	}
	for _, id := range s.NamedRunIDs {
		if !slices.ContainsFunc(own, func(run ci.Run) bool { return run.ID == id }) && !slices.Contains(s.DuplicateRunIDs, id) {
			own = append(own, ci.Run{ID: id})
		}
	}
	slices.SortFunc(own, func(a, b ci.Run) int { return cmp.Compare(a.ID, b.ID) })
	return own
}

func (d *decider) adopt(run ci.Run) {
	sweep := Sweep{
		CorrelationID: fmt.Sprintf("run-%d", run.ID), Workflow: run.Pipeline, External: true, TrustedPipeline: run.Trusted, RunID: run.ID, CreatedAt: run.CreatedAt, AskedAt: run.CreatedAt,
		Head: d.Pull.Head, Covers: d.Pull.Head, MergeBase: d.Review.MergeBase, Key: d.Review.Key,
	}
	sweep.Modifiers = d.modifiers(d.Pull.HasLabel)
	// Today's labels are the run's only if none changed after it was created.
	changed, known := d.lastLabelChange()
	if names := d.sweepLabels(); len(names) == 1 && !d.Labels[names[0]].At.After(run.CreatedAt) {
		sweep.Label, sweep.Mode, sweep.Actor = names[0], d.Settings.Labels[names[0]], d.Labels[names[0]].Actor
		if sweep.LabelsKnown = known && !changed.After(run.CreatedAt); sweep.LabelsKnown {
			sweep.Planned, sweep.PlannedKinds = d.Review.size(sweep.Request).Jobs, d.Review.size(sweep.Request).Kinds
			sweep.Loads = d.Review.loads(sweep.Request)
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
			d.stop(sweep, "it was found after it had been given up", "")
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

func (d *decider) observe(sweep *Sweep, run ci.Run) {
	if run.Gone {
		// A run that lives can be unknown for a while.
		if sweep.GoneSince = cmp.Or(sweep.GoneSince, d.Now); sweep.Live() && d.Now.Sub(sweep.GoneSince) >= searchTime {
			sweep.Rerun = nil
			d.end(sweep, Lost)
		}
		return
	}
	if sweep.GoneSince = (time.Time{}); sweep.Outcome == Lost && !run.Done {
		if sweep.Outcome = ""; sweep.Superseded {
			d.stop(sweep, "it was found after it had been given up", "")
		}
	}
	// Its end is told once, with the causes of its failures.
	if sweep.Stop == nil && slices.ContainsFunc(run.Jobs, func(job ci.Job) bool { return job.Pending }) {
		if sweep.Outcome != "" && run.Attempt == sweep.Attempt().Number {
			return
		}
		run.Done, run.Conclusion = false, ""
	}
	known := sweep.Attempt().Number
	if run.Attempt < known || sweep.hasEnded(run, d.Now) || run.Attempt == known && !run.Done && sweep.Attempt().Conclusion != "" {
		return // nothing new, or a stale answer
	}
	if sweep.Rerun != nil && run.Attempt > sweep.Rerun.After {
		sweep.Rerun = nil
	}
	// Jobs can be retried while a run goes on, so a stop may have met a later attempt than it knew of.
	if stop := sweep.Stop; stop != nil && sweep.Outcome == "" && (run.Conclusion == ci.Cancelled || stop.SentAt.IsZero()) {
		stop.Through = max(stop.Through, run.Attempt)
	}
	if stop := sweep.Stop; stop != nil && run.Attempt > stop.Through {
		sweep.Stop = nil
	} else if stop != nil && run.Attempt > known {
		stop.restart()
	}
	if run.Attempt > known {
		sweep.Results = ""
	}
	if len(sweep.Attempts) > 0 && run.Attempt == known {
		sweep.Attempts = sweep.Attempts[:len(sweep.Attempts)-1]
	}
	attempt := summarize(run)
	sweep.Attempts, sweep.RunNumber, sweep.RunURL = append(sweep.Attempts, attempt), run.Number, run.URL
	sweep.Outcome, sweep.EndedAt, sweep.JobTimes = "", time.Time{}, jobTimes(run.Jobs)
	if ended := ci.CountEnded(run.Jobs); ended != sweep.JobsEnded {
		sweep.JobsEnded, sweep.ProgressAt = ended, d.Now
	}
	sweep.Interrupted = run.Conclusion == ci.Cancelled && ci.WasInterrupted(run.Jobs)
	if run.Done {
		sweep.Outcome, sweep.EndedAt = attempt.outcome(sweep, d.leastJobs(sweep, attempt), run.Jobs), run.UpdatedAt
	}
}

// leastJobs returns how many throughput jobs a sweep must have. Under labels that are
// not known, any such job means that at least a trimmed plan was asked for.
func (d *decider) leastJobs(sweep *Sweep, attempt Attempt) int {
	if !sweep.LabelsKnown && attempt.Passed > attempt.EvalsPassed && d.Review != nil && d.covers(sweep) {
		return max(sweep.Planned, d.Review.Trimmed.Jobs)
	}
	return sweep.Planned
}
