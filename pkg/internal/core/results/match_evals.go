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
	points = group.Filter(points, func(p plan.Point) bool { return p.Kind != plan.Workload && hasRows(p.Point) })
	oneOfEachRow := group.Unique(points, func(p plan.Point) *matrix.Row { return p.Row })
	rows := group.Map(oneOfEachRow, func(p plan.Point) plannedRow { return plannedRow{p.Row.Curve, identityOf(p.Point)} })
	var fitting []*EvalRow
	curves := map[identity][]matrix.Curve{}
	for _, eval := range set.Evals {
		id := eval.identity()
		if _, isKnown := curves[id]; !isKnown {
			curves[id] = curvesOf(id, rows)
		}
		if len(curves[id]) == 0 {
			m.addUnexpected(id, nil, "its "+quote(eval.Task)+" score matches no planned curve")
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
		seen, sliced := countJobs(fitting), countJobs(group.Filter(fitting, (*EvalRow).isSliced))
		*count = evalCount{missing: max(evalJobs-seen-set.EvalCopies, 0) + sliced, jobs: max(evalJobs, seen)}
	}
	for _, own := range group.By(points, func(p plan.Point) matrix.Curve { return p.Row.Curve }) {
		for _, point := range prefer(own, func(p plan.Point) bool { return p.Kind == plan.Eval }) {
			result := m.Results[point.ID]
			result.evals, result.evalCount = byCurve[point.Row.Curve], count
			m.Results[point.ID] = result
		}
	}
}

type plannedRow struct {
	curve matrix.Curve
	identity
}

// curvesOf returns the curves that an eval could be from: those with the GPU, model, framework, precision
// and lengths that it states. Among those it prefers the ones with its speculative method and layout.
func curvesOf(eval identity, rows []plannedRow) []matrix.Curve {
	agrees := func(stated, planned string) bool { return stated == "" || strings.EqualFold(stated, planned) }
	hasLengths := func(row plannedRow) bool { return eval.ISL == row.ISL && eval.OSL == row.OSL }
	rows = group.Filter(rows, func(row plannedRow) bool {
		return agrees(eval.ModelPrefix, row.ModelPrefix) && agrees(eval.Framework, row.Framework) && agrees(eval.Precision, row.Precision) &&
			agrees(gpuOf(eval.Runner), gpuOf(row.Runner)) && (eval.ISL == 0 || hasLengths(row))
	})
	rows = prefer(rows, hasLengths)
	rows = prefer(rows, func(row plannedRow) bool { return row.Spec == eval.Spec })
	rows = prefer(rows, func(row plannedRow) bool { return row.layout == eval.layout })
	return distinct(group.Map(rows, func(row plannedRow) matrix.Curve { return row.curve }))
}

// prefer returns the items that pass a test, or all items if none does.
func prefer[T any](items []T, test func(T) bool) []T {
	if preferred := group.Filter(items, test); len(preferred) > 0 {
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

// withoutReplaced drops the scores that a rerun has replaced. A rerun leaves the earlier attempt's score
// beside its own, so the run has more scores than eval jobs. Only a whole score from a later attempt replaces another.
// If several could be the replaced one, it is the lowest, because a low score is why a job is rerun.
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
			// Database format 4 stored no attempts. Its scores have attempt 0, and each may be an earlier one.
			newestAttempt := max(scores[len(scores)-1].Attempt, 1)
			for len(scores) > jobs-replaced && scores[0].Attempt < newestAttempt && scores[len(scores)-1].isWhole() {
				scores = scores[1:]
			}
			kept = append(kept, scores...)
		}
	}
	return kept
}
