package changelogrules

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const orDropAppendOnly = "or drop `append-only` to sweep the whole config."

// AppendOnly reports a change with an `append-only` entry that does more than add points to existing curves.
func AppendOnly(p *rules.Pass) {
	entries := group.Filter(p.Log.New, changelog.Entry.AppendOnly)
	if len(entries) == 0 {
		return
	}
	file, line := p.FileOf(entries[0]), entries[0].Source.Get("append-only").Line
	if at := slices.IndexFunc(p.Log.New, func(entry changelog.Entry) bool { return !entry.AppendOnly() }); at >= 0 {
		p.Report(file, line, "mixed", "This `append-only` entry stands beside the ordinary %s on line %d. Give each kind its own pull request.",
			p.Log.New[at].Name(), p.Log.New[at].Line)
	}
	for _, entry := range entries {
		for _, option := range entry.EvalOptions() {
			if option != "no-evals" {
				p.Report(p.FileOf(entry), entry.Source.Get(option).Line, option+entry.FirstKey(),
					"An `append-only` entry cannot have `%s`. Remove one of the two.", option)
			}
		}
	}
	if len(p.Unread) > 0 || len(entries) < len(p.Log.New) {
		return
	}
	checkBaseKept(p, file, line)
	if len(p.Diff.Added) == 0 && p.Diff.Subset() {
		p.Report(file, line, "nothing", "The `append-only` %s has nothing to run: the change adds no point. Add the points to the master, "+orDropAppendOnly,
			entries[0].Name())
	}
	for _, points := range group.By(p.Diff.Added, matrix.Point.ConfigKey) {
		if cfg := p.Head.Matrix.Config(points[0].Row.Config); p.Base.Matrix.Config(cfg.Key) == nil {
			p.Report(cfg.Path, cfg.Line, "new "+cfg.Key,
				"The config %s is new, and an `append-only` change may only add to existing curves. Use an ordinary entry for it.", quote(cfg.Key))
			continue
		}
		for _, added := range group.By(points, func(point matrix.Point) plottedCurve { return plottedCurveOf(point.Row) }) {
			checkAddedPoints(p, added)
		}
	}
}

// checkBaseKept reports removed points at the entry's file and line, and changed points where they are edited.
func checkBaseKept(p *rules.Pass, file string, line int) {
	for _, points := range group.By(p.Diff.Removed, matrix.Point.ConfigKey) {
		row := points[0].Row
		p.Report(file, line, "removed "+row.Config,
			"The change is `append-only`, but %s loses %s, such as concurrency %d on %s. Keep every base point, "+orDropAppendOnly,
			quote(row.Config), plural(len(points), "point"), points[0].Conc, quote(row.Label())).IsAbout("removed", finding.Positions(points...))
	}
	edits := editsByConfig(p.Diff)
	for _, changes := range group.By(p.Diff.Changed, func(c matrix.Change) string { return c.Head.Row.Config }) {
		row, d := changes[0].Head.Row, changes[0].Differences[0]
		p.Report(row.Path, p.EditedLine(changes[0].Head), "changed "+row.Config,
			"The change is `append-only`, but %s goes from %s to %s on %s of %s. Keep every base point as it is, "+orDropAppendOnly,
			quote(d.Setting), quote(d.Base.String()), quote(d.Head.String()), plural(len(changes), "point"), quote(row.Config)).
			IsAbout("changed", edits(row.Config))
	}
}

// plottedCurve is a curve as the dashboard draws it. At fixed lengths, each `spec-decoding` method is a separate curve.
type plottedCurve struct {
	matrix.Curve
	specDecoding string
}

func plottedCurveOf(row *matrix.Row) plottedCurve {
	if row.Scenario != matrix.FixedSeqLen {
		return plottedCurve{Curve: row.Curve}
	}
	return plottedCurve{row.Curve, row.Setting("spec-decoding")}
}

// checkAddedPoints takes the added points of one plotted curve.
func checkAddedPoints(p *rules.Pass, added []matrix.Point) {
	curve, plotted := added[0].Row.Curve, plottedCurveOf(added[0].Row)
	report := func(point matrix.Point, format string, args ...any) {
		p.Report(point.Row.Path, point.Line, "added "+curve.Config+curve.Label(), format, args...).
			IsAbout("added", finding.Positions(added...), point.Row.Setting("image"))
	}
	ofCurve := group.Filter(p.Base.Matrix.Rows(curve.Config), func(row *matrix.Row) bool { return row.Curve == curve })
	ofPlotted := group.Filter(ofCurve, func(row *matrix.Row) bool { return plottedCurveOf(row) == plotted })
	images := group.Map(ofPlotted, func(row *matrix.Row) string { return row.Setting("image") })
	otherImage := slices.IndexFunc(added, func(point matrix.Point) bool { return !slices.Contains(images, point.Row.Setting("image")) })
	const onlyExisting = " at base, and an `append-only` change may only add to existing ones. Take it out, " + orDropAppendOnly
	switch {
	case !slices.ContainsFunc(p.Log.New, func(entry changelog.Entry) bool { return entry.Selects(curve) }):
		report(added[0], "%s gains %s on %s, which no `append-only` entry selects. Select that config and scenario, or take the points out.",
			quote(curve.Config), plural(len(added), "point"), quote(curve.Label()))
	case len(ofCurve) == 0:
		report(added[0], "%s has no curve %s"+onlyExisting, quote(curve.Config), quote(curve.Label()))
	case len(ofPlotted) == 0:
		report(added[0], "%s has no curve %s with this `spec-decoding`"+onlyExisting, quote(curve.Config), quote(curve.Label()))
	case otherImage >= 0:
		report(added[otherImage], "The added point uses the image %s, but its curve uses %s. Use the same image, "+orDropAppendOnly,
			quote(added[otherImage].Row.Setting("image")), quote(images[0]))
	}
}
