package matrixrules

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// DuplicateConcurrency reports two different one-value rows of a curve that newly have the same concurrency.
func DuplicateConcurrency(p *rules.Pass) {
	for _, cfg := range p.EditedConfigs() {
		curveOf := func(point matrix.Point) matrix.Curve { return point.Row.Curve }
		old := map[matrix.Curve][]matrix.Point{}
		for _, point := range p.Base.Matrix.Config(cfg.Key).Points() {
			old[curveOf(point)] = append(old[curveOf(point)], point)
		}
		for _, now := range group.By(cfg.Points(), curveOf) {
			checkLabels(p, old[curveOf(now[0])], now)
		}
	}
}

// checkLabels takes the points of one curve at base and at head.
func checkLabels(p *rules.Pass, old, now []matrix.Point) {
	isOnlyValue := func(point matrix.Point) bool { return len(point.Row.Points) == 1 }
	oldByLabel := map[label][]matrix.Point{}
	for _, point := range old {
		oldByLabel[labelOf(point)] = append(oldByLabel[labelOf(point)], point)
	}
	values := concurrencies(now)
	lost := group.Introduced(values, concurrencies(old), group.Self)
	// If nearly all values are new, the curve was drawn anew, and no lost value stands out as the one that was meant.
	if kept := len(concurrencies(old)) - len(lost); len(lost) > 3*max(kept, 1) {
		lost = nil
	}
	for _, points := range group.By(group.Filter(now, isOnlyValue), labelOf) {
		if before := oldByLabel[labelOf(points[0])]; len(points) > max(group.CountIf(before, isOnlyValue), 1) {
			reportSharedLabel(p, points, before, values, slices.Clone(lost))
		}
	}
}

// label is the place of a point on the dashboard.
type label struct {
	matrix.Curve
	specDecoding, kvOffloading string
	conc                       int
}

func labelOf(point matrix.Point) label {
	settings := point.Row.Settings
	return label{point.Row.Curve, settings.Get("spec-decoding").String(), settings.Get("kv-offloading").String(), point.Conc}
}

// reportSharedLabel takes the points that share a label, those that had it at base, and the concurrencies that their curve has and has lost.
func reportSharedLabel(p *rules.Pass, points, before []matrix.Point, values, lost []int) {
	// Report the last row that did not have this label at base.
	hadLabel := group.Set(before, describeRow)
	point, other := points[0], points[1]
	for _, later := range points[1:] {
		if !hadLabel[describeRow(later)] {
			point, other = later, points[0]
		}
	}
	text := fmt.Sprintf("Under %s, %s, two different rows are both labelled concurrency %d: line %d (%s) and line %d (%s).",
		quote(point.Row.Config), quote(point.Row.Label()), point.Conc, other.Line, quote(describeRow(other)), point.Line, quote(describeRow(point)))
	distance := func(value int) float64 { return math.Abs(math.Log(float64(value) / float64(point.Conc))) }
	slices.SortFunc(lost, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	if len(lost) == 1 {
		text += fmt.Sprintf(" The curve lost %d.", lost[0])
	} else if len(lost) > 1 {
		text += fmt.Sprintf(" The curve lost %d, and also %s.", lost[0], wording.Numbers(slices.Sorted(slices.Values(lost[1:]))))
	}
	f := p.Report(point.Row.Path, point.Line, fmt.Sprint(labelOf(point)),
		"%s If a label was pasted, give its row the concurrency that it really runs. Or is the pair meant?", text).IsAbout(finding.Positions(points...))
	f.Points = points
	if len(lost) == 0 || len(values) == 1 || recipeListsConcurrency(p, point) && recipeListsConcurrency(p, other) {
		f.Severity = config.Notice
	}
}

func concurrencies(points []matrix.Point) []int {
	return group.Unique(group.Map(points, func(point matrix.Point) int { return point.Conc }), group.Self)
}

// describeRow names a point's row by its recipe or, without one, by its parallel layout.
func describeRow(point matrix.Point) string {
	if recipes := point.Row.Recipes(); len(recipes) > 0 {
		return recipes[0].Name()
	}
	return point.Row.Layout()
}

func recipeListsConcurrency(p *rules.Pass, point matrix.Point) bool {
	variants := group.FlatMap(p.Head.RecipesOf(point.Row), change.RecipeRef.Variants)
	return slices.Contains(group.FlatMap(variants, (*recipe.Variant).Concurrencies), point.Conc)
}
