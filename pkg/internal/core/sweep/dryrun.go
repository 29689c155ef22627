package sweep

import (
	"math"
	"slices"
)

// AsDryRun turns a decision into that of a dry run, which has no actions and
// leaves no intent for a later real run to carry out. newID is Facts.CorrelationID.
func (d Decision) AsDryRun(newID string) Decision {
	state := d.State.Clone()
	state.Replies = nil
	for i := range state.Sweeps {
		sweep := &state.Sweeps[i]
		if sweep.CorrelationID == newID {
			// Whatever runs the sweeps during the trial has answered this label.
			label := state.Labels[sweep.Label]
			label.InvalidReason, label.Head = Dormant, sweep.Head
			state.Labels[sweep.Label] = label
		} else if sweep.External {
			if sweep.Rerun != nil {
				sweep.AutoReruns = math.MaxInt32
			}
			sweep.Stop, sweep.Rerun = nil, nil
		}
	}
	state.Sweeps = slices.DeleteFunc(state.Sweeps, func(sweep Sweep) bool { return sweep.CorrelationID == newID })
	records := slices.Clone(d.Audit)
	for i, record := range records {
		if record.Action != "waive" && record.Action != "keep" {
			records[i].Reason += " (dry run: not carried out)"
		}
	}
	return Decision{State: state, Audit: records}
}
