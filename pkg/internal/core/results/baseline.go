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
	jobs, leftOut := set.downloadedJobs(points, func(ran plan.Point) []plan.Point { return []plan.Point{ran} })
	jobs = append(jobs, plan.Jobs(ofKind(points, plan.Workload))...)
	m, b := MatchByJob(jobs, set), Judge{}.newBuilder()
	for _, point := range group.FlatMap(jobs, func(job plan.Job) []plan.Point { return job.Points }) {
		result := m.Results[point.ID]
		result.evals = nil // a baseline has no scores
		b.add(point, result)
	}
	rows, unplaced := placeOnCurves(set.Rows, base, head)
	if unplaced > 0 {
		b.note("Rows that match no curve, or several curves, are ignored: %s.", wording.Plural(unplaced, "row"))
	}
	baselines = map[matrix.Curve]Baseline{}
	for _, own := range byCurve(append(rows, b.measured...)) {
		baselines[own[0].curve] = Baseline{Name: name, Points: measurementsOf(rowsOf(own))}
	}
	if len(baselines) == 0 {
		b.note("The folder has no benchmark rows.")
	}
	notes = distinct(slices.Concat(m.Problems, b.Problems, leftOut, b.Notes))
	return baselines, group.Map(notes, func(sentence string) string { return "In the baseline: " + sentence })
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
	exact, bySeries := map[identity][]owner{}, map[Series][]owner{}
	inHead := group.Set(head.Points(), func(p matrix.Point) matrix.Curve { return p.Row.Curve })
	for i, point := range slices.Concat(base.Points(), head.Points()) {
		id, own := identityOf(point), owner{point.Row.Curve, imageOf(point), i < len(base.Points())}
		if inHead[own.curve] {
			exact[id], bySeries[id.Series] = append(exact[id], own), distinct(append(bySeries[id.Series], own))
		}
	}
	for _, row := range group.Filter(rows, Row.isGood) {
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

func rowsOf(placed []curveRow) []Row { return group.Map(placed, func(r curveRow) Row { return r.Row }) }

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
	return inOrder(append(group.Map(c.Points, func(p Compared) Measurement { return p.Measurement }), c.Carried...))
}

// carried returns the baseline's points that the head still has and the sweep did not plan.
// A planned point is never carried, because old numbers must not stand in for a missing row.
func carried(head *matrix.Matrix, planned []matrix.Point, baseline []Measurement) []Measurement {
	if head == nil || len(planned) == 0 || len(baseline) == 0 {
		return nil
	}
	at := func(p matrix.Point) position { return position{layout: settingsOf(p).layout(), conc: p.Conc} }
	curve := planned[0].Row.Curve
	onCurve := group.Filter(head.Config(curve.Config).Points(), func(p matrix.Point) bool { return p.Row.Curve == curve })
	inHead, inPlan := group.Set(onCurve, at), group.Set(planned, at)
	return group.Filter(baseline, func(m Measurement) bool {
		place := position{layout: m.Layout, conc: m.Conc}
		return inHead[place] && !inPlan[place]
	})
}
