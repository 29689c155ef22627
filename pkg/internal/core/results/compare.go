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
	return inOrder(group.Map(rows, func(r Row) Measurement { return r.Measurement }))
}

// compare compares a curve's points with a baseline, which may be empty.
func compare(name matrix.Curve, head, carried []Measurement, baseline Baseline, settings config.Results) Curve {
	curve := Curve{Curve: name, Verdict: NoBaseline, Carried: carried}
	var all []Compared
	compared := map[Measurement]Compared{}
	for _, points := range group.By(head, func(m Measurement) string { return m.Workload }) {
		workload := points[0].Workload
		base := ofWorkload(baseline.Points, workload)
		found := comparePoints(points, slices.Concat(points, ofWorkload(carried, workload)), base)
		for _, point := range found {
			point.Moved = reaches(max(math.Abs(point.Change), -point.InteractivityChange), settings.PointThreshold)
			compared[point.Measurement] = point
		}
		if len(found) == 0 {
			found = compareAtBaseline(NewLine(points), base)
		}
		all = append(all, found...)
	}
	curve.Points = group.Map(head, func(m Measurement) Compared { return cmp.Or(compared[m], Compared{Measurement: m}) })
	if len(all) == 0 {
		return curve
	}
	fallen := group.CountIf(all, func(c Compared) bool { return c.FellBy(settings.PointThreshold) })
	curve.Baseline, curve.Change = &baseline, median(group.Map(all, func(c Compared) float64 { return c.Change }))
	switch {
	case reaches(-curve.Change, settings.CurveThreshold), 3*fallen >= len(all):
		curve.Verdict = Slower
	case reaches(curve.Change, settings.CurveThreshold) && fallen == 0:
		curve.Verdict = Faster
	default:
		curve.Verdict = Same
	}
	curve.TooGood = reaches(curve.Change, settings.TooGoodThreshold)
	return curve
}

func ofWorkload(points []Measurement, workload string) []Measurement {
	return group.Filter(points, func(m Measurement) bool { return m.Workload == workload && m.Throughput > 0 })
}

// comparePoints returns the points of head that can be compared. whole holds them and the carried points.
func comparePoints(head, whole, base []Measurement) []Compared {
	before := map[position][]Measurement{}
	for _, point := range inOrder(base) {
		before[point.position()] = append(before[point.position()], point)
	}
	line, onFrontier := NewLine(base), group.Set(Frontier(whole), group.Self)
	var compared []Compared
	for _, twins := range group.By(head, Measurement.position) {
		for i, point := range twins {
			if same := before[point.position()]; len(same) > 0 {
				// Points that look alike are paired by rank, from the top.
				compared = append(compared, ComparePoint(point, same[max(len(same)-len(twins)+i, 0)]))
			} else if value, inRange := line.At(point.Interactivity); inRange && onFrontier[point] {
				compared = append(compared, Compared{Measurement: point, Method: ByFrontier, Base: value, Change: point.Throughput/value - 1})
			}
		}
	}
	return compared
}

// ComparePoint compares two measurements of one point. The result has no Method if one is missing, or their workloads differ.
func ComparePoint(point, old Measurement) Compared {
	result := Compared{Measurement: point}
	if point == (Measurement{}) || old.Throughput <= 0 || point.Workload != old.Workload {
		return result
	}
	result.Method, result.Base, result.Change = SamePoint, old.Throughput, point.Throughput/old.Throughput-1
	if old.Interactivity > 0 && point.Interactivity > 0 {
		result.InteractivityChange = point.Interactivity/old.Interactivity - 1
	}
	return result
}

// FellBy reports whether throughput or interactivity fell by at least a percentage.
func (c Compared) FellBy(percent int) bool { return reaches(-c.WorstChange(), percent) }

// compareAtBaseline compares the head's frontier with the baseline's points. It serves when all of the head's points lie outside the baseline's range.
func compareAtBaseline(head Line, base []Measurement) (compared []Compared) {
	for _, point := range Frontier(base) {
		if value, inRange := head.At(point.Interactivity); inRange {
			compared = append(compared, Compared{Change: value/point.Throughput - 1})
		}
	}
	return compared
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
