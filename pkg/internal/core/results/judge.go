package results

import (
	"fmt"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

const reportVersion = 1

// Input is all that a verdict rests on.
type Input struct {
	// Plan is what the run was to measure: trimmed, or without points, if the run was.
	Plan      matrix.Plan
	Head      *matrix.Matrix
	Set       Set
	Floors    Floors
	Baselines map[matrix.Curve]Baseline
	Settings  config.Results
	// EvalsRan is set if eval jobs ran, so that finding no score is a failure.
	EvalsRan bool
	// EvalJobs counts those that passed, where that is known. Each must have left a row.
	EvalJobs int
	// BenchOnly is set if the run skipped the workloads' evals.
	BenchOnly bool
	// RunID is the run's, or 0. No baseline that links to that run is used.
	RunID int64
}

// Judge holds a run's results against its plan, the floors and the baselines.
func Judge(in Input) Report {
	points := slices.DeleteFunc(slices.Clone(in.Plan.Points), func(p matrix.Point) bool { return !hasRows(p) })
	matched := match(points, in.Set.Rows)
	report := Report{
		Version: reportVersion, Planned: len(points), Measured: len(points) - len(matched.missing),
		Missing: matched.missing, Ambiguous: matched.ambiguous, Unexpected: matched.unexpected,
		Curves: []Curve{}, Evals: []Eval{}, Problems: append([]string{}, in.Set.Problems...), Notes: append([]string{}, in.Set.Notes...),
	}
	if others := len(in.Plan.Points) - len(points); others > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("Not judged, as only fixed-length and agentic results are read: %s.", wording.Plural(others, "point")))
		if nothingToRead := len(points) == 0 && !in.EvalsRan; nothingToRead && in.Set.Absent {
			report.Problems = []string{}
		}
	}
	if len(in.Plan.Workloads) > 0 {
		report.judgeWorkloads(in)
	}
	report.judgeEvals(in)
	published := in.Set.publishedByOthers(in.RunID)
	for _, own := range group.By(points, func(p matrix.Point) matrix.Curve { return p.Row.Curve }) {
		if curve := own[0].Row.Curve; len(matched.rows[curve]) > 0 {
			report.judgeCurve(in, own, matched.rows[curve], published)
		}
	}
	report.Notes = capped(report.Notes, "note")
	return report
}

func (r *Report) judgeCurve(in Input, planned []matrix.Point, rows []Row, published map[Series][]Row) {
	name := planned[0].Row.Curve
	baseline := in.Baselines[name]
	if isOwn := in.RunID != 0 && runOf(baseline.URL) == in.RunID; isOwn || len(baseline.Points) == 0 {
		baseline = publishedBaseline(published, rows)
	}
	head := measurementsOf(rows)
	curve := compare(name, head, carried(in.Head, name, planned, head, baseline.Points), baseline, in.Settings)
	r.Curves = append(r.Curves, curve)
	if curve.Verdict != NoBaseline || len(baseline.Points) == 0 {
		return
	}
	reason := "they share no point, and their frontiers cannot be compared"
	if len(ofWorkload(baseline.Points, head[0].Workload)) == 0 {
		reason = "it ran another dataset or duration"
	}
	r.Notes = append(r.Notes, fmt.Sprintf("%s %s is not compared with %s: %s.", quote(name.Config), name.Label(), quote(baseline.Name), reason))
}
