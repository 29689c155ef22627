package sweep

// admit is the gate before GPU time: every dispatch and every rerun passes it at
// the moment of sending, however long ago its intent was stored. It returns what
// stands in the way, or "".
func (d *decider) admit(sweep *Sweep) BlockReason {
	switch {
	case !d.Pull.Open || !d.Served:
		return Closed
	case !sweep.wanted() || sweep.Superseded || !d.covers(sweep):
		return Unwanted
	case sweep.Phase() == Rerunning:
		return "" // the run keeps the commit and the inputs that it was admitted with
	}
	// A kept sweep goes out again even where a new one could not start, so most of
	// what blocks a request does not count here.
	_, block := d.request()
	switch {
	case d.Review == nil:
		return Unreviewed
	case !d.Settings.Dispatches(d.Pull.Fork):
		return NotDispatched
	case d.CI.ProblemWith(sweep.options()) != "":
		return BadWorkflow
	case block.Reason == UnknownSender:
		return UnknownSender
	}
	return ""
}
