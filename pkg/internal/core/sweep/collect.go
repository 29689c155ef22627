package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// A merge publishes one run, and a partial one hides points. So the run that completes
// a plan also collects the rows that were kept from earlier runs.

// canCarry reports whether a new run can take over a good measurement. Otherwise the point is measured again.
func (d *decider) canCarry(m evidence.Measurement) bool {
	if !d.CI.TakesPlan {
		return true // nothing is collected
	}
	return m.Job != nil && (m.Run.Reading == nil || m.Run.Reading.Set.HasJob(m.Job.ID))
}

// needsFullLabel reports whether a good point has lost its artifact, and the labels do not ask for it to be measured again.
// Any labels ask for the plan's evals, so an eval that they leave out is an extra one, and no run has to hold it.
func (d *decider) needsFullLabel(point evidence.Point) bool {
	return point.State == evidence.Good && !point.Asked && point.Kind != plan.Eval && !d.canCarry(*point.Measurement)
}

// needsCollecting reports whether all points are good, and yet no run holds just their rows.
func (d *decider) needsCollecting(coverage evidence.Coverage) bool {
	isByJob := func(point evidence.Point) bool { return point.Measurement.Job != nil }
	if !d.CI.TakesPlan || !coverage.Green() || !slices.ContainsFunc(coverage.Points, isByJob) {
		return false
	}
	return !slices.ContainsFunc(d.Sweeps, func(sweep Sweep) bool {
		// If a run that was started to collect fails, or any run is cancelled, the next one waits for a person.
		gaveUp := (sweep.ToCollect || sweep.Stop != nil) && !sweep.Superseded && len(d.Retry.Configs) == 0
		return sweep.holdsAll(coverage) && d.mayBeReused(sweep) && (sweep.Outcome == Passed || gaveUp)
	})
}

// mayBeReused is false if the merge workflow would refuse the sweep's run, because its commit was rebased away.
func (d *decider) mayBeReused(sweep Sweep) bool {
	return len(d.Settings.Reusable) == 0 || slices.Contains(d.Review.Commits, sweep.Head)
}

// collected returns the run with a plan that has collected the rows of a green head, or nil.
func (d *decider) collected(coverage evidence.Coverage) *Sweep {
	for i, sweep := range slices.Backward(d.Sweeps) {
		if sweep.Passed() && sweep.holdsAll(coverage) {
			return &d.Sweeps[i]
		}
	}
	return nil
}

// holdsAll reports whether the sweep collects exactly the good measurements of a green head.
func (s Sweep) holdsAll(coverage evidence.Coverage) bool {
	if s.Holds == "" || !coverage.Green() {
		return false
	}
	good := slices.DeleteFunc(slices.Clone(coverage.Points), func(point evidence.Point) bool { return point.State != evidence.Good })
	return s.Holds == digestOf(good, nil, s.CorrelationID)
}

// digestOf stands for a set of measurements: the kept ones, and those that the sweep with the correlation id is sent.
func digestOf(kept []evidence.Point, sent []plan.Point, sweepID string) string {
	lines := group.Map(kept, func(p evidence.Point) string {
		m := p.Measurement
		if m.Run.SweepID != sweepID && m.Job != nil && m.Job.Attempt > 1 { // a rerun by hand replaces rows that another run has collected
			return fmt.Sprint(p.ID, " ", m.Run.SweepID, " ", m.Job.Attempt)
		}
		return string(p.ID) + " " + m.Run.SweepID
	})
	lines = append(lines, group.Map(sent, func(p plan.Point) string { return string(p.ID) + " " + sweepID })...)
	return pull.Digest(strings.Join(slices.Sorted(slices.Values(lines)), "\n"))
}

// carryOf names the jobs whose artifacts hold the kept points' rows.
func (d *decider) carryOf(kept []evidence.Point) []plan.Carried {
	var carry []plan.Carried
	kept = group.Filter(kept, func(p evidence.Point) bool { return d.canCarry(*p.Measurement) })
	for _, ofRun := range group.By(kept, func(p evidence.Point) int64 { return p.Measurement.Run.ID }) {
		carried := plan.Carried{RunID: ofRun[0].Measurement.Run.ID, Concs: map[string][]int{}}
		for _, ofJob := range group.By(ofRun, func(p evidence.Point) string { return p.Measurement.Job.ID }) {
			job := ofJob[0].Measurement.Job
			carried.Jobs = append(carried.Jobs, job.ID)
			for _, point := range ofJob {
				if len(ofJob) < len(job.Points) {
					carried.Concs[job.ID] = append(carried.Concs[job.ID], point.Conc)
				}
			}
		}
		carry = append(carry, carried)
	}
	return carry
}
