package review

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var configSchema = Rule{
	ID: "config-schema", Level: config.Error,
	Doc: "A known field is missing or impossible: no `image`, `model`, `runner` or scenario; no or both forms of concurrency; a count that is not a positive integer (`num-worker` may be 0); " +
		"`conc-start` above `conc-end`; or a `tp` that `dcp-size` does not divide. New fields and scenarios are never refused.",
	run: func(p *ruleRun) {
		for _, cfg := range p.editedConfigs() {
			var old []matrix.Problem
			if before := p.base.matrix.Config(cfg.Key); before != nil {
				old = before.Problems
			}
			for _, problem := range group.Introduced(old, cfg.Problems, func(problem matrix.Problem) string { return problem.Message }) {
				p.report(cfg.Path, problem.Line, cfg.Key+problem.Message, "%s", problem.Message).isAbout(cfg.Key, quotesIn(problem.Message))
			}
		}
	},
}

var duplicatePoint = Rule{
	ID: "duplicate-point", Level: config.Error,
	Doc: "The same point is listed twice, in one row or in two with equal settings.",
	run: func(p *ruleRun) {
		for _, cfg := range p.editedConfigs() {
			fresh := group.Introduced(repeatedPoints(p.base.matrix.Config(cfg.Key)), repeatedPoints(cfg), repeatedPoint.subject)
			for _, repeats := range group.By(fresh, func(r repeatedPoint) [2]*matrix.Row { return [2]*matrix.Row{r.first.Row, r.again.Row} }) {
				p.reportRepeatedPoints(repeats)
			}
		}
	},
}

type repeatedPoint struct{ first, again matrix.Point }

// subject leaves the settings out, so that a new image does not make an old repeat new.
func (r repeatedPoint) subject() string {
	return fmt.Sprint(r.again.Row.Curve, r.again.Row.Layout(), r.again.Conc)
}

func repeatedPoints(cfg *matrix.Config) []repeatedPoint {
	if cfg == nil {
		return nil
	}
	var repeats []repeatedPoint
	seen := map[matrix.ID]matrix.Point{}
	for _, row := range cfg.Rows {
		for _, point := range row.Points {
			if first, has := seen[point.ID()]; has {
				repeats = append(repeats, repeatedPoint{first, point})
			} else {
				seen[point.ID()] = point
			}
		}
	}
	return repeats
}

// reportRepeatedPoints reports the repeats that one pair of rows makes.
func (p *ruleRun) reportRepeatedPoints(repeats []repeatedPoint) {
	first, again := repeats[0].first, repeats[0].again
	var values []int
	for _, repeat := range repeats {
		values = append(values, repeat.again.Conc)
	}
	where := fmt.Sprintf("is also listed on line %d, with the same settings", first.Line)
	if first.Row == again.Row {
		where = "is listed twice in this row"
	}
	finding := p.report(again.Row.Path, again.Line, repeats[0].subject(), "Concurrency %s of %s (%s) %s, so it would run twice. Remove one.",
		listNumbers(values), quote(again.Row.Config), quote(again.Row.Label()), where).isAbout(repeats[0].subject(), fmt.Sprint(values))
	for _, repeat := range repeats {
		finding.Points = append(finding.Points, repeat.again)
	}
	if first.Row == again.Row {
		finding.fix = droppingRepeats
	}
}

var duplicateConcurrency = Rule{
	ID: "duplicate-concurrency", Level: config.Warning,
	Doc: "On one curve, with equal `spec-decoding` and `kv-offloading`, two one-value rows with different settings now share their value, which can be a label that was pasted and not changed. " +
		"It is a warning when the curve lost a value and still has several. Otherwise, or when both recipes' `benchmark.concurrencies` list it, it is a notice. Overlapping ranges are normal, and never reported.",
	run: func(p *ruleRun) {
		for _, cfg := range p.editedConfigs() {
			old := p.base.matrix.Config(cfg.Key)
			before := map[label]int{}
			for _, points := range group.By(singleValues(old), labelOf) {
				before[labelOf(points[0])] = len(points)
			}
			for _, points := range group.By(singleValues(cfg), labelOf) {
				if len(points) > max(before[labelOf(points[0])], 1) {
					p.reportSharedLabel(points, old, cfg)
				}
			}
		}
	},
}

// askIfMeant ends the message, as such pairs often are.
const askIfMeant = " Or is the pair meant?"

// label is what a point is plotted under.
type label struct {
	matrix.Curve
	specDecoding, kvOffloading string
	conc                       int
}

func labelOf(point matrix.Point) label {
	settings := point.Row.Settings
	return label{point.Row.Curve, settings.Get("spec-decoding").String(), settings.Get("kv-offloading").String(), point.Conc}
}

// singleValues returns the distinct points of the rows that have just one.
func singleValues(cfg *matrix.Config) []matrix.Point {
	return slices.DeleteFunc(cfg.Points(), func(point matrix.Point) bool { return len(point.Row.Points) != 1 })
}

func (p *ruleRun) reportSharedLabel(points []matrix.Point, old, cfg *matrix.Config) {
	// Point at the last row that did not have this label before.
	at := len(points) - 1
	for at > 0 && slices.ContainsFunc(old.Points(), func(was matrix.Point) bool {
		return labelOf(was) == labelOf(points[at]) && describeRow(was.Row) == describeRow(points[at].Row)
	}) {
		at--
	}
	point, other := points[at], points[0]
	if at == 0 {
		other = points[1]
	}
	text := fmt.Sprintf("Under %s, %s, two different rows are both labelled concurrency %d: line %d (%s) and line %d (%s).",
		quote(cfg.Key), quote(point.Row.Label()), point.Conc, other.Line, quote(describeRow(other.Row)), point.Line, quote(describeRow(point.Row)))
	lost := lostValues(old, cfg, point)
	if len(lost) == 1 {
		text += fmt.Sprintf(" The curve lost %d.", lost[0])
	} else if len(lost) > 1 {
		text += fmt.Sprintf(" The curve lost %d, and also %s.", lost[0], listNumbers(slices.Sorted(slices.Values(lost[1:]))))
	}
	finding := p.report(point.Row.Path, point.Line, fmt.Sprint(labelOf(point)), "%s If a label was pasted, give its row the concurrency that it really runs."+askIfMeant, text).
		isAbout(positionsOf(points))
	finding.Points = points
	hasSeveral := slices.ContainsFunc(cfg.Points(), func(now matrix.Point) bool { return curveOf(now) == curveOf(point) && now.Conc != point.Conc })
	if len(lost) == 0 || !hasSeveral || p.recipeLists(point) && p.recipeLists(other) {
		finding.Severity = config.Notice
	}
}

// describeRow names a row by its recipe or, without one, its parallel layout.
func describeRow(row *matrix.Row) string {
	if recipes := row.Recipes(); len(recipes) > 0 {
		return recipes[0].Name()
	}
	return row.Layout()
}

// lostValues returns the concurrencies that the point's curve no longer has,
// the nearest to the point's own first.
func lostValues(old, cfg *matrix.Config, point matrix.Point) []int {
	kept := map[int]bool{}
	for _, now := range cfg.Points() {
		kept[now.Conc] = kept[now.Conc] || now.Row.Curve == point.Row.Curve
	}
	var lost []int
	for _, was := range old.Points() {
		if was.Row.Curve == point.Row.Curve && !kept[was.Conc] {
			kept[was.Conc] = true
			lost = append(lost, was.Conc)
		}
	}
	distance := func(value int) float64 { return math.Abs(math.Log(float64(value) / float64(point.Conc))) }
	slices.SortFunc(lost, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	return lost
}

func (c *change) recipeLists(point matrix.Point) bool {
	return slices.ContainsFunc(c.head.recipesOf(point.Row), func(use recipeUse) bool {
		return slices.ContainsFunc(c.variants(c.head, use), func(recipe *yamlx.Node) bool {
			return slices.Contains(recipeConcurrencies(recipe), point.Conc)
		})
	})
}
