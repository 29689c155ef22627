package sweep

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/waiver"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// MissingResultsRule is the name under which missing points and evals are waived.
const MissingResultsRule = "results-missing"

// pointsOf returns the head's points that a request asks for.
func (d *decider) pointsOf(request Request) []plan.Point {
	if d.Review == nil {
		return nil
	}
	return d.Review.Plan.Points(request.Selection())
}

// askedFor returns what the head is judged by: what the labels ask for or, without one, what they last did.
func (d *decider) askedFor() Request {
	if request, _ := d.request(); request.Label != "" {
		return request
	}
	for _, sweep := range slices.Backward(d.Sweeps) {
		if d.covers(&sweep) && sweep.LabelsKnown && sweep.Confirms == nil {
			return sweep.Request
		}
	}
	return Request{}
}

// assess judges the head's points. There are none while the plan is not known.
func (d *decider) assess() evidence.Coverage {
	if d.Review == nil || d.Review.Partial {
		return evidence.Coverage{}
	}
	asked := d.askedFor()
	in := evidence.Input{Plan: d.Review.Plan, Options: asked.Selection(), Judge: d.Results, Waived: map[string]bool{}}
	for _, granted := range d.Waivers {
		for _, key := range granted.Keys {
			in.Waived[key] = in.Waived[key] || granted.Rule == MissingResultsRule
		}
	}
	for _, sweep := range d.Sweeps {
		if sweep.SentPlan || d.covers(&sweep) && !sweep.isIdle() {
			in.Runs = append(in.Runs, d.evidenceOf(sweep, asked))
		}
	}
	return evidence.Assess(in)
}

// isIdle reports whether an external run has no benchmark job. Such a workflow also starts on pushes and other labels.
func (s Sweep) isIdle() bool { return s.External && s.Attempt().Jobs == 0 }

func (d *decider) evidenceOf(sweep Sweep, asked Request) evidence.Run {
	ended := sweep.Phase() == Ended
	run := evidence.Run{
		SweepID: sweep.CorrelationID, ID: sweep.RunID, Attempt: sweep.Attempt(), EndedAt: cmp.Or(sweep.EndedAt, d.Now),
		Going: sweep.wanted(), Passed: ended && sweep.Outcome == Passed, Failed: ended && sweep.Outcome == Failed,
		Narrow: sweep.Narrow(), LabelsUnknown: !sweep.LabelsKnown, Discarded: sweep.Discarded, SentPlan: sweep.SentPlan, Jobs: sweep.Jobs,
		ReadsResults: d.readsResults(sweep), NeedsResults: d.Results.Settings.Required() || d.hasBaseline() || sweep.SentPlan && d.CI.TakesPlan,
	}
	if reading, isRead := d.Readings[sweep.RunID]; isRead {
		run.Reading = &reading
	}
	switch {
	case sweep.SentPlan:
		run.Going = sweep.Live() && sweep.Sends > 0 || sweep.wanted() // its jobs may finish before a cancel takes hold
	case sweep.LabelsKnown:
		run.Points = d.pointsOf(sweep.Request)
	case asked.Label == "" || !d.Settings.Dispatches(d.Pull.Fork):
		run.Points = d.pointsOf(asked) // where sweepgate can start a sweep itself, such a guess is no reason not to
		if run.Failed {
			run.Points = d.pointsOf(Request{}) // it may have been a full sweep, whose failure a smaller one must not hide
		}
	}
	return run
}

func (d *decider) readsResults(sweep Sweep) bool {
	return d.Results.Settings.Required() || d.Results.Settings.Reads() && !sweep.JobStatusOnly
}

// hasBaseline reports whether one of the planned curves has been measured before, which shows that runs have results.
func (d *decider) hasBaseline() bool {
	if len(d.Results.Baselines) == 0 {
		return false
	}
	configs := group.Set(slices.Collect(maps.Keys(d.Results.Baselines)), func(curve matrix.Curve) string { return curve.Config })
	return slices.ContainsFunc(d.pointsOf(Request{}), func(point plan.Point) bool {
		return point.Kind == plan.Workload && configs[point.Config()] || point.Kind == plan.Throughput && len(d.Results.Baselines[point.Row.Curve].Points) > 0
	})
}

// recordResults notes, for the history of each run that has ended, how its own points stand.
func (d *decider) recordResults(coverage evidence.Coverage) {
	states := map[string]ResultsState{}
	for _, point := range coverage.Points {
		for _, try := range point.Tries {
			switch sweepID := try.Run.SweepID; {
			case try.State == evidence.Assigned:
				states[sweepID] = ResultsReading
			case try.State.Bad() && states[sweepID] != ResultsReading:
				states[sweepID] = ResultsFailed
			default:
				states[sweepID] = cmp.Or(states[sweepID], ResultsPassed)
			}
		}
	}
	for i := range d.Sweeps {
		sweep := &d.Sweeps[i]
		if state := states[sweep.CorrelationID]; state != "" && sweep.Phase() == Ended {
			sweep.Results = state
		}
		if sweep.holdsAll(coverage) {
			d.keep(sweep)
		}
	}
}

// Unselected returns the findings that tell of changed points which no entry selects,
// and that nobody waived. While there are any, no sweep has measured the change.
func Unselected(findings []review.Finding, waivers waiver.List) []review.Finding {
	return group.Filter(waivers.Unwaived(findings), func(finding review.Finding) bool {
		return finding.Rule == "changelog-missing" && (finding.HoldsSweep || !finding.Severity.Below(config.Warning))
	})
}
