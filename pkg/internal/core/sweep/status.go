package sweep

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// Status is where a pull request stands, for people to read.
type Status struct {
	Settings config.Sweep
	Terms    ci.Terms
	Head     string
	Fork     bool
	// Sweep speaks for the head. It is nil when there is none.
	Sweep   *Sweep
	Request Request
	Block   Block
	// Unmet is set when the labels ask for something that Sweep is not.
	Unmet bool
	// NothingToRun is set when the change selects no point and no eval.
	NothingToRun bool
	// Unselected is set when points change that no entry selects, and nobody waived that.
	Unselected bool
	// Results are those of Sweep, or nil.
	Results *results.Report
	// Ignored holds the modifiers that someone without write access applied or removed.
	Ignored []IgnoredLabel
	// Unsupported holds what the request asks for and the workflow has no input for.
	Unsupported []string
	// Repeats holds the external runs that repeat a green one.
	Repeats []Repeat
	// CoveredBy is the green run that makes another under the present labels needless, or 0.
	CoveredBy int64
	// Stuck holds the sweeps whose runs cannot be cancelled.
	Stuck []Sweep
	// Waivers holds those of sweep.max-jobs and of missing results.
	Waivers waiver.List
}

// Standing returns the sweep that still counts for the head, or nil. One that was
// superseded counts if it passed, or if nothing else is asked for.
func (s Status) Standing() *Sweep {
	askedForNothing := s.Block.Reason == NoLabel || s.Block.Reason == Closed
	if s.Sweep == nil || s.Sweep.Superseded && !s.Sweep.Green() && !askedForNothing {
		return nil
	}
	return s.Sweep
}

// Repeat is a run that measures again what a green one did.
type Repeat struct{ Sweep, Of Sweep }

// IgnoredLabel is a change of a modifier that does not count.
type IgnoredLabel struct {
	Label, Actor string
	Applied      bool
}

// Describe tells where things stand after a decision and its actions.
func Describe(state State, facts Facts) Status {
	d := &decider{Facts: facts, State: state.Clone()}
	status := Status{Settings: d.Settings, Terms: d.CI.Terms, Head: d.Pull.Head, Fork: d.Pull.Fork, Sweep: d.current()}
	status.Request, status.Block = d.request()
	status.NothingToRun = d.nothingToRun()
	status.Unselected = d.Review != nil && len(Unselected(d.Review.Findings, d.Waivers)) > 0
	if standing := status.Standing(); standing != nil && !standing.Live() {
		status.Results = d.resultsOf(standing)
	}
	status.Unmet = status.Sweep == nil || status.Block.Reason == TwoLabels || status.Request.Label != "" && !status.Sweep.sameWork(status.Request)
	if status.Sweep != nil && !status.Sweep.External {
		status.Unsupported = d.CI.Lacks(status.Sweep.options())
	}
	if d.Settings.Dispatches(d.Pull.Fork) {
		for _, name := range slices.Sorted(maps.Keys(d.Settings.Modifiers)) {
			if label := d.Labels[name]; !label.Writer && label.On != label.InForce {
				status.Ignored = append(status.Ignored, IgnoredLabel{name, label.Actor, label.On})
			}
		}
	}
	for i, sweep := range d.Sweeps {
		if green := d.repeated(&d.Sweeps[i]); green != nil && sweep.Head == d.Pull.Head && (sweep.Live() || sweep.Stop != nil && !sweep.Green()) {
			status.Repeats = append(status.Repeats, Repeat{sweep, *green})
		}
		if d.isEvidence(&sweep) && status.Request.Label != "" && sweep.sameWork(Request{Mode: status.Request.Mode, Modifiers: d.modifiers(d.Pull.HasLabel)}) {
			status.CoveredBy = sweep.RunID
		}
		if sweep.Stuck(d.Now) {
			status.Stuck = append(status.Stuck, sweep)
		}
	}
	status.Waivers = slices.DeleteFunc(d.Waivers, func(w waiver.Waiver) bool { return w.Rule != maxJobsRule && w.Rule != MissingResultsRule })
	return status
}

// Proven reports whether the head needs nothing more from a sweep.
func (s Status) Proven() bool {
	standing := s.Standing()
	return !s.Unselected && (standing == nil && s.NothingToRun || standing != nil && standing.Green())
}

// Waived reports whether a missing point is let pass.
func (s Status) Waived(point results.Point) bool { return s.Waivers.Has(MissingResultsRule, point.ID) }
