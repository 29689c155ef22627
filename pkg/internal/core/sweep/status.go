package sweep

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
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
	// Coverage is the verdict on the head's points. Assessed is false, and it is empty, if the head could not be reviewed.
	Coverage evidence.Coverage
	Assessed bool
	// Asked selects the points that the head is judged by.
	Asked plan.Options
	// Sweep is the run that best explains the coverage. It is nil when none does.
	Sweep *Sweep
	// Evidence holds the sweeps behind the good measurements, oldest first.
	Evidence []Sweep
	// Failures are the failed jobs that still matter. Blamed holds them too, with the change's first.
	Failures evidence.Failures
	Blamed   []evidence.Blamed
	// RerunBy is who asked for a rerun that waits for the present run, or "".
	RerunBy string
	// Uncollected is set when all points are good, and no run has collected their rows yet.
	Uncollected bool
	Request     Request
	Block       Block
	// Unmet is set when the labels ask for something that Sweep is not, or when only a new run can help and Block keeps it from starting.
	Unmet bool
	// LabelsTooNarrow is set when the labels leave out all that must run again.
	LabelsTooNarrow bool
	// NothingToRun is set when the change selects no point and no eval.
	NothingToRun bool
	// Unselected is set when points change that no entry selects, and nobody waived that.
	Unselected bool
	// Results holds the rows that count, or is nil. It is also nil while points are being measured.
	Results *results.Report
	// Ignored holds the modifiers that someone without write access applied or removed.
	Ignored []IgnoredLabel
	// Unsupported holds what the request asks for and the workflow has no input for.
	Unsupported []string
	// Repeats holds the external runs that repeat a green one.
	Repeats []Repeat
	// CoveredBy is the green run that makes another under the present labels needless, or 0.
	CoveredBy int64
	// Confirmations has the latest for each curve, newest first.
	Confirmations []Confirmation
	// Durations says how long a job usually takes. Each job of a sweep also has that as Usual.
	Durations evidence.Durations
	// Hanging is the running sweep if some of its jobs seem to hang, or else nil.
	Hanging *Sweep
	// Stuck holds the sweeps whose runs cannot be cancelled.
	Stuck []Sweep
	// Waivers holds those of sweep.max-jobs and of missing results.
	Waivers waiver.List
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
	coverage := d.assess()
	status := Status{
		Settings: d.Settings, Terms: d.CI.Terms, Head: d.Pull.Head, Fork: d.Pull.Fork, Coverage: coverage, Assessed: d.Review != nil,
		Sweep: d.current(coverage), NothingToRun: d.nothingToRun(), RerunBy: d.Retry.Actor, Durations: d.Durations, Confirmations: d.confirmations(),
	}
	status.Request, status.Block = d.request()
	status.Asked, status.LabelsTooNarrow = d.askedFor().Selection(), d.labelsAreTooNarrow(coverage)
	status.Unselected = d.Review != nil && len(Unselected(d.Review.Findings, d.Waivers)) > 0
	status.Unmet = status.Sweep == nil || status.Block.Reason == TwoLabels || status.Request.Label != "" && !status.Sweep.sameWork(status.Request)
	if status.awaitsNewRun() {
		status.Sweep = nil
	}
	if coverage.In(evidence.Assigned) == 0 {
		status.Results = coverage.Report()
	}
	status.Failures, status.Blamed = failuresOf(coverage, status.Sweep)
	status.Uncollected = d.CI.TakesPlan && coverage.Green() && status.Sweep != nil && status.Sweep.SentPlan && d.collected(coverage) == nil
	status.Unmet = status.Unmet || status.Block.Reason != "" && status.needsNewRun()
	if status.Sweep != nil && !status.Sweep.External {
		status.Unsupported = d.CI.Lacks(status.Sweep.options())
	}
	status.Ignored = d.ignoredLabels()
	d.describeRuns(&status)
	status.Waivers = slices.DeleteFunc(d.Waivers, func(w waiver.Waiver) bool { return w.Rule != maxJobsRule && w.Rule != MissingResultsRule })
	return status
}

// ignoredLabels returns the modifiers that someone without write access applied or removed.
func (d *decider) ignoredLabels() (ignored []IgnoredLabel) {
	if d.Settings.Dispatches(d.Pull.Fork) {
		for _, name := range slices.Sorted(maps.Keys(d.Settings.Modifiers)) {
			if label := d.Labels[name]; !label.Writer && label.On != label.InForce {
				ignored = append(ignored, IgnoredLabel{name, label.Actor, label.On})
			}
		}
	}
	return ignored
}

// describeRuns adds the sweeps that people should know of, beside the one that is shown.
func (d *decider) describeRuns(status *Status) {
	asLabelled := Request{Mode: status.Request.Mode, Modifiers: d.modifiers(d.Pull.HasLabel)}
	for i, sweep := range d.Sweeps {
		liveOrCancelled := sweep.Live() || sweep.Stop != nil && !sweep.Passed()
		if green := d.repeated(&d.Sweeps[i], status.Coverage); green != nil && sweep.Head == d.Pull.Head && liveOrCancelled {
			status.Repeats = append(status.Repeats, Repeat{sweep, *green})
		}
		if d.standsForHead(&sweep, status.Coverage) && status.Request.Label != "" && sweep.sameWork(asLabelled) {
			status.CoveredBy = sweep.RunID
		}
		if status.Coverage.RestsOn(sweep.CorrelationID, evidence.State.OK) {
			status.Evidence = append(status.Evidence, sweep)
		}
		if sweep.Phase() == Running && len(sweep.Hangs) > 0 {
			status.Hanging = &sweep
		}
		if sweep.Stuck(d.Now) {
			status.Stuck = append(status.Stuck, sweep)
		}
	}
}

// awaitsNewRun reports whether the points that are lacking wait for a run that has not started, so that no run explains them.
func (s Status) awaitsNewRun() bool {
	if s.Sweep == nil || s.LabelsTooNarrow || s.Coverage.Green() || s.Coverage.Count(evidence.State.Bad) > 0 || s.Coverage.In(evidence.Assigned) > 0 {
		return false
	}
	askedForNothing := s.Block.Reason == NoLabel || s.Block.Reason == Closed
	return s.Assessed && s.Sweep.Passed() || s.Sweep.Superseded && !askedForNothing
}

// needsNewRun reports whether the next step is another run with a plan, and not a fix by the author.
func (s Status) needsNewRun() bool {
	needsFix := s.Coverage.In(evidence.UnderFloor) > 0 || slices.ContainsFunc(s.Failures, func(f evidence.Failure) bool { return f.Cause == config.Workload })
	return s.Sweep != nil && s.Sweep.SentPlan && !s.InProgress() && !needsFix && (s.Uncollected || !s.Coverage.Green())
}

// failuresOf returns the failed jobs behind the points that failed or, if there are none, those of the sweep that is shown.
func failuresOf(coverage evidence.Coverage, shown *Sweep) (failures evidence.Failures, _ []evidence.Blamed) {
	var earlier evidence.Failures
	listed := map[*evidence.Job]bool{}
	for _, point := range coverage.Points {
		if m := point.Measurement; m != nil && m.State == evidence.Failed && m.Job != nil && !listed[m.Job] {
			listed[m.Job], failures = true, append(failures, m.Failures()...)
			earlier = append(earlier, earlierFailures(point)...)
		}
	}
	slices.SortStableFunc(failures, func(a, b evidence.Failure) int { return a.EndedAt.Compare(b.EndedAt) })
	if len(failures) == 0 && shown != nil && (!shown.SentPlan || !slices.ContainsFunc(shown.Jobs, evidence.Job.Failed)) {
		failures, earlier = shown.Attempt().Failures, shown.earlierFailures()
	}
	return failures, failures.Blame(earlier)
}

// Proven reports whether the head needs nothing more from a sweep.
func (s Status) Proven() bool { return !s.Unselected && (s.NothingToRun || s.Coverage.Green()) }

// InProgress reports whether a run is going for the head, or its rows are being read.
func (s Status) InProgress() bool {
	return s.Coverage.In(evidence.Assigned) > 0 || s.Sweep != nil && (s.Sweep.Live() || s.Sweep.ReadingResults())
}

// AwaitsConfirmation reports whether the head's next run waits only for the run of a `/sweep confirm`.
func (s Status) AwaitsConfirmation() bool {
	isLive := func(c Confirmation) bool { return c.Sweep.Live() }
	return s.Sweep == nil && s.Block.Reason == "" && slices.ContainsFunc(s.Confirmations, isLive)
}

// Conclusion is the state of the sweep's check.
func (s Status) Conclusion() string {
	switch {
	case s.Proven():
		return pull.Success
	case s.NothingToRun, s.Coverage.Green(): // but for points that no entry selects
		return pull.ActionRequired
	case s.Sweep != nil && s.Sweep.IsHeld():
		return pull.Queued
	case s.InProgress():
		return pull.InProgress
	case s.Sweep == nil, !s.Assessed && s.Sweep.Passed(): // without a review, a run that passed has no verdict
		return pull.Queued
	case s.Sweep.Outcome == Cancelled:
		return pull.Cancelled
	case s.Sweep.WaitsForPerson():
		return pull.ActionRequired
	}
	return pull.Failure
}

// Waived reports whether a missing point is let pass.
func (s Status) Waived(point results.Point) bool { return s.Waivers.Has(MissingResultsRule, point.ID) }
