package phrase

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// ResultList is one kind of thing in a report that needs a look. Its items are sentences.
type ResultList struct {
	Title string
	Items []string
}

// AfterFailedJob returns what to show of a report when a job has failed, or nil for nothing. It drops the
// problems, which advise a rerun, because the failed job decides the next step. r may be nil.
func AfterFailedJob(r *results.Report) *results.Report {
	if r == nil || len(r.Problems) > 0 && r.Measured == 0 && !r.HasScores() {
		return nil
	}
	shown := *r
	shown.Problems = nil
	return &shown
}

// CountSlower counts the curves that are slower than their baselines.
func CountSlower(curves []results.Curve) int {
	return group.CountIf(curves, func(curve results.Curve) bool { return curve.Verdict == results.Slower })
}

// ResultLists returns everything that needs a look except the speeds, the most serious first.
// The failing lists keep the results from passing. waived may be nil.
func ResultLists(r results.Report, waived func(results.Point) bool) (failing, others []ResultList) {
	isWaived := func(point results.Point) bool { return waived != nil && waived(point) }
	missing, excused := slices.DeleteFunc(slices.Clone(r.Missing), isWaived), group.Filter(r.Missing, isWaived)
	var missingEvals, excusedEvals []string
	if r.MissingEvals > 0 {
		missingEvals = []string{MissingEvalsClause(r) + ". Each job that passed must upload a score for a planned config, on all samples of its task."}
		if isWaived(r.EvalGap()) {
			missingEvals, excusedEvals = nil, missingEvals
		}
	}
	var under, sliced, tooGood, unmatched []string
	for _, eval := range EvalsWorstFirst(r.Evals) {
		name := fmt.Sprintf("%s of %s on %s at c%d", taskName(eval.Task), quote(eval.ModelPrefix), quote(eval.Where), eval.Conc)
		if !eval.Passed {
			under = append(under, fmt.Sprintf("%s: %s, floor %s", name, Scores(eval), Floor(eval.Floor)))
		}
		if eval.Sliced {
			sliced = append(sliced, name+": only "+plural(eval.Samples, "sample"))
		}
	}
	for _, curve := range r.Curves {
		if curve.TooGood {
			tooGood = append(tooGood, fmt.Sprintf("%s: %s. Check that it still does the same work.", curveName(curve.Curve), Percent(curve.Change)))
		}
		if curve.Verdict == results.NoBaseline {
			unmatched = append(unmatched, curveName(curve.Curve))
		}
	}
	failing = []ResultList{
		{"Problems", r.Problems},
		{"Missing points", namePoints(missing)},
		{"Missing evals", missingEvals},
		{"Evals under their floor", under},
		{"Results under their floor", underFloorSentences(r)},
	}
	others = []ResultList{
		{"Missing points, waived", namePoints(excused)},
		{"Missing evals, waived", excusedEvals},
		{"Ambiguous points", namePoints(r.Ambiguous)},
		{"Unexpected rows", namePoints(r.Unexpected)},
		{"Evals on only some samples", sliced},
		{"Gains that look too good", tooGood},
		{"No baseline, so not compared", unmatched},
		{"Notes", r.Notes},
	}
	hasItems := func(list ResultList) bool { return len(list.Items) > 0 }
	return group.Filter(failing, hasItems), group.Filter(others, hasItems)
}

func curveName(curve matrix.Curve) string {
	return quote(strings.TrimSpace(curve.Config + " " + curve.Label()))
}

// namePoints writes one line for each set of points that differ only in concurrency.
func namePoints(points []results.Point) []string {
	var lines []string
	for _, alike := range group.By(points, func(p results.Point) results.Point { p.Conc, p.ID = 0, ""; return p }) {
		first := alike[0]
		line := curveName(first.Curve)
		if first.Layout != "" {
			line += " " + quote(first.Layout)
		}
		if ofWorkload := first.ID != "" && first.Conc == 0; !ofWorkload {
			line += " " + concurrencies(group.Map(alike, func(p results.Point) matrix.Point { return matrix.Point{Conc: p.Conc} }))
		}
		if first.Reason != "" {
			line += ": " + first.Reason
		}
		lines = append(lines, line)
	}
	return lines
}

// CurvesWorstFirst returns the curves by how much they need a look, slower ones first.
func CurvesWorstFirst(curves []results.Curve) []results.Curve {
	const rankSlower, rankTooGood, rankMovedPoint, rankFaster, rankSame, rankNoBaseline = 0, 1, 2, 3, 4, 5
	rank := func(curve results.Curve) int {
		switch {
		case curve.Verdict == results.Slower:
			return rankSlower
		case curve.TooGood:
			return rankTooGood
		case curve.Verdict == results.Faster:
			return rankFaster
		case CurveMoved(curve):
			return rankMovedPoint
		case curve.Verdict == results.Same:
			return rankSame
		}
		return rankNoBaseline
	}
	return slices.SortedStableFunc(slices.Values(curves), func(a, b results.Curve) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)))
	})
}

// CurveMoved reports whether a curve, or one of its points, is past a threshold.
func CurveMoved(curve results.Curve) bool {
	return curve.Verdict == results.Slower || curve.Verdict == results.Faster ||
		slices.ContainsFunc(curve.Points, func(point results.Compared) bool { return point.Moved })
}

// MovedRows returns a heading and a row for each curve that moved, or nil. Text from a report goes through cell.
func MovedRows(r results.Report, cell func(string) string, link func(text, address string) string) [][]string {
	var rows [][]string
	for _, curve := range CurvesWorstFirst(r.Curves) {
		if !CurveMoved(curve) || curve.Baseline == nil || len(curve.Points) == 0 {
			continue
		}
		point := furthestPoint(curve)
		where := changeAt(point) + " " + cell(point.Layout)
		rates := Rate(point.Base) + " → " + Rate(point.Throughput)
		if point.Method == results.ByFrontier {
			where += ", by frontier"
		}
		if point.Method == "" {
			where, rates = "only the frontiers compare", ""
		}
		rows = append(rows, []string{
			cell(curve.Config + " " + curve.Label()), string(curve.Verdict) + ", " + Percent(curve.Change),
			where, rates, link(cell(curve.Baseline.Name), curve.Baseline.URL),
		})
	}
	if rows == nil {
		return nil
	}
	return append([][]string{{"Curve", "Median", "Furthest point", "Its tok/s/GPU", "Baseline"}}, rows...)
}

// furthestPoint returns the point that moved most in the direction of the verdict.
func furthestPoint(curve results.Curve) results.Compared {
	distance := func(point results.Compared) float64 {
		switch curve.Verdict {
		case results.Slower:
			return -point.WorstChange()
		case results.Faster:
			return point.Change
		}
		return max(point.Change, -point.WorstChange())
	}
	return slices.MaxFunc(curve.Points, func(a, b results.Compared) int { return cmp.Compare(distance(a), distance(b)) })
}

// SteadySentence names the baselines of the curves that did not move, or is "".
func SteadySentence(r results.Report) string {
	var names []string
	for _, curve := range r.Curves {
		if curve.Verdict == results.Same && !CurveMoved(curve) && curve.Baseline != nil {
			names = append(names, quote(curve.Baseline.Name))
		}
	}
	if names == nil {
		return ""
	}
	return plural(len(names), "curve") + " did not move against " + some(slices.Compact(slices.Sorted(slices.Values(names))), 2) + "."
}

// SpeedNote goes under a table of the curves that moved.
const SpeedNote = "Speed does not fail a sweep: one pair of runs cannot prove that the change is the cause."
