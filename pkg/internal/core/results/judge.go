package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/floors"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

const reportVersion = 1

// Judge compares results with the floors and the baselines.
type Judge struct {
	Head   *matrix.Matrix
	Floors Floors
	// Baselines are needed only by Report. Those of a workload have its name as their config.
	Baselines map[matrix.Curve]Baseline
	Settings  config.Results
	// BenchOnly is set if the run skipped the workloads' evals.
	BenchOnly bool
	// RunID is the run's id, or 0. A baseline that links to that run is not used.
	RunID int64
}

// PointVerdict says whether one point's results are good. They are good if Judged is the only field that is set.
type PointVerdict struct {
	// Judged is false if artifacts say nothing about the point, so that job status must decide:
	// its scenario has no known rows, or it is an eval point that the workflow chose not to evaluate.
	Judged bool
	// UnderFloor is set if a real score or throughput is under its floor.
	UnderFloor bool
	// Unreadable is set if something could not be read, or an eval broke down. It cannot be waived.
	Unreadable bool
	// Gaps are the ids of what is missing. Each can be waived with `results-missing`.
	Gaps []string
	// Reason is a few words on what is wrong.
	Reason string
}

// Point judges one point. It reads the report of that point alone, so that the two always agree.
func (j Judge) Point(p plan.Point, r Result) PointVerdict {
	b := j.newBuilder()
	verdict := PointVerdict{Judged: b.add(p, r)}
	for _, gap := range b.Gaps() {
		verdict.Gaps, verdict.Reason = append(verdict.Gaps, gap.ID), cmp.Or(verdict.Reason, gap.Reason)
	}
	if len(b.Problems) > 0 {
		verdict.Unreadable, verdict.Reason = true, "its results cannot be read, or are refused"
	}
	if b.WorkloadsUnderFloor() > 0 {
		verdict.UnderFloor, verdict.Reason = true, wording.Plural(b.WorkloadsUnderFloor(), "result")+" under the floor"
	}
	for _, eval := range b.UnderFloor() {
		verdict.Unreadable = verdict.Unreadable || eval.BrokeDown
		if !eval.BrokeDown {
			verdict.UnderFloor = true
			verdict.Reason = fmt.Sprintf("%s scored %.4g, under its floor of %v", quote(eval.Task), lowest(eval.Strict, eval.Flexible), eval.Floor)
		} else if !verdict.UnderFloor {
			verdict.Reason = "its " + quote(eval.Task) + " eval broke down"
		}
	}
	return verdict
}

// Report judges all points, and compares their curves with the baselines. It passes exactly when no point's verdict is bad.
func (j Judge) Report(points []plan.Point, m Matching) Report {
	b := j.newBuilder()
	b.Unexpected, b.Notes = append(b.Unexpected, m.Unexpected...), append(b.Notes, m.Notes...)
	unknown := 0
	for _, point := range points {
		if !b.add(point, m.Results[point.ID]) && point.Kind == plan.Throughput {
			unknown++
		}
	}
	if unknown > 0 {
		b.note("sweepgate reads only fixed-length and agentic results, so it did not judge %s.", wording.Plural(unknown, "point"))
	}
	if j.BenchOnly && len(b.Workloads) > 0 && !slices.ContainsFunc(b.Workloads, func(w Workload) bool { return len(w.Scores) > 0 }) {
		b.note("The run skipped the evals, so accuracy was not measured.")
	}
	b.compareCurves(ofKind(points, plan.Throughput), m.Published)
	slices.SortStableFunc(b.Evals, func(x, y Eval) int {
		return cmp.Or(cmp.Compare(x.Task, y.Task), cmp.Compare(x.ModelPrefix, y.ModelPrefix), cmp.Compare(x.Where, y.Where), cmp.Compare(x.Conc, y.Conc))
	})
	b.Problems, b.Notes = capped(distinct(b.Problems), "problem"), capped(distinct(b.Notes), "note")
	return b.Report
}

// builder makes a report, a point at a time.
type builder struct {
	Report
	judge Judge
	// measured holds the rows to compare with baselines.
	measured  []curveRow
	seenEvals map[evalKey]bool
}

type curveRow struct {
	curve matrix.Curve
	Row
}

func (j Judge) newBuilder() *builder {
	report := Report{
		Version: reportVersion, Missing: []Point{}, Ambiguous: []Point{}, Unexpected: []Point{},
		Curves: []Curve{}, Evals: []Eval{}, Problems: []string{}, Notes: []string{},
	}
	return &builder{Report: report, judge: j, seenEvals: map[evalKey]bool{}}
}

func (b *builder) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

// count adds a planned point, which is missing if it has a Reason.
func (b *builder) count(point Point) {
	b.Planned++
	if point.Reason == "" {
		b.Measured++
	} else {
		b.Missing = append(b.Missing, point)
	}
}

// add adds a point's results, and reports whether they say anything about the point.
func (b *builder) add(p plan.Point, r Result) (judged bool) {
	if p.Kind == plan.Workload {
		b.addWorkload(*p.Workload, r)
		return true
	}
	b.Problems = append(b.Problems, r.problems...)
	for _, eval := range r.evals {
		b.addEval(*eval, p.Row.Settings.Get("model-prefix").Str())
	}
	switch {
	case !hasRows(p.Point):
		return len(r.problems) > 0
	case p.Kind == plan.Throughput:
		b.addRow(p.Point, r)
	case r.evalCount == nil:
		b.addPlannedEval(p.Point, r)
	case r.evalCount.missing > 0:
		b.MissingEvals, b.EvalJobs = r.evalCount.missing, r.evalCount.jobs
	default:
		return len(r.evals)+len(r.problems) > 0
	}
	return true
}

func pointOf(point matrix.Point, reason string) Point {
	return Point{Curve: point.Row.Curve, Conc: point.Conc, Layout: settingsOf(point).layout(), ID: point.ID().String(), Reason: reason}
}

func (b *builder) addRow(point matrix.Point, r Result) {
	if r.row == nil {
		b.count(pointOf(point, cmp.Or(r.absence, "no row")))
		return
	}
	b.count(Point{})
	if r.twin != "" {
		b.Ambiguous = append(b.Ambiguous, pointOf(point, "its row looks like that of another point of "+quote(r.twin)))
	}
	if !r.twinOnOtherCurve {
		b.measured = append(b.measured, curveRow{point.Row.Curve, *r.row})
	}
}

// addPlannedEval counts an eval that had a job of its own as a point.
func (b *builder) addPlannedEval(point matrix.Point, r Result) {
	counted := pointOf(point, "")
	counted.ID = "eval-" + counted.ID
	if len(r.evals) == 0 {
		counted.Reason = cmp.Or(r.absence, "no score")
	} else if at := slices.IndexFunc(r.evals, (*EvalRow).isSliced); at >= 0 {
		counted.Reason = "its " + quote(r.evals[at].Task) + " eval ran on only some of the task's samples"
	}
	b.count(counted)
}

// evalKey is equal for two evals that a report would show alike.
type evalKey struct {
	Eval
	strict, flexible float64
}

// addEval uses the floor of the planned point's model, however the row spells that.
func (b *builder) addEval(row EvalRow, model string) {
	limits := b.judge.Floors
	eval := Eval{
		Task: row.Task, ModelPrefix: model, Conc: row.Conc, Samples: row.Samples, Sliced: row.isSliced(), BrokeDown: row.lowest() < 0,
		Where: strings.Join(strings.Fields(fmt.Sprintln(row.Runner, row.Framework, row.Precision, row.Layout)), " "),
		Floor: limits.table.Of(floors.Key{Model: model, Task: row.Task}).Score,
	}
	key := evalKey{eval, lowest(row.Strict), lowest(row.Flexible)}
	if b.seenEvals[key] {
		return
	}
	eval.Strict, eval.Flexible, eval.Passed = row.Strict, row.Flexible, row.lowest() >= eval.Floor
	b.seenEvals[key], b.Evals = true, append(b.Evals, eval)
	if problem := cmp.Or(row.Problem, limits.problem); problem != "" {
		b.Problems = append(b.Problems, problem)
	} else if limits.table == nil {
		b.note("No file of eval floors was found, so each floor is %v. `results.floors` can name one.", floors.Fallback)
	}
}
