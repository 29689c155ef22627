package results

import (
	"cmp"
	"math"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// position is equal for two measurements of the same point.
type position struct {
	layout   string
	conc     int
	workload string
}

func (m Measurement) position() position { return position{m.Layout, m.Conc, m.Workload} }

func inOrder(points []Measurement) []Measurement {
	slices.SortFunc(points, func(a, b Measurement) int {
		return cmp.Or(cmp.Compare(a.Layout, b.Layout), cmp.Compare(a.Conc, b.Conc), cmp.Compare(a.Workload, b.Workload),
			cmp.Compare(a.Throughput, b.Throughput), cmp.Compare(a.Interactivity, b.Interactivity))
	})
	return points
}

func measurementsOf(rows []Row) []Measurement {
	points := make([]Measurement, len(rows))
	for i, row := range rows {
		points[i] = row.Measurement
	}
	return inOrder(points)
}

// compare holds a curve's points against a baseline, which may be empty.
func compare(name matrix.Curve, head, carried []Measurement, baseline Baseline, settings config.Results) Curve {
	curve := Curve{Curve: name, Verdict: NoBaseline, Carried: carried}
	var changes []float64
	compared := map[Measurement]Compared{}
	for _, points := range group.By(head, func(m Measurement) string { return m.Workload }) {
		workload := points[0].Workload
		base, whole := ofWorkload(baseline.Points, workload), NewLine(slices.Concat(points, ofWorkload(carried, workload)))
		found := comparePoints(points, whole, base)
		for _, point := range found {
			point.Moved = reaches(math.Abs(point.Change), settings.PointThreshold)
			compared[point.Measurement], changes = point, append(changes, point.Change)
		}
		if len(found) == 0 {
			changes = append(changes, changesWithin(NewLine(points), base)...)
		}
	}
	for _, point := range head {
		curve.Points = append(curve.Points, cmp.Or(compared[point], Compared{Measurement: point}))
	}
	if len(changes) == 0 {
		return curve
	}
	curve.Baseline, curve.Change = &baseline, median(changes)
	aPointFell := reaches(-slices.Min(changes), settings.PointThreshold)
	switch {
	case reaches(-curve.Change, settings.CurveThreshold):
		curve.Verdict = Slower
	case reaches(curve.Change, settings.CurveThreshold) && !aPointFell:
		curve.Verdict = Faster
	default:
		curve.Verdict = Same
	}
	curve.TooGood = reaches(curve.Change, settings.TooGoodThreshold)
	return curve
}

func ofWorkload(points []Measurement, workload string) []Measurement {
	return slices.DeleteFunc(slices.Clone(points), func(m Measurement) bool { return m.Workload != workload || m.Throughput <= 0 })
}

// comparePoints returns those of head that can be compared. whole is the head's own line.
func comparePoints(head []Measurement, whole Line, base []Measurement) []Compared {
	before := map[position][]Measurement{}
	for _, point := range inOrder(base) {
		before[point.position()] = append(before[point.position()], point)
	}
	onFrontier := map[Measurement]bool{}
	for _, knot := range whole.knots {
		onFrontier[knot] = true
	}
	line := NewLine(base)
	var compared []Compared
	for _, twins := range group.By(head, Measurement.position) {
		for i, point := range twins {
			result := Compared{Measurement: point}
			if same := before[point.position()]; len(same) > 0 {
				// Points that look alike are paired by rank, from the top.
				result.Method, result.Base = SamePoint, same[max(len(same)-len(twins)+i, 0)].Throughput
			} else if value, inRange := line.At(point.Interactivity); inRange && onFrontier[point] {
				result.Method, result.Base = ByFrontier, value
			} else {
				continue
			}
			result.Change = point.Throughput/result.Base - 1
			compared = append(compared, result)
		}
	}
	return compared
}

// changesWithin compares at the baseline's points, for a head whose own lie on both sides of them.
func changesWithin(head Line, base []Measurement) []float64 {
	var changes []float64
	for _, point := range Frontier(base) {
		if value, inRange := head.At(point.Interactivity); inRange {
			changes = append(changes, value/point.Throughput-1)
		}
	}
	return changes
}

// reaches reports whether a gain is at least percent, rounding aside.
func reaches(gain float64, percent int) bool {
	const rounding = 1e-9
	return gain > rounding && gain+rounding >= float64(percent)/100
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
