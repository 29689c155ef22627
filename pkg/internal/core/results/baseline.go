package results

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// BaselinesFrom makes baselines of an earlier run that ReadFolder or ReadWorkloadFolder read. That run may have
// measured the base or an earlier head, on any image. points are the head's plan. The notes say what was left out.
func BaselinesFrom(set Set, points []plan.Point, base, head *matrix.Matrix, name string) (baselines map[matrix.Curve]Baseline, notes []string) {
	b := Judge{}.newBuilder()
	workloads := ofKind(points, plan.Workload)
	files := MatchByRow(workloads, set, 0)
	for _, point := range workloads {
		b.addWorkload(*point.Workload, files.Results[point.ID])
	}
	planned := map[string][]plan.Point{}
	for _, job := range plan.Jobs(points) {
		planned[job.ID] = job.Points
	}
	for _, id := range set.jobsOldestFirst() {
		job := plan.Job{ID: id, Points: planned[id]}
		if job.Points == nil {
			job.Points = set.Jobs[id].Job.points()
		}
		if job.Points == nil {
			b.note("`bmk_%s` is left out: its job is not in the plan, and it has no valid `%s`.", id, JobFileName)
		}
		m := MatchByJob([]plan.Job{job}, set)
		b.Problems = append(b.Problems, m.Problems...)
		for _, point := range ofKind(job.Points, plan.Throughput) {
			b.addRow(point.Point, m.Results[point.ID])
		}
	}
	rows, unplaced := placeOnCurves(set.Rows, base, head)
	if unplaced > 0 {
		b.note("Left out for fitting no curve, or several: %s.", wording.Plural(unplaced, "row"))
	}
	baselines = map[matrix.Curve]Baseline{}
	for _, own := range byCurve(append(rows, b.measured...)) {
		baselines[own[0].curve] = Baseline{Name: name, Points: measurementsOf(rowsOf(own))}
	}
	if len(baselines) == 0 {
		b.note("The folder has no benchmark rows.")
	}
	for _, sentence := range distinct(slices.Concat(set.Problems, b.Problems, b.Notes)) {
		notes = append(notes, "In the baseline: "+sentence)
	}
	return baselines, notes
}

// placeOnCurves finds the curve of head that each good row belongs to: by the point with the
// row's settings in base or head, or else by the row's series. The image only breaks a tie.
func placeOnCurves(rows []Row, base, head *matrix.Matrix) (placed []curveRow, unplaced int) {
	if len(rows) == 0 {
		return nil, 0
	}
	type owner struct {
		curve  matrix.Curve
		image  string
		inBase bool
	}
	exact, bySeries, inHead := map[identity][]owner{}, map[Series][]owner{}, map[matrix.Curve]bool{}
	for _, point := range head.Points() {
		inHead[point.Row.Curve] = true
	}
	for i, point := range slices.Concat(base.Points(), head.Points()) {
		id, own := identityOf(point), owner{point.Row.Curve, imageOf(point), i < len(base.Points())}
		if inHead[own.curve] {
			exact[id], bySeries[id.Series] = append(exact[id], own), distinct(append(bySeries[id.Series], own))
		}
	}
	for _, row := range slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Failure != "" }) {
		owners := exact[row.identity()]
		if len(owners) == 0 {
			owners = bySeries[row.Series]
		}
		owners = prefer(prefer(owners, func(o owner) bool { return o.image == row.Image }), func(o owner) bool { return o.inBase })
		if len(group.By(owners, func(o owner) matrix.Curve { return o.curve })) == 1 {
			placed = append(placed, curveRow{owners[0].curve, row})
		} else {
			unplaced++
		}
	}
	return placed, unplaced
}

func byCurve(rows []curveRow) [][]curveRow {
	return group.By(rows, func(row curveRow) matrix.Curve { return row.curve })
}

func rowsOf(placed []curveRow) (rows []Row) {
	for _, row := range placed {
		rows = append(rows, row.Row)
	}
	return rows
}

// compareCurves compares each measured curve with its baseline, or else with the dashboard's rows.
func (b *builder) compareCurves(points []plan.Point, dashboard []Row) {
	published, planned := publishedByOthers(dashboard, b.measured, b.judge.RunID), map[matrix.Curve][]matrix.Point{}
	for _, point := range points {
		planned[point.Row.Curve] = append(planned[point.Row.Curve], point.Point)
	}
	for _, own := range byCurve(b.measured) {
		name, rows := own[0].curve, rowsOf(own)
		baseline := b.judge.Baselines[name]
		if isOwn := b.judge.RunID != 0 && runOf(baseline.URL) == b.judge.RunID; isOwn || len(baseline.Points) == 0 {
			baseline = publishedBaseline(published, rows)
		}
		head := measurementsOf(rows)
		curve := compare(name, head, carried(b.judge.Head, planned[name], baseline.Points), baseline, b.judge.Settings)
		b.Curves = append(b.Curves, curve)
		if curve.Verdict != NoBaseline || len(baseline.Points) == 0 {
			continue
		}
		reason := "they share no point, and their frontiers cannot be compared"
		if len(ofWorkload(baseline.Points, head[0].Workload)) == 0 {
			reason = "it ran with another dataset, duration or GPU"
		}
		b.note("%s %s is not compared with %s: %s.", quote(name.Config), quote(name.Label()), quote(baseline.Name), reason)
	}
}

// NextBaseline returns the curve's baseline once its sweep is merged.
func (c Curve) NextBaseline() []Measurement {
	points := slices.Clone(c.Carried)
	for _, point := range c.Points {
		points = append(points, point.Measurement)
	}
	return inOrder(points)
}

// carried returns the baseline's points that the head still has and the sweep did not plan.
// A planned point is never carried, because old numbers must not stand in for a missing row.
func carried(head *matrix.Matrix, planned []matrix.Point, baseline []Measurement) (kept []Measurement) {
	if head == nil || len(planned) == 0 || len(baseline) == 0 {
		return nil
	}
	curve, unplanned := planned[0].Row.Curve, map[position]bool{}
	at := func(point matrix.Point) position {
		return position{layout: settingsOf(point).layout(), conc: point.Conc}
	}
	for _, point := range head.Config(curve.Config).Points() {
		if point.Row.Curve == curve {
			unplanned[at(point)] = true
		}
	}
	for _, point := range planned {
		delete(unplanned, at(point))
	}
	for _, point := range baseline {
		if unplanned[position{layout: point.Layout, conc: point.Conc}] {
			kept = append(kept, point)
		}
	}
	return kept
}
