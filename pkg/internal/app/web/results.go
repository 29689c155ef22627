package web

import (
	"cmp"
	"io"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

const (
	openCurves       = 6
	openPointRows    = 12
	openItems        = 5
	openEvals        = 8
	openWorkloadRows = 24
)

// WriteResults writes the page of a local change's results as one file.
func WriteResults(w io.Writer, report results.Report, subject string) error {
	return write(w, "pull.html", pullPage{frame: newFrame("The results for " + subject), Results: &report})
}

// folded is a list whose tail is shown on demand.
type folded[T any] struct{ Open, Rest []T }

func fold[T any](items []T, open int) folded[T] {
	open = min(open, len(items))
	return folded[T]{items[:open], items[open:]}
}

type resultsView struct {
	Line, Tone      string
	Failing, Others []phrase.ResultList
	Curves          folded[curveView]
	// FoldedSlower counts the slower curves that are shown only on demand.
	FoldedSlower int
	Evals        folded[results.Eval]
	Workloads    []workloadTable
}

// workloadTable is a table in two parts, of which the second is shown on demand.
type workloadTable struct{ Open, Rest phrase.WorkloadTable }

type curveView struct {
	results.Curve
	Plot    chart.Plot
	Rows    []pointRow
	Missing int
	// OpenRows is set where the table is short and has something to tell.
	OpenRows bool
}

// pointRow is a line of a curve's table: a measured point, or a missing one.
type pointRow struct {
	results.Compared
	Before  *results.Measurement
	Missing bool
}

// ResultsView arranges Results, which must be set, with the worst first.
func (p pullPage) ResultsView() resultsView {
	report := *p.Results
	view := resultsView{Line: phrase.ResultsLine(report), Tone: "good", Evals: fold(phrase.EvalsWorstFirst(report.Evals), openEvals)}
	missing := map[matrix.Curve][]results.Point{}
	for _, point := range report.Missing {
		missing[point.Curve] = append(missing[point.Curve], point)
	}
	var curves []curveView
	sorted := phrase.CurvesWorstFirst(report.Curves)
	for _, curve := range sorted {
		curves = append(curves, newCurveView(curve, missing[curve.Curve]))
		if curve.Verdict == results.Slower || curve.TooGood {
			view.Tone = "warn"
		}
	}
	view.Curves, view.FoldedSlower = fold(curves, openCurves), phrase.CountSlower(fold(sorted, openCurves).Rest)
	for _, table := range phrase.WorkloadTables(report) {
		rows, parts := fold(table.Rows, openWorkloadRows), workloadTable{table, table}
		parts.Open.Rows, parts.Rest.Rows = rows.Open, rows.Rest
		view.Workloads = append(view.Workloads, parts)
	}
	if p.Status.ResultsKey != "" && p.Status.ResultsRun == 0 {
		view.Line, view.Tone = "So far: "+wording.Plural(report.Measured, "point")+" measured", "busy"
		return view
	}
	if p.Status.State == pull.Failure && view.Tone == "good" {
		view.Tone = "idle" // no tick under a verdict that failed
	}
	view.Failing, view.Others = phrase.ResultLists(report, p.WaivedPoint)
	if len(view.Failing) > 0 {
		view.Tone = "bad"
	}
	return view
}

func newCurveView(curve results.Curve, missing []results.Point) curveView {
	view := curveView{Curve: curve, Plot: chart.DrawFrontier(curve), Missing: len(missing)}
	for _, point := range curve.Points {
		view.Rows = append(view.Rows, pointRow{Compared: point, Before: chart.BasePoint(curve, point)})
	}
	for _, point := range missing {
		row := pointRow{Missing: true}
		row.Conc, row.Layout = point.Conc, point.Layout
		view.Rows = append(view.Rows, row)
	}
	slices.SortStableFunc(view.Rows, func(a, b pointRow) int {
		return cmp.Or(cmp.Compare(a.Layout, b.Layout), cmp.Compare(a.Conc, b.Conc))
	})
	view.OpenRows = phrase.CurveMoved(curve) && len(view.Rows) <= openPointRows
	return view
}

// StartsLayout reports whether a row is the first of its layout.
func (c curveView) StartsLayout(row int) bool {
	return row == 0 || c.Rows[row].Layout != c.Rows[row-1].Layout
}
