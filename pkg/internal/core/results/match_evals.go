package results

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// evalCount says how many of a run's eval jobs left no score of a whole task.
type evalCount struct{ missing, jobs int }

// matchEvals gives each eval to the eval points of the curves that it fits. A curve
// without eval points passes its evals to its other points, so that a low score still fails.
func (m *Matching) matchEvals(points []plan.Point, set Set, evalJobs int) {
	points = slices.DeleteFunc(slices.Clone(points), func(p plan.Point) bool { return p.Kind == plan.Workload || !hasRows(p.Point) })
	var rows []plannedRow
	for _, own := range group.By(points, func(p plan.Point) *matrix.Row { return p.Row }) {
		rows = append(rows, plannedRow{own[0].Row.Curve, identityOf(own[0].Point)})
	}
	var fitting []*EvalRow
	curves := map[identity][]matrix.Curve{}
	for _, eval := range set.Evals {
		id := eval.identity()
		if _, isKnown := curves[id]; !isKnown {
			curves[id] = curvesOf(id, rows)
		}
		if len(curves[id]) == 0 {
			m.addUnexpected(id, nil, "its "+quote(eval.Task)+" score fits no planned curve")
		} else {
			fitting = append(fitting, &eval)
		}
	}
	if set.Rerun {
		fitting = withoutReplaced(fitting, evalJobs)
	}
	byCurve := map[matrix.Curve][]*EvalRow{}
	for _, eval := range fitting {
		for _, curve := range curves[eval.identity()] {
			byCurve[curve] = append(byCurve[curve], eval)
		}
	}
	count := &evalCount{}
	if len(set.Problems) == 0 { // the scores may be in what could not be read
		seen := countJobs(fitting)
		sliced := countJobs(slices.DeleteFunc(slices.Clone(fitting), func(e *EvalRow) bool { return !e.isSliced() }))
		*count = evalCount{missing: max(evalJobs-seen-set.EvalCopies, 0) + sliced, jobs: max(evalJobs, seen)}
	}
	for _, own := range group.By(points, func(p plan.Point) matrix.Curve { return p.Row.Curve }) {
		if evalPoints := ofKind(own, plan.Eval); len(evalPoints) > 0 {
			own = evalPoints
		}
		for _, point := range own {
			m.update(point, func(result *Result) { result.evals, result.evalCount = byCurve[point.Row.Curve], count })
		}
	}
}

type plannedRow struct {
	curve matrix.Curve
	identity
}

// curvesOf returns the curves that an eval could be from: those with the GPU, model, framework, precision
// and lengths that it states. Among those it prefers the ones with its speculative method and layout.
func curvesOf(eval identity, rows []plannedRow) (curves []matrix.Curve) {
	agrees := func(stated, planned string) bool { return stated == "" || strings.EqualFold(stated, planned) }
	hasLengths := func(row plannedRow) bool { return eval.ISL == row.ISL && eval.OSL == row.OSL }
	var fitting []plannedRow
	for _, row := range rows {
		if agrees(eval.ModelPrefix, row.ModelPrefix) && agrees(eval.Framework, row.Framework) && agrees(eval.Precision, row.Precision) &&
			agrees(gpuOf(eval.Runner), gpuOf(row.Runner)) && (eval.ISL == 0 || hasLengths(row)) {
			fitting = append(fitting, row)
		}
	}
	hasSpec := func(row plannedRow) bool { return row.Spec == eval.Spec }
	hasLayout := func(row plannedRow) bool { return row.layout == eval.layout }
	for _, row := range prefer(prefer(prefer(fitting, hasLengths), hasSpec), hasLayout) {
		curves = append(curves, row.curve)
	}
	return distinct(curves)
}

// prefer returns the items that pass a test, or all items if none does.
func prefer[T any](items []T, test func(T) bool) []T {
	if preferred := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) }); len(preferred) > 0 {
		return preferred
	}
	return items
}

func (e *EvalRow) identity() identity { return identity{e.Series, e.Layout, e.Conc} }

func byTask(evals []*EvalRow) [][]*EvalRow {
	return group.By(evals, func(e *EvalRow) string { return e.Task })
}

// countJobs returns how many jobs left these evals. One job leaves one score for each of its tasks.
func countJobs(evals []*EvalRow) (jobs int) {
	for _, alike := range group.By(evals, (*EvalRow).identity) {
		jobs += len(slices.MaxFunc(byTask(alike), func(a, b []*EvalRow) int { return len(a) - len(b) }))
	}
	return jobs
}

// withoutReplaced drops the scores that a rerun has replaced. A rerun leaves the earlier attempt's
// score beside its own, so the run has more scores than eval jobs. Of two scores with the same task and
// settings, the earlier one is dropped. Where the order is unknown, the lower one is taken as earlier.
func withoutReplaced(evals []*EvalRow, evalJobs int) (kept []*EvalRow) {
	surplus := countJobs(evals) - evalJobs
	slices.SortStableFunc(evals, func(a, b *EvalRow) int {
		return cmp.Or(cmp.Compare(a.Attempt, b.Attempt), cmp.Compare(a.lowest(), b.lowest()))
	})
	for _, alike := range group.By(evals, (*EvalRow).identity) {
		jobs := countJobs(alike)
		replaced := max(min(jobs-1, surplus), 0)
		surplus -= replaced
		for _, scores := range byTask(alike) {
			kept = append(kept, scores[max(len(scores)-(jobs-replaced), 0):]...)
		}
	}
	return kept
}
