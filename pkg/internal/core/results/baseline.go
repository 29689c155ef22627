package results

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
)

// BaselinesFrom takes an earlier run's rows for the curves of base. Any image
// will do, unless it is needed to tell points apart.
func BaselinesFrom(set Set, base *matrix.Matrix, name string) map[matrix.Curve]Baseline {
	points := slices.DeleteFunc(slices.Clone(base.Points()), func(p matrix.Point) bool { return !hasRows(p) })
	exact, onLine := map[identity][]matrix.Point{}, map[Series][]matrix.Point{}
	for _, point := range points {
		id := identityOf(point)
		exact[id] = append(exact[id], point)
		isListed := slices.ContainsFunc(onLine[id.Series], func(p matrix.Point) bool { return p.Row.Curve == point.Row.Curve })
		if !isListed {
			onLine[id.Series] = append(onLine[id.Series], point)
		}
	}
	rows := map[matrix.Curve][]Row{}
	for _, row := range set.Rows {
		if row.Failure != "" {
			continue
		}
		owners := exact[row.identity()]
		if len(owners) == 0 {
			owners = onLine[row.Series] // a point that base no longer has
		}
		if same := slices.DeleteFunc(slices.Clone(owners), func(p matrix.Point) bool { return imageOf(p) != row.Image }); len(same) > 0 {
			owners = same
		}
		if len(owners) > 0 && !spansCurves(owners) {
			rows[owners[0].Row.Curve] = append(rows[owners[0].Row.Curve], row)
		}
	}
	baselines := map[matrix.Curve]Baseline{}
	for curve, own := range rows {
		baselines[curve] = Baseline{Name: name, Points: measurementsOf(own)}
	}
	return baselines
}

// NextBaseline returns what is kept of the curve once its sweep is merged.
func (c Curve) NextBaseline() []Measurement {
	points := slices.Clone(c.Carried)
	for _, point := range c.Points {
		points = append(points, point.Measurement)
	}
	return inOrder(points)
}

// carried returns the baseline's points that the head still has, and that were neither
// measured again nor meant to be: old numbers must not stand in for a missing point.
func carried(head *matrix.Matrix, curve matrix.Curve, planned []matrix.Point, measured, baseline []Measurement) []Measurement {
	if head == nil || len(baseline) == 0 {
		return nil
	}
	exists, repeated := map[position]bool{}, map[position]bool{}
	for _, point := range head.Config(curve.Config).Points() {
		if point.Row.Curve == curve {
			exists[position{layout: deploymentOf(point.Row).String(), conc: point.Conc}] = true
		}
	}
	for _, point := range planned {
		delete(exists, position{layout: deploymentOf(point.Row).String(), conc: point.Conc})
	}
	for _, point := range measured {
		repeated[point.position()] = true
	}
	var kept []Measurement
	for _, point := range baseline {
		if exists[position{layout: point.Layout, conc: point.Conc}] && !repeated[point.position()] {
			kept = append(kept, point)
		}
	}
	return kept
}
