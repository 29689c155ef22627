package review

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// EvalPoints chooses the highest concurrency of each curve that the new entries want
// evaluated, as faults of batching show under load. With all-evals it takes every point.
func (r *Report) EvalPoints(all bool) []matrix.Point {
	var chosen []matrix.Point
	for _, entry := range r.Changelog.Entries {
		points := r.evalCandidates(entry)
		if all || entry.Has("all-evals") {
			chosen = append(chosen, points...)
			continue
		}
		for _, curve := range group.By(points, func(p matrix.Point) matrix.Curve { return p.Row.Curve }) {
			chosen = append(chosen, slices.MaxFunc(curve, func(a, b matrix.Point) int { return cmp.Compare(a.Conc, b.Conc) }))
		}
	}
	return matrix.NewPlan(chosen, nil).Points
}

// evalCandidates returns the points that an entry lets be evaluated.
func (r *Report) evalCandidates(entry changelog.Entry) []matrix.Point {
	if !entry.RunsEvals() {
		return nil
	}
	leastEP, _ := entry.Source.Get("eval-min-prefill-ep").Int()
	return group.Filter(entry.Points(r.HeadMatrix), func(point matrix.Point) bool {
		prefillEP, _ := point.Row.Settings.Get("prefill", "ep").Int()
		isTooNarrow := point.Row.MultiNode() && max(prefillEP, 1) < leastEP
		return matrix.IsTextScenario(point.Row.Scenario) && !isTooNarrow
	})
}
