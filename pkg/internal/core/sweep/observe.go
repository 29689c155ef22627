package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

// Searching reports whether runs must be listed to find the sweep's correlation id: its
// run is not known, or a second one may still appear.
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

// Watched returns the ids of the runs to read: the live ones, and those that
// speak for the latest head, which someone may have rerun by hand.
func (s State) Watched() []int64 {
	var ids []int64
	for _, sweep := range s.Sweeps {
		idle := sweep.Outcome == Lost || sweep.External && sweep.Outcome == Empty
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
	return s.Outcome != "" && len(s.Attempts) > 0 && s.Attempt().Number >= run.Attempt && !s.awaitsResults(now)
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

func (d *decider) observeRuns() {
	runs := slices.SortedStableFunc(slices.Values(d.Runs), func(a, b ci.Run) int { return cmp.Compare(a.ID, b.ID) })
	for _, run := range runs {
		if run.External && d.Review != nil && !slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool { return sweep.RunID == run.ID || sweep.owns(run) }) {
			d.adopt(run)
		}
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		d.chooseRun(sweep, slices.DeleteFunc(slices.Clone(runs), func(run ci.Run) bool { return !sweep.owns(run) && run.ID != sweep.RunID }))
		if at := slices.IndexFunc(runs, func(run ci.Run) bool { return run.ID == sweep.RunID }); at >= 0 {
			d.observe(sweep, runs[at])
		}
	}
}

func (s Sweep) owns(run ci.Run) bool { return run.CorrelationID == s.CorrelationID }

func (d *decider) adopt(run ci.Run) {
	sweep := Sweep{
		CorrelationID: fmt.Sprintf("run-%d", run.ID), Workflow: run.Pipeline, External: true, RunID: run.ID, CreatedAt: run.CreatedAt, AskedAt: run.CreatedAt,
		Head: d.Pull.Head, Covers: d.Pull.Head, MergeBase: d.Review.MergeBase, Key: d.Review.Key,
	}
	sweep.Modifiers = d.modifiers(d.Pull.HasLabel)
	// Today's labels are the run's only if none changed after it was created.
	changed, known := d.lastLabelChange()
	if names := d.sweepLabels(); len(names) == 1 && !d.Labels[names[0]].At.After(run.CreatedAt) {
		sweep.Label, sweep.Mode, sweep.Actor = names[0], d.Settings.Labels[names[0]], d.Labels[names[0]].Actor
		if sweep.LabelsKnown = known && !changed.After(run.CreatedAt); sweep.LabelsKnown {
			sweep.Planned, sweep.PlannedKinds = d.Review.size(sweep.Request).Jobs, d.Review.size(sweep.Request).Kinds
		}
	}
	d.Sweeps = append(d.Sweeps, sweep)
}

// chooseRun gives the sweep the earliest of its runs, and cancels the others.
func (d *decider) chooseRun(sweep *Sweep, own []ci.Run) {
	own = slices.DeleteFunc(own, func(run ci.Run) bool { return slices.Contains(sweep.DuplicateRunIDs, run.ID) })
	if len(own) == 0 {
		return
	}
	hasResult := sweep.RunID != 0 && sweep.Attempt().Conclusion != "" || len(sweep.Attempts) > 1
	if first := own[0]; sweep.RunID == 0 || first.ID < sweep.RunID && !hasResult {
		if sweep.RunID != 0 && !slices.ContainsFunc(own, func(run ci.Run) bool { return run.ID == sweep.RunID }) {
			own = append(own, ci.Run{ID: sweep.RunID})
		}
		sweep.RunID, sweep.Attempts, sweep.Outcome, sweep.Problem = first.ID, nil, "", ""
		if sweep.Stop != nil {
			sweep.Stop.SentAt = time.Time{}
		} else if sweep.Superseded {
			d.stop(sweep, "it was found after it had been given up", "")
		}
	}
	for _, run := range own {
		if run.ID != sweep.RunID && !run.Done && !run.Gone {
			d.actions = append(d.actions, ci.Action{Kind: ci.Cancel, CorrelationID: sweep.CorrelationID, RunID: run.ID})
			d.audit("cancel", "", fmt.Sprintf("run %d is a second run of this sweep", run.ID), sweep)
		}
	}
}

func (d *decider) observe(sweep *Sweep, run ci.Run) {
	if run.Gone {
		// A run may be unknown for a moment after it is created.
		if sweep.Live() && d.Now.Sub(sweep.SentAt) >= listingDelay {
			sweep.Rerun = nil
			d.end(sweep, Lost)
		}
		return
	}
	known := sweep.Attempt().Number
	if run.Attempt < known || sweep.hasEnded(run, d.Now) || run.Attempt == known && !run.Done && sweep.Attempt().Conclusion != "" {
		return // nothing new, or a stale answer
	}
	if sweep.Rerun != nil && run.Attempt > sweep.Rerun.After {
		sweep.Rerun = nil
	}
	if stop := sweep.Stop; stop != nil && run.Attempt > stop.Through {
		sweep.Stop = nil
	} else if stop != nil && run.Attempt > known {
		stop.SentAt = time.Time{}
	}
	if len(sweep.Attempts) > 0 && run.Attempt == known {
		sweep.Attempts = sweep.Attempts[:len(sweep.Attempts)-1]
	}
	attempt := summarize(run)
	sweep.Attempts, sweep.RunURL = append(sweep.Attempts, attempt), run.URL
	sweep.Outcome, sweep.EndedAt, sweep.JobTimes = "", time.Time{}, jobTimes(run.Jobs)
	if run.Done {
		sweep.Outcome, sweep.EndedAt = attempt.outcome(sweep, run.Jobs), run.UpdatedAt
	}
}
