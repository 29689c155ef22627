package sweep

import "github.com/sweepgate/sweepgate/pkg/internal/core/ci"

// Phase is where a sweep is in its life. It is derived from the stored fields, and
// never stored itself. docs/design.md has the diagram.
type Phase string

// The phases.
const (
	// Pending is an intent that has not been sent.
	Pending Phase = "pending"
	// Searching is a dispatch that was sent, and whose run is not known yet.
	Searching Phase = "searching"
	Running   Phase = "running"
	// Cancelling lasts from the intent to stop until no run of the sweep can hold GPUs.
	Cancelling Phase = "cancelling"
	// Rerunning is a run that has ended, and whose next attempt has not shown yet.
	Rerunning Phase = "rerunning"
	// Ended is a sweep with an Outcome.
	Ended Phase = "ended"
)

// Phase derives the sweep's phase.
func (s Sweep) Phase() Phase {
	rerunOutlastsStop := s.Stop != nil && s.Rerun != nil && s.Rerun.After >= s.Stop.Through
	switch {
	case s.Outcome != "" && s.Rerun == nil:
		return Ended
	case s.Stop != nil && !rerunOutlastsStop:
		return Cancelling
	case s.Outcome != "":
		return Rerunning
	case s.RunID != 0:
		return Running
	case s.Sends > 0:
		return Searching
	}
	return Pending
}

// Live reports whether the sweep holds GPUs or is about to.
func (s Sweep) Live() bool { return s.Phase() != Ended }

// Stopping reports whether the sweep is live only until a cancellation takes hold.
func (s Sweep) Stopping() bool { return s.Phase() == Cancelling }

func (s Sweep) wanted() bool { return s.Live() && !s.Stopping() }

// isUnsent reports whether the sweep waits for the first try of its dispatch, or of a rerun.
func (s Sweep) isUnsent() bool {
	return s.Phase() == Pending || s.Phase() == Rerunning && s.Rerun.SentAt.IsZero()
}

func (s Sweep) onlyCollects() bool { return s.SentPlan && len(s.Jobs) == 0 }

// HoldsGPUs reports whether the sweep has been sent with benchmark jobs, and has not ended.
func (s Sweep) HoldsGPUs() bool { return s.Live() && !s.isUnsent() && !s.onlyCollects() && !s.isIdle() }

// IsHeld reports whether the sweep waits at a limit.
func (s Sweep) IsHeld() bool { return s.Hold.Rule != "" && s.isUnsent() }

// WaitsForAuthor reports whether that limit is the one on an author's running sweeps.
func (s Sweep) WaitsForAuthor() bool { return s.IsHeld() && s.Hold.Rule == MaxPerAuthorRule }

// Passed reports whether the run has ended well, with its own points good, and is not being run again.
// Whether the head's points are all good is for Status to say.
func (s Sweep) Passed() bool {
	return s.Phase() == Ended && s.Outcome == Passed && (s.Results == "" || s.Results == ResultsPassed)
}

// ReadingResults reports whether only its artifacts stand between the run and a verdict on its points.
func (s Sweep) ReadingResults() bool {
	return s.Results == ResultsReading && (s.Outcome == Passed || s.SentPlan && s.Outcome != "")
}

// WaitsForPerson reports whether nothing failed, and the run has stopped until someone lets it go on.
func (s Sweep) WaitsForPerson() bool {
	return s.Attempt().Conclusion == ci.NeedsApproval && len(s.Attempt().Failures) == 0
}
