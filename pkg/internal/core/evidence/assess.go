// Package evidence says whether the points of a head have been measured, and are good.
// Assess is the only verdict on that: the check, the sign-off, the merge, the advice on
// reuse, the pages and the API all read it. It is pure.
package evidence

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// State is how a point stands.
type State string

// The states.
const (
	// Needed is a point that no run has measured or is measuring.
	Needed State = "needed"
	// Assigned is a point whose job has not ended, or whose rows have not been read.
	Assigned State = "assigned"
	Good     State = "good"
	// Waived is a point without a row, which a maintainer has let pass.
	Waived     State = "waived"
	Failed     State = "failed"
	UnderFloor State = "under-floor"
	NoRow      State = "no-row"
	Unreadable State = "unreadable"
)

// OK reports whether the point needs nothing more.
func (s State) OK() bool { return s == Good || s == Waived }

// Bad reports whether the point was tried, and did not pass.
func (s State) Bad() bool { return !s.OK() && s != Needed && s != Assigned }

// Input is all that the verdict rests on.
type Input struct {
	Plan plan.Plan
	// Options are what the labels ask for.
	Options plan.Options
	// Runs are in the order that they were started in.
	Runs  []Run
	Judge results.Judge
	// Waived holds the ids of the gaps that a maintainer has let pass.
	Waived map[string]bool
}

// Point is a planned point, and how it stands.
type Point struct {
	plan.Point
	State State
	// Asked is false for a point that the labels leave out.
	Asked bool
	Extra bool // a good eval that is not in the plan, as when its curve is now evaluated at another point
	// Measurement is the one that counts, or nil.
	Measurement *Measurement
	// Tries has what each run that was to measure the point made of it, the latest run last.
	Tries []Measurement
}

// LastTry returns the last of Tries. It is zero if there is none.
func (p Point) LastTry() Measurement {
	if len(p.Tries) == 0 {
		return Measurement{}
	}
	return p.Tries[len(p.Tries)-1]
}

// Assess judges the points that the labels ask for. It also judges those that the labels leave
// out, if a run has had its try at them, so that a smaller sweep cannot hide a failure.
func Assess(in Input) Coverage {
	whole, asked := in.Plan.Points(plan.Options{}), in.Plan.Points(in.Options)
	if len(asked) == 0 {
		asked = whole
	}
	candidates := slices.Concat(in.Plan.Points(plan.Options{AllEvals: true}), asked)
	byID, tries := plan.ByID(candidates), map[plan.ID][]Measurement{}
	for i := range in.Runs {
		for _, one := range in.measure(&in.Runs[i], byID) {
			tries[one.PointID] = append(tries[one.PointID], one)
		}
	}
	coverage, inWhole, inAsked := Coverage{judge: in.Judge, fastAgentic: in.Options.FastAgentic}, plan.ByID(whole), plan.ByID(asked)
	for _, planned := range candidates {
		if _, isNew := byID[planned.ID]; !isNew {
			continue
		}
		delete(byID, planned.ID)
		point := judgePoint(planned, tries[planned.ID])
		_, point.Asked = inAsked[planned.ID]
		_, isOfWhole := inWhole[planned.ID]
		point.Extra = point.State == Good && !point.Asked && !isOfWhole
		leftByFailure := slices.ContainsFunc(point.Tries, func(try Measurement) bool { return try.Run.Failed })
		switch {
		case point.Asked, point.State.OK(), point.State == UnderFloor, isOfWhole && (point.State != Needed || leftByFailure):
			coverage.Points = append(coverage.Points, point)
		case isOfWhole:
			coverage.Unasked++
		}
	}
	return coverage
}

// judgePoint picks the measurement that counts.
func judgePoint(planned plan.Point, tries []Measurement) Point {
	point := Point{Point: planned, State: Needed, Tries: tries}
	measured := group.Filter(tries, func(try Measurement) bool { return try.State.Bad() || try.State.OK() })
	slices.SortStableFunc(measured, func(a, b Measurement) int { return a.At.Compare(b.At) })
	for i, try := range measured {
		switch {
		case !try.replaces(point.Measurement):
		case try.State.Bad() || !point.isWithdrawn(try):
			point.Measurement, point.State = &measured[i], try.State
		case point.State.Bad(): // that failure was overcome, and does not come back
			point.Measurement, point.State = nil, Needed
		}
	}
	if !point.State.OK() && slices.ContainsFunc(tries, func(try Measurement) bool { return try.State == Assigned }) {
		point.State = Assigned
	}
	return point
}

// isWithdrawn reports whether a good try no longer counts: someone asked for a new one, or a later plan named the point again.
// A rerun by hand that ended after that plan's run does count.
func (p Point) isWithdrawn(try Measurement) bool {
	later := p.Tries[slices.IndexFunc(p.Tries, func(one Measurement) bool { return one.Run == try.Run })+1:]
	return slices.ContainsFunc(later, func(one Measurement) bool { return one.Run.SentPlan && !one.Run.EndedAt.Before(try.At) }) ||
		slices.ContainsFunc(try.Run.Discarded, func(pattern string) bool { return matrix.Fits(pattern, p.Config()) })
}

// replaces reports whether a measurement counts in place of an older one. The newest real
// measurement counts, and not just any good one, or people would rerun until an eval passes.
func (m Measurement) replaces(old *Measurement) bool {
	if old == nil || m.State == UnderFloor {
		return true
	}
	// A narrow run does not speak for the numbers of a whole one.
	isWeaker := (m.Run.Narrow || m.Run.LabelsUnknown) && !old.Run.Narrow
	switch {
	case old.State == UnderFloor:
		return m.State == Good && m.ByRows && !isWeaker
	case old.State.OK():
		return m.State == Good && !isWeaker
	}
	return true
}
