package sweep

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// repeated returns the green sweep that an external run only repeats, or nil. Such a
// workflow starts on every push, also on one that changes nothing for the sweep.
func (d *decider) repeated(sweep *Sweep) *Sweep {
	measuresHead := sweep.LabelsKnown && d.covers(sweep) && sweep.Attempt().Jobs > 0
	rerunOnRequest := sweep.Attempt().Number > 1 || sweep.Rerun != nil
	if !sweep.External || !measuresHead || rerunOnRequest {
		return nil
	}
	for i := range d.Sweeps {
		if other := &d.Sweeps[i]; other.RunID < sweep.RunID && d.isEvidence(other) && other.sameWork(sweep.Request) {
			return other
		}
	}
	return nil
}

// isEvidence reports whether a sweep passed, and its results could stand for the head's.
func (d *decider) isEvidence(sweep *Sweep) bool {
	inPull := d.Review != nil && slices.Contains(d.Review.Commits, sweep.Head)
	return inPull && sweep.Green() && !sweep.Replaced && sweep.LabelsKnown && d.covers(sweep)
}

func (d *decider) stopRedundant() {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if green := d.repeated(sweep); green != nil && d.Settings.CancelRedundant && !slices.Contains(d.SharedRunIDs, sweep.RunID) {
			d.stop(sweep, fmt.Sprintf("it repeats run %d, which passed", green.RunID), "")
		}
	}
}

// CostOfPush tells what any push does to a sweep that the repository's own workflow
// starts: it interrupts one that runs, or repeats one that has passed.
func (s Status) CostOfPush(pr pull.PullRequest, reuse ReuseAdvice) (interrupts, repeats bool) {
	standing := s.Standing()
	if standing == nil || !standing.External || standing.TrustedPipeline {
		return false, false
	}
	reused := reuse.OnRecord != nil && reuse.OnRecord.Problem == ""
	runsAgain := slices.ContainsFunc(pr.Labels, s.Settings.Starts) && !reused && !s.Settings.CancelRedundant
	return standing.Live() || standing.ReadingResults(), standing.Green() && runsAgain
}
