package render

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

// These limits keep a section near 12 KB. It has at most ten long lists and a table, or for workloads five lists and two tables.
const (
	maxListBytes  = 900
	maxTableBytes = 2500
	maxListItems  = 8
	maxMovedRows  = 8
)

// ResultList is one kind of thing in a report that needs a look. Its items are sentences.
type ResultList struct {
	Title string
	Items []string
	// Fails is set when the items keep the results from passing.
	Fails bool
}

// ResultLists returns everything that needs a look except the speeds, the most serious first. waived may be nil.
func ResultLists(r results.Report, waived func(results.Point) bool) []ResultList {
	var missing, excused []results.Point
	for _, point := range r.Missing {
		if waived != nil && waived(point) {
			excused = append(excused, point)
		} else {
			missing = append(missing, point)
		}
	}
	var missingEvals, excusedEvals []string
	if r.MissingEvals > 0 {
		missingEvals = []string{missingEvalsClause(r) + ". Each job that passed must upload a score for a planned config, on all samples of its task."}
		if waived != nil && waived(r.EvalGap()) {
			missingEvals, excusedEvals = nil, missingEvals
		}
	}
	var under, sliced, tooGood, unmatched []string
	for _, eval := range EvalsWorstFirst(r.Evals) {
		name := fmt.Sprintf("%s of %s on %s at c%d", taskName(eval.Task), quote(eval.ModelPrefix), quote(eval.Where), eval.Conc)
		if !eval.Passed {
			strict, flexible := Score(eval.Strict, eval.Floor), Score(eval.Flexible, eval.Floor)
			under = append(under, fmt.Sprintf("%s: strict %s, flexible %s, floor %s", name, strict, flexible, Floor(eval.Floor)))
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
	all := []ResultList{
		{"Problems", r.Problems, true},
		{"Missing points", namePoints(missing), true},
		{"Missing evals", missingEvals, true},
		{"Evals under their floor", under, true},
		{"Results under their floor", underFloorSentences(r), true},
		{"Missing points, waived", namePoints(excused), false},
		{"Missing evals, waived", excusedEvals, false},
		{"Ambiguous points", namePoints(r.Ambiguous), false},
		{"Unexpected rows", namePoints(r.Unexpected), false},
		{"Sliced evals", sliced, false},
		{"Gains that look too good", tooGood, false},
		{"No baseline, so not compared", unmatched, false},
		{"Notes", r.Notes, false},
	}
	return slices.DeleteFunc(all, func(list ResultList) bool { return len(list.Items) == 0 })
}

func curveName(curve matrix.Curve) string {
	return quote(strings.TrimSpace(curve.Config + " " + curve.Label()))
}

// namePoints writes one line for each set of points that differ only in concurrency.
func namePoints(points []results.Point) []string {
	var lines []string
	for _, alike := range group.By(points, func(p results.Point) results.Point { p.Conc, p.ID = 0, ""; return p }) {
		first := alike[0]
		concs := make([]matrix.Point, len(alike))
		for i, point := range alike {
			concs[i].Conc = point.Conc
		}
		line := curveName(first.Curve)
		if first.Layout != "" {
			line += " " + quote(first.Layout)
		}
		if ofWorkload := first.ID != "" && first.Conc == 0; !ofWorkload {
			line += " " + concurrencies(concs)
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

// movedRows returns a heading and a row for each curve that moved, or nil. Text from a report goes through cell.
func movedRows(r results.Report, cell func(string) string, link func(text, address string) string) [][]string {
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

// steadySentence names the baselines of the curves that did not move, or is "".
func steadySentence(r results.Report) string {
	var names []string
	for _, curve := range r.Curves {
		if curve.Verdict == results.Same && !CurveMoved(curve) && curve.Baseline != nil {
			names = append(names, quote(curve.Baseline.Name))
		}
	}
	if names == nil {
		return ""
	}
	count := len(names)
	slices.Sort(names)
	return plural(count, "curve") + " did not move against " + some(slices.Compact(names), 2) + "."
}

const speedAdvises = "Speed only advises: one pair of runs cannot prove that the change is the cause."

// ResultsSection writes a report for the summary and the check: the verdict,
// the workloads' numbers, and whatever needs a look. waived may be nil.
func ResultsSection(r results.Report, waived func(results.Point) bool) string {
	var failing, others []string
	for _, list := range ResultLists(r, waived) {
		if list.Fails {
			failing = append(failing, markdownList(list))
		} else {
			others = append(others, markdownList(list))
		}
	}
	blocks := append([]string{"**Results:** " + ResultsLine(r) + "."}, failing...)
	if rows := movedRows(r, tableCell, cellLink); rows != nil {
		moved := markdownTable(rows, maxMovedRows, func(rest int) string { return "And " + plural(rest, "more curve") + " moved." })
		blocks = append(blocks, moved, "<sub>"+speedAdvises+"</sub>")
	}
	for _, t := range WorkloadTables(r) {
		blocks = append(blocks, markdownTable(t.cells(tableCell), maxWorkloadRows, func(rest int) string { return "And " + plural(rest, "more row") + "." }))
	}
	if steady := steadySentence(r); steady != "" {
		blocks = append(blocks, steady)
	}
	return strings.Join(append(blocks, others...), "\n\n")
}

func markdownList(list ResultList) string {
	text := "**" + list.Title + ":**"
	for i, item := range list.Items {
		item = cutSentence(printable(item), maxListBytes)
		if i == maxListItems || i > 0 && len(text)+len(item) > maxListBytes {
			return text + "\n- and " + number(len(list.Items)-i) + " more"
		}
		text += "\n- " + item
	}
	return text
}

// cutSentence keeps quoted text inside its backticks.
func cutSentence(text string, most int) string {
	text = Cut(text, most)
	return text + strings.Repeat("`", strings.Count(text, "`")%2)
}

// markdownTable ends a long table with a sentence on the rest.
func markdownTable(rows [][]string, most int, more func(rest int) string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	text := line(rows[0]) + "\n" + strings.Repeat("|---", len(rows[0])) + "|"
	for i, row := range rows[1:] {
		if i == most || i > 0 && len(text)+len(line(row)) > maxTableBytes {
			return text + "\n\n" + more(len(rows)-1-i)
		}
		text += "\n" + line(row)
	}
	return text
}

// cellLink links only to a web address of a sane length, because a baseline's address may come from another service.
func cellLink(text, address string) string {
	const most = 300
	if !IsWebAddress(address) || len(address) > most || strings.ContainsAny(printable(address), " |`\\") {
		return text
	}
	return Link(text, address)
}

// ResultsText writes a report in full for a terminal. The verdict comes last, next to the prompt.
func ResultsText(r results.Report, coloured bool) string {
	colour := painter(coloured)
	var blocks []string
	if rows := movedRows(r, printable, func(text, _ string) string { return text }); rows != nil {
		blocks = append(blocks, table(rows)+colour.paint("2", speedAdvises))
	}
	if steady := steadySentence(r); steady != "" {
		blocks = append(blocks, steady)
	}
	for _, t := range WorkloadTables(r) {
		blocks = append(blocks, strings.TrimSuffix(table(t.cells(printable)), "\n"))
	}
	for _, list := range ResultLists(r, nil) {
		lines := []string{colour.paint("1", list.Title+":")}
		for _, item := range list.Items {
			lines = append(lines, printable(item))
		}
		blocks = append(blocks, strings.Join(lines, "\n  "))
	}
	verdict := colour.paint("1;32", "Passed:") + " " + ResultsLine(r)
	if !r.Passed() {
		r.Curves = nil // speed fails no run
		verdict = colour.paint("1;31", "Failed:") + " " + ResultsLine(r)
	}
	return strings.Join(append(blocks, verdict+".\n"), "\n\n")
}
