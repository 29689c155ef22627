package sweep

import (
	"cmp"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

const (
	searchPoll = 5 * time.Second
	// RunPoll is the time between two looks at a run that is going.
	RunPoll = 30 * time.Second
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
		case sweep.awaitsAnswer(facts.Now):
			return searchPoll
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
	var running []Sweep
	for _, sweep := range s.Sweeps {
		// An external run is watched closely until it shows whether it benchmarks at all.
		plain := sweep.Phase() == Running && sweep.GoneSince.IsZero() && (!sweep.External || sweep.Attempt().Jobs > 0)
		if sweep.Live() && !plain || sweep.needsPoll(now) {
			return nil
		}
		if plain {
			running = append(running, sweep)
		}
	}
	if len(running) == 0 {
		return nil
	}
	return append(running, s.unwantedBlocked()...)
}

// IsProgress reports whether a number of ended jobs is worth telling at once.
func (s Sweep) IsProgress(ended int) bool { return ended%max(s.Total()/progressSteps, 1) == 0 }

// LagsBehind reports whether jobs have ended that people should have been told of by now.
func (s Sweep) LagsBehind(jobs []ci.Job, now time.Time) bool {
	return ci.CountEnded(jobs) != s.JobsEnded && now.Sub(s.ProgressAt) >= progressLag
}
