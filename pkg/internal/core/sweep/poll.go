package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const (
	searchPoll = 5 * time.Second
	// RunPoll is the time between two looks at a run that is going.
	RunPoll = 30 * time.Second
	// A sweep at a limit is woken when it can start. This is in case that is missed.
	heldPoll = time.Hour
	// A job's end that is no step of progress is shown within this time.
	progressLag = 10 * time.Minute
	// A sweep's progress is shown in this many steps, so that a large one costs no more calls than a small one.
	progressSteps = 20
)

// NextPoll returns how soon the pull request must be looked at again, should no
// event come. It is 0 when nothing is going on.
func NextPoll(state State, facts Facts) time.Duration {
	var wait time.Duration
	for _, sweep := range state.Sweeps {
		switch {
		case sweep.IsHeld():
			wait = cmp.Or(wait, heldPoll)
		case sweep.awaitsAnswer(facts.Now):
			return searchPoll
		case sweep.Passed() && sweep.Covers == facts.Pull.Head && !slices.ContainsFunc(facts.Runs, func(run ci.Run) bool { return run.ID == sweep.RunID }):
			return searchPoll // a revert has just made its run count again, and the advice on reuse needs that run
		case sweep.ReadingResults() && facts.Review != nil && sweep.Covers == facts.Pull.Head:
			wait = RunPoll // in case its work gave up
		case sweep.Live() || sweep.needsPoll(facts.Now):
			wait = RunPoll
		case facts.CI.NeedsPolling && sweep.mayBeRetriedByHand(facts):
			wait = min(max(facts.Now.Sub(sweep.EndedAt)/4, RunPoll), cmp.Or(wait, searchTime))
		}
	}
	// An external run's first event may be the one that was missed.
	d := &decider{Facts: facts, State: state}
	changed, _ := d.lastLabelChange()
	awaited := d.Settings.Follows() && len(d.sweepLabels()) > 0
	if awaited && d.Now.Sub(later(changed, d.Heads.Latest().Since)) < searchTime || slices.ContainsFunc(d.Runs, d.outlivesClosing) {
		return RunPoll
	}
	return wait
}

// needsPoll reports whether a run or a log is still to be found, whatever the sweep's phase.
func (s Sweep) needsPoll(now time.Time) bool {
	return s.Searching(now) || s.awaitsResults(now) || len(s.NamedRunIDs) > 0
}

// mayBeRetriedByHand reports whether a person is likely to retry or unblock a run that has ended.
func (s Sweep) mayBeRetriedByHand(facts Facts) bool {
	stillMatters := facts.Pull.Open && !s.Superseded && s.Covers == facts.Pull.Head
	return (stillMatters || s.WaitsForPerson()) && s.Outcome == Failed && facts.Now.Sub(s.EndedAt) < autoRerunWindow
}

// awaitsAnswer reports whether a call was made just now, and its effect has not shown.
func (s Sweep) awaitsAnswer(now time.Time) bool {
	if s.Stopping() && s.Outcome == "" && s.RunID != 0 {
		return s.Stop.SentAt.IsZero() && now.Sub(s.Stop.TriedAt) < 2*listingDelay
	}
	return s.Live() && s.Phase() != Running && now.Sub(later(s.SentAt, s.EndedAt)) < 2*listingDelay
}

// OnlyRunning returns the live sweeps if all that a poll can learn is how their
// runs are getting on, and with them the blocked ones that could go on beside them.
// It is empty if anything else is waited for.
func (s State) OnlyRunning(now time.Time) []Sweep {
	// An external run is watched closely until it shows whether it benchmarks at all.
	isPlain := func(s Sweep) bool { return s.Phase() == Running && s.GoneSince.IsZero() && !s.isIdle() }
	running := group.Filter(s.Sweeps, isPlain)
	if len(running) == 0 || slices.ContainsFunc(s.Sweeps, func(s Sweep) bool { return s.Live() && !isPlain(s) || s.needsPoll(now) }) {
		return nil
	}
	return append(running, s.unwantedBlocked()...)
}

// IsProgress reports whether a number of ended jobs is worth telling at once.
func (s Sweep) IsProgress(ended int) bool { return ended%max(s.Total()/progressSteps, 1) == 0 }

// LagsBehind reports whether jobs have ended, or begun to hang, that should have been reported by now.
func (s Sweep) LagsBehind(jobs []ci.Job, now time.Time) bool {
	return (ci.CountEnded(jobs) != s.JobsEnded || s.HasNewHang(jobs, now)) && now.Sub(s.ProgressAt) >= progressLag
}

// HasNewHang reports whether one of the classified jobs seems to hang, and is not among s.Hangs.
func (s Sweep) HasNewHang(jobs []ci.Job, now time.Time) bool {
	return slices.ContainsFunc(evidence.Hangs(s.Jobs, jobs, now), func(hang evidence.Hang) bool { return !slices.Contains(s.Hangs, hang) })
}

// These tell the caller what to read before it decides.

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

// ShouldSearchLostRun reports whether the sweep was given up as lost, and is worth one more
// search whenever the pull request is looked at, so that no second run starts beside it.
func (s Sweep) ShouldSearchLostRun(now time.Time) bool {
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
	for _, sweep := range s.unwantedBlocked() {
		ids = append(ids, sweep.RunID)
	}
	return ids
}

func (s Sweep) supersededWhileBlocked() bool {
	return !s.External && s.Superseded && s.WaitsForPerson()
}

// unwantedBlocked returns the sweeps whose runs must be cancelled if someone unblocks them.
// It returns only the newest few, as each costs a call at every poll.
func (s State) unwantedBlocked() []Sweep {
	const most = 3
	all := slices.DeleteFunc(slices.Clone(s.Sweeps), func(sweep Sweep) bool { return !sweep.supersededWhileBlocked() })
	return all[max(len(all)-most, 0):]
}

// NeedsJobs reports whether a run's jobs may differ from what is known of them.
func (s State) NeedsJobs(run ci.Run, now time.Time) bool {
	return !run.Gone && !slices.ContainsFunc(s.Sweeps, func(sweep Sweep) bool { return sweep.RunID == run.ID && sweep.hasEnded(run, now) })
}

// hasEnded reports whether all is known of the run's latest attempt.
func (s Sweep) hasEnded(run ci.Run, now time.Time) bool {
	knowsAttempt := len(s.Attempts) > 0 && s.Attempt().Number >= run.Attempt
	return knowsAttempt && s.Outcome != "" && s.Outcome != Lost && !s.awaitsResults(now)
}

// awaitsResults reports whether the run has just ended, and a log or a job's end is still missing.
func (s Sweep) awaitsResults(now time.Time) bool {
	attempt := s.Attempt()
	unread := slices.ContainsFunc(attempt.Failures, func(f evidence.Failure) bool { return !f.LogRead })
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
