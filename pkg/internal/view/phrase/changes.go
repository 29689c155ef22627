package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const maxLinesPerConfig = 8

// ConfigChange tells in a few lines what happens to one config.
type ConfigChange struct {
	Key      string
	Headline string
	Lines    []string
	// Causes are those of Lines that do not list concurrencies.
	Causes []string
	// Loses is set for a config that only loses points.
	Loses bool
	rank  configRank
}

// configRank orders the configs by how much they need a look.
type configRank int

const (
	rankNew configRank = iota
	rankNewPoints
	rankLosing
	rankTouched
)

// HasNewPoints reports whether the config gains or changes points.
func (c ConfigChange) HasNewPoints() bool { return c.rank <= rankNewPoints }

// configDiff is one config's share of the diff.
type configDiff struct {
	matrix.Diff
	base, head *matrix.Config
}

// ConfigChanges puts the configs that bring new points first.
func ConfigChanges(report *review.Report) []ConfigChange {
	diffs := map[string]*configDiff{}
	var keys []string
	of := func(point matrix.Point) *configDiff {
		key := point.Row.Config
		if diffs[key] == nil {
			diffs[key] = &configDiff{base: report.BaseMatrix.Config(key), head: report.HeadMatrix.Config(key)}
			keys = append(keys, key)
		}
		return diffs[key]
	}
	for _, point := range report.Diff.Added {
		of(point).Added = append(of(point).Added, point)
	}
	for _, change := range report.Diff.Changed {
		of(change.Head).Changed = append(of(change.Head).Changed, change)
	}
	for _, point := range report.Diff.Removed {
		of(point).Removed = append(of(point).Removed, point)
	}
	for _, point := range report.Diff.Touched {
		of(point).Touched = append(of(point).Touched, point)
	}
	changes := group.Map(keys, func(key string) ConfigChange { return diffs[key].describe(key, report.ChangedFiles[key]) })
	slices.SortStableFunc(changes, func(a, b ConfigChange) int { return cmp.Compare(a.rank, b.rank) })
	return changes
}

func (d *configDiff) describe(key string, files []string) ConfigChange {
	change := ConfigChange{Key: key}
	fresh := d.New()
	switch {
	case d.base == nil:
		row := d.Added[0].Row
		change.Headline = fmt.Sprintf("new, %s on %s with %s", plural(len(d.Added), "point"), quote(row.Runner()), quote(row.Settings.Get("image").Str()))
	case d.head == nil:
		return ConfigChange{Key: key, Headline: "removed, " + plural(len(d.Removed), "point"), Loses: true, rank: rankLosing}
	case len(fresh) == len(d.head.Points()) && len(fresh) > 1:
		are := "are new or changed"
		if len(d.Changed) == 0 {
			are = "are new"
		} else if len(d.Added) == 0 {
			are = "change"
		}
		change.Headline, change.rank = fmt.Sprintf("all %s %s", plural(len(fresh), "point"), are), rankNewPoints
	case len(fresh) > 0:
		change.rank = rankNewPoints
	case len(d.Removed) > 0:
		change.Headline, change.Loses, change.rank = "loses "+plural(len(d.Removed), "point"), true, rankLosing
	default:
		change.rank = rankTouched
	}
	change.Causes = d.settingLines()
	if len(d.Touched) > 0 {
		change.Causes = append(change.Causes, fmt.Sprintf("same settings, changed files on %s: %s", plural(len(d.Touched), "point"), some(quoteEach(files), 3)))
	}
	change.Lines = firstChanges(slices.Concat(change.Causes, d.curveLines()))
	return change
}

// firstChanges counts the rest of a long list of changes.
func firstChanges(lines []string) []string {
	if extra := len(lines) - maxLinesPerConfig; extra > 1 {
		return append(lines[:maxLinesPerConfig], fmt.Sprintf("and %d more changes", extra))
	}
	return lines
}

// settingLines gives first the settings that change for the whole config, and so
// for its added points too, then those of single points.
func (d *configDiff) settingLines() []string {
	wide := d.wideDifferences()
	lines := group.Map(wide, func(one matrix.Difference) string {
		return DescribeDifference(one) + " on " + plural(len(d.New()), "point")
	})
	var narrow []matrix.Difference
	for _, change := range d.Changed {
		for _, difference := range change.Differences {
			top, _, _ := strings.Cut(difference.Setting, ".")
			if !slices.ContainsFunc(wide, func(w matrix.Difference) bool { return w.Setting == top }) {
				narrow = append(narrow, difference)
			}
		}
	}
	for _, ofSetting := range group.By(narrow, func(d matrix.Difference) string { return d.Setting }) {
		ways := group.By(ofSetting, func(d matrix.Difference) string { return d.Base.Canonical() + d.Head.Canonical() })
		if len(ways) > 2 {
			lines = append(lines, fmt.Sprintf("%s changes on %s", quote(ofSetting[0].Setting), plural(len(ofSetting), "point")))
			continue
		}
		for _, same := range ways {
			lines = append(lines, DescribeDifference(same[0])+" on "+plural(len(same), "point"))
		}
	}
	return lines
}

func (d *configDiff) wideDifferences() []matrix.Difference {
	if d.base == nil || len(d.base.Rows) == 0 || len(d.New()) == 0 {
		return nil
	}
	var wide []matrix.Difference
	for _, field := range slices.Concat(d.head.Source.Fields(), d.base.Source.Fields()) {
		before, baseAgrees := commonValue(d.base.Rows, field.Key)
		after, headAgrees := commonValue(d.head.Rows, field.Key)
		if baseAgrees && headAgrees && before.Canonical() != after.Canonical() {
			wide = append(wide, matrix.Difference{Setting: field.Key, Base: before, Head: after})
		}
	}
	return group.Unique(wide, func(one matrix.Difference) string { return one.Setting })
}

func commonValue(rows []*matrix.Row, setting string) (*yamlx.Node, bool) {
	value := rows[0].Settings.Get(setting)
	text := value.Canonical()
	return value, !slices.ContainsFunc(rows, func(row *matrix.Row) bool { return row.Settings.Get(setting).Canonical() != text })
}

// DescribeDifference tells how one setting changes.
func DescribeDifference(d matrix.Difference) string {
	name := quote(d.Setting)
	if d.Setting == "image" {
		name = d.Setting
	}
	return fmt.Sprintf("%s %s → %s", name, describeValue(d.Base, d.Head), describeValue(d.Head, d.Base))
}

// describeValue leaves out the items of a list that the other value has too.
func describeValue(value, other *yamlx.Node) string {
	if value == nil {
		return "not set"
	}
	if value.Is(yamlx.String) && other != nil && value.Text == other.String() {
		return quote(strconv.Quote(value.Text)) // only its quotes set it apart
	}
	shared := group.Set(other.Elements(), (*yamlx.Node).Canonical)
	own := group.Filter(value.Elements(), func(item *yamlx.Node) bool { return !shared[item.Canonical()] })
	if len(own) == 0 || !other.Is(yamlx.List) {
		return quote(value.String())
	}
	return some(quoteEach(group.Map(own, (*yamlx.Node).String)), 3)
}

func (d *configDiff) curveLines() []string {
	var lines []string
	for _, points := range group.By(slices.Concat(d.Added, d.Removed), func(p matrix.Point) matrix.Curve { return p.Row.Curve }) {
		curve := points[0].Row.Curve
		isOnCurve := func(p matrix.Point) bool { return p.Row.Curve == curve }
		var parts []string
		added, removed := group.Filter(d.Added, isOnCurve), group.Filter(d.Removed, isOnCurve)
		// One layout giving way to another would otherwise read "+ c4; − c4".
		swapped := layoutOf(added) != "" && layoutOf(removed) != "" && layoutOf(added) != layoutOf(removed)
		if swapped {
			parts = append(parts, "+ "+concurrencies(added)+" at "+quote(layoutOf(added)), "− "+concurrencies(removed)+" at "+quote(layoutOf(removed)))
		}
		if !swapped && len(added) > 0 {
			parts = append(parts, "+ "+concurrencies(added)+d.besideKept(added))
		}
		if !swapped && len(removed) > 0 {
			parts = append(parts, "− "+concurrencies(removed))
		}
		lines = append(lines, quote(curve.Label())+": "+strings.Join(parts, "; "))
	}
	return lines
}

// layoutOf returns the parallel layout that all points share, or "".
func layoutOf(points []matrix.Point) string {
	if layouts := group.By(points, func(p matrix.Point) string { return p.Row.Layout() }); len(layouts) == 1 {
		return points[0].Row.Layout()
	}
	return ""
}

// besideKept tells which base points the added ones join, when they share one row.
func (d *configDiff) besideKept(added []matrix.Point) string {
	row := added[0].Row
	if slices.ContainsFunc(added, func(p matrix.Point) bool { return !p.Row.SameSettings(row) }) {
		return ""
	}
	kept := group.Filter(d.base.Points(), func(p matrix.Point) bool { return p.Row.SameSettings(row) && !slices.Contains(d.Removed, p) })
	if len(kept) == 0 {
		return ""
	}
	return ", beside the base's " + concurrencies(kept)
}

// Changes tells in plain sentences what happens to some configs.
func Changes(report *review.Report, keys []string) []string {
	var lines []string
	for _, change := range ConfigChanges(report) {
		if slices.Contains(keys, change.Key) {
			parts := slices.DeleteFunc(append([]string{change.Headline}, change.Lines...), func(part string) bool { return part == "" })
			lines = append(lines, strings.ReplaceAll(change.Key+": "+strings.Join(parts, "; "), "`", ""))
		}
	}
	return lines
}
