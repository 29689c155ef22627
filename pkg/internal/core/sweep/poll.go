package sweep

import "time"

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
