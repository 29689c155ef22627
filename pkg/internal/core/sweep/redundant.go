package sweep

import (
	"fmt"
	"slices"
)

// repeated returns the green sweep that an external run only repeats, or nil. Such a
// workflow starts on every push, also on one that changes nothing for the sweep.
func (d *decider) repeated(sweep *Sweep) *Sweep {
	// A later attempt is one that a person asked for.
	if !sweep.External || !sweep.LabelsKnown || !d.covers(sweep) || sweep.Attempt().Jobs == 0 || sweep.Attempt().Number > 1 || sweep.Rerun != nil {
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
	return sweep.Green() && sweep.LabelsKnown && d.covers(sweep) && d.Review != nil && slices.Contains(d.Review.Commits, sweep.Head)
}

func (d *decider) stopRedundant() {
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if green := d.repeated(sweep); green != nil && d.Settings.CancelRedundant && !slices.Contains(d.SharedRunIDs, sweep.RunID) {
			d.stop(sweep, fmt.Sprintf("it repeats run %d, which passed", green.RunID), "")
		}
	}
}
