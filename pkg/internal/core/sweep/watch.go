package sweep

import (
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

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
// search whenever the pull request is looked at, lest another start beside it.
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
