package review

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

var appendOnly = Rule{
	ID: "append-only", Level: config.Error,
	Doc: "An `append-only` entry promises that the change only adds points to existing curves, with their image, in the configs and scenarios that it selects. " +
		"The rule fires when that is not so, when nothing is added, or when the entry has eval options other than `no-evals` or stands beside ordinary entries.",
	run: func(p *ruleRun) {
		entries := p.appendOnlyEntries()
		if len(entries) == 0 {
			return
		}
		p.checkAppendOnlyEntries(entries)
		if len(p.unread) > 0 || len(entries) < len(p.log.New) {
			return
		}
		p.checkBaseKept(entries[0])
		p.checkAdditions(entries)
	},
}

const dropAppendOnly = "or drop `append-only` to sweep the whole config"

func (c *change) appendOnlyEntries() []changelog.Entry {
	return slices.DeleteFunc(slices.Clone(c.log.New), func(entry changelog.Entry) bool { return !entry.Has("append-only") })
}

func appendOnlyLine(entry changelog.Entry) int { return entry.Source.Get("append-only").Line }

func (p *ruleRun) checkAppendOnlyEntries(entries []changelog.Entry) {
	if at := slices.IndexFunc(p.log.New, func(entry changelog.Entry) bool { return !entry.Has("append-only") }); at >= 0 {
		p.report(p.fileOf(entries[0]), appendOnlyLine(entries[0]), "mixed", "This `append-only` entry stands beside the ordinary %s on line %d. Give each kind its own pull request.", p.log.New[at].Name(), p.log.New[at].Line)
	}
	for _, entry := range entries {
		for _, option := range entry.EvalOptions() {
			if option != "no-evals" {
				p.report(p.fileOf(entry), entry.Source.Get(option).Line, option+entrySubject(entry), "An `append-only` entry cannot have `%s`. Remove one of the two.", option)
			}
		}
	}
}

func (p *ruleRun) checkBaseKept(entry changelog.Entry) {
	for _, points := range group.By(p.diff.Removed, configOf) {
		row := points[0].Row
		p.report(p.fileOf(entry), appendOnlyLine(entry), "removed "+row.Config,
			"The change is `append-only`, but %s loses %s, such as concurrency %d on %s. Keep every base point, %s.",
			quote(row.Config), plural(len(points), "point"), points[0].Conc, quote(row.Label()), dropAppendOnly).isAbout("removed", positionsOf(points))
	}
	for _, changes := range group.By(p.diff.Changed, func(c matrix.Change) string { return configOf(c.Head) }) {
		point, difference := changes[0].Head, changes[0].Differences[0]
		p.report(point.Row.Path, p.firstEditedLine(point), "changed "+point.Row.Config,
			"The change is `append-only`, but %s goes from %s to %s on %s of %s. Keep every base point as it is, %s.",
			quote(difference.Setting), quote(difference.Base.String()), quote(difference.Head.String()), plural(len(changes), "point"), quote(point.Row.Config), dropAppendOnly).
			isAbout("changed", p.editsIn(point.Row.Config))
	}
}

func (p *ruleRun) checkAdditions(entries []changelog.Entry) {
	if len(p.diff.Added) == 0 && p.diff.Subset() {
		p.report(p.fileOf(entries[0]), appendOnlyLine(entries[0]), "nothing", "The `append-only` %s has nothing to run: the change adds no point. Add the points to the master, %s.", entries[0].Name(), dropAppendOnly)
	}
	for _, points := range group.By(p.diff.Added, configOf) {
		cfg := p.head.matrix.Config(points[0].Row.Config)
		old := p.base.matrix.Config(cfg.Key)
		if old == nil {
			p.report(cfg.Path, cfg.Line, "new "+cfg.Key, "The config %s is new, and an `append-only` change may only add to existing curves. Use an ordinary entry for it.", quote(cfg.Key))
			continue
		}
		for _, added := range group.By(points, func(point matrix.Point) plottedCurve { return plottedCurveOf(point.Row) }) {
			p.checkAddedCurve(entries, cfg, old, added)
		}
	}
}

// plottedCurve is a curve as it is drawn: at fixed lengths, each speculative method has its own.
type plottedCurve struct {
	matrix.Curve
	specDecoding string
}

func plottedCurveOf(row *matrix.Row) plottedCurve {
	if row.Scenario != matrix.FixedSeqLen {
		return plottedCurve{Curve: row.Curve}
	}
	return plottedCurve{row.Curve, row.Settings.Get("spec-decoding").Str()}
}

func (p *ruleRun) checkAddedCurve(entries []changelog.Entry, cfg, old *matrix.Config, added []matrix.Point) {
	curve := added[0].Row.Curve
	report := func(point matrix.Point, format string, args ...any) {
		p.report(point.Row.Path, point.Line, "added "+curve.Config+curve.Label(), format, args...).isAbout("added", positionsOf(added), point.Row.Settings.Get("image").Str())
	}
	isSelected := slices.ContainsFunc(entries, func(entry changelog.Entry) bool {
		return SelectsScenario(entry, curve.Scenario) && slices.Contains(selected(p.head.matrix, entry), cfg)
	})
	var images []string
	for _, row := range old.Rows {
		if plottedCurveOf(row) == plottedCurveOf(added[0].Row) {
			images = append(images, row.Settings.Get("image").Str())
		}
	}
	otherImage := slices.IndexFunc(added, func(point matrix.Point) bool { return !slices.Contains(images, point.Row.Settings.Get("image").Str()) })
	switch {
	case !isSelected:
		report(added[0], "%s gains %s on %s, which no `append-only` entry selects. Select that config and scenario, or take the points out.", quote(curve.Config), plural(len(added), "point"), quote(curve.Label()))
	case len(images) == 0 && slices.ContainsFunc(old.Rows, func(row *matrix.Row) bool { return row.Curve == curve }):
		report(added[0], "%s has no curve %s with this `spec-decoding` at base, and an `append-only` change may only add to existing ones. Take it out, %s.", quote(curve.Config), quote(curve.Label()), dropAppendOnly)
	case len(images) == 0:
		report(added[0], "%s has no curve %s at base, and an `append-only` change may only add to existing ones. Take it out, %s.", quote(curve.Config), quote(curve.Label()), dropAppendOnly)
	case otherImage >= 0:
		report(added[otherImage], "The added point uses the image %s, but its curve uses %s. Use the same image, %s.", quote(added[otherImage].Row.Settings.Get("image").Str()), quote(images[0]), dropAppendOnly)
	}
}
