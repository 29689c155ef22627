package evidence

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Coverage is the verdict on a head's points.
type Coverage struct {
	Points []Point
	// Unasked counts the points of a full sweep that the labels leave out, and that have no measurement.
	Unasked int

	judge results.Judge
	// fastAgentic is set when jobs were shortened, so that their times are not the usual ones.
	fastAgentic bool
}

// Count returns the number of points whose state passes a test.
func (c Coverage) Count(test func(State) bool) int {
	return group.CountIf(c.Points, func(point Point) bool { return test(point.State) })
}

// In returns the number of points in a state.
func (c Coverage) In(state State) int { return c.Count(func(s State) bool { return s == state }) }

// Planned leaves out the Extra points, so that its counts agree with the plan.
func (c Coverage) Planned() Coverage {
	c.Points = slices.DeleteFunc(slices.Clone(c.Points), func(p Point) bool { return p.Extra })
	return c
}

// Green reports whether there are points, and each has a good, current measurement or a waiver.
func (c Coverage) Green() bool { return len(c.Points) > 0 && c.Count(State.OK) == len(c.Points) }

// Complete reports whether that holds for all the points of a full sweep.
func (c Coverage) Complete() bool { return c.Green() && c.Unasked == 0 }

// RestsOn reports whether a measurement that counts, in a state that passes a test, is from a sweep's run.
func (c Coverage) RestsOn(sweepID string, test func(State) bool) bool {
	return slices.ContainsFunc(c.Points, func(p Point) bool {
		return p.Measurement != nil && p.Measurement.Run.SweepID == sweepID && test(p.Measurement.State)
	})
}

// Gaps returns the ids of all that is missing, which is what a maintainer can waive.
func (c Coverage) Gaps() []string {
	var gaps []string
	for _, point := range c.Points {
		if point.Measurement != nil {
			gaps = append(gaps, point.Measurement.Gaps...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(gaps)))
}

// JobStatusOnly reports whether a point passed without its run's artifacts having been judged.
func (c Coverage) JobStatusOnly() bool {
	return slices.ContainsFunc(c.Points, func(p Point) bool { return p.State == Good && p.Measurement.matching == nil })
}

// Report holds the rows that count against the floors and the baselines. It is nil if there are none.
// Points that are being measured are left out, and so are the Extra evals that had a job of their own.
func (c Coverage) Report() *results.Report {
	var points []plan.Point
	all, added := results.Matching{Results: map[plan.ID]results.Result{}}, map[*results.Matching]bool{}
	for _, point := range c.Points {
		counted := point.Measurement
		hasRows := counted != nil && counted.matching != nil
		if point.State == Assigned || point.State.OK() && !hasRows || point.Extra && counted.Job != nil {
			continue
		}
		points = append(points, point.Point)
		if !hasRows {
			continue
		}
		if !added[counted.matching] {
			added[counted.matching], c.judge.RunID = true, counted.Run.ID
			all.Add(*counted.matching)
		}
		all.Results[point.ID] = counted.Result
	}
	if len(added) == 0 {
		return nil
	}
	return new(c.judge.Report(points, all))
}
