// Package chart lays a review out for its page: a ladder for each curve. The
// result holds no markup, and is stored as JSON, so its keys outlast their fields' names.
package chart

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// Chart is all that a page shows of a review.
type Chart struct {
	Base, Head string
	Partial    bool
	phrase.Sentences
	Findings []review.Finding
	Configs  []Config
}

// Kind is what a change does to a point.
type Kind string

// The kinds.
const (
	Added   Kind = "added"
	Changed Kind = "changed"
	Removed Kind = "removed"
	Touched Kind = "touched"
	Kept    Kind = "kept"
)

// Word is what a page calls the kind. There, "kept" is a measurement from an earlier run.
func (k Kind) Word() string { return strings.Replace(string(k), "kept", "unchanged", 1) }

// Kinds lists them in the order of the legend.
func Kinds() []Kind { return []Kind{Added, Changed, Removed, Touched, Kept} }

// Config is one that the change alters, runs or gets wrong.
type Config struct {
	phrase.ConfigChange
	Counts map[Kind]int
	// Flagged is set when it has a duplicate.
	Flagged bool
	Ticks   []Tick
	Curves  []Curve
	Rows    []Row
}

// Row is the settings that some points share.
type Row struct {
	Curve string
	Path  string
	// Settings has a line for each.
	Settings string
	Points   []Point
}

// Point is the details of a selected mark.
type Point struct {
	// ID is unique on the page. It is MarkID, except for a copy of another point.
	ID          int64
	Conc, Line  int
	Kind        Kind
	Duplicate   bool     `json:",omitempty"`
	Differences []string `json:",omitempty"`

	row *matrix.Row
}

// MarkID stays the same whatever happens to other points, so that a link keeps opening the same point.
func MarkID(point matrix.Point) int64 {
	digest := sha256.Sum256([]byte(point.ID().String()))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 24)
}

type drawer struct {
	report *review.Report
	// changed has the kind and the differences of each point that the change alters.
	changed    map[matrix.ID]Point
	duplicates map[matrix.ID]bool
	removed    map[string][]matrix.Point // by config
	takenIDs   map[int64]bool
}

// Draw lays out a review.
func Draw(report *review.Report) Chart {
	serious := group.Filter(report.Findings, func(finding review.Finding) bool { return !finding.Severity.Below(config.Warning) })
	duplicates := group.Set(group.FlatMap(serious, func(finding review.Finding) []matrix.Point { return finding.Points }), matrix.Point.ID)
	planned := group.Set(report.Plan.Points, matrix.Point.ID)
	isWorthDrawing := func(point matrix.Point) bool { return planned[point.ID()] || duplicates[point.ID()] }

	changes := phrase.ConfigChanges(report)
	described := group.Set(changes, func(change phrase.ConfigChange) string { return change.Key })
	for _, cfg := range report.HeadMatrix.Configs {
		if !described[cfg.Key] && slices.ContainsFunc(cfg.Points(), isWorthDrawing) {
			changes = append(changes, phrase.ConfigChange{Key: cfg.Key, Headline: "no point changes"})
		}
	}
	removed := map[string][]matrix.Point{}
	for _, point := range report.Diff.Removed {
		removed[point.Row.Config] = append(removed[point.Row.Config], point)
	}
	d := drawer{report, changedPoints(report.Diff), duplicates, removed, map[int64]bool{}}
	configs := group.MoveToFront(group.Map(changes, d.draw), func(c Config) bool { return c.Flagged })
	return Chart{report.Base, report.Head, report.Partial, phrase.Describe(report), report.Findings, configs}
}

func changedPoints(diff matrix.Diff) map[matrix.ID]Point {
	changed := map[matrix.ID]Point{}
	for kind, points := range map[Kind][]matrix.Point{Added: diff.Added, Removed: diff.Removed, Touched: diff.Touched} {
		for _, point := range points {
			changed[point.ID()] = Point{Kind: kind}
		}
	}
	for _, change := range diff.Changed {
		changed[change.Head.ID()] = Point{Kind: Changed, Differences: group.Map(change.Differences, phrase.DescribeDifference)}
	}
	return changed
}

func (d drawer) place(source matrix.Point) Point {
	id := MarkID(source)
	for d.takenIDs[id] {
		id++
	}
	d.takenIDs[id] = true
	change := d.changed[source.ID()]
	return Point{id, source.Conc, source.Line, cmp.Or(change.Kind, Kept), d.duplicates[source.ID()], change.Differences, source.Row}
}

func (d drawer) draw(change phrase.ConfigChange) Config {
	base, head := d.report.BaseMatrix.Config(change.Key), d.report.HeadMatrix.Config(change.Key)
	all := group.Map(append(head.Points(), d.removed[change.Key]...), d.place)
	scale, varying := newAxis(all), varyingSettings(base, head)
	drawn := Config{
		ConfigChange: change, Ticks: scale.ticks(),
		Counts:  group.Count(all, func(point Point) Kind { return point.Kind }),
		Flagged: slices.ContainsFunc(all, func(point Point) bool { return point.Duplicate }),
	}
	for _, points := range group.By(all, func(point Point) matrix.Curve { return point.row.Curve }) {
		drawn.Curves = append(drawn.Curves, scale.ladder(points, varying[points[0].row.Curve]))
	}
	slices.SortStableFunc(drawn.Curves, func(a, b Curve) int { return len(b.DuplicateLinks) - len(a.DuplicateLinks) })
	for _, points := range group.By(all, func(point Point) *matrix.Row { return point.row }) {
		source := points[0].row
		drawn.Rows = append(drawn.Rows, Row{source.Label(), source.Path, settingsOf(source), points})
	}
	return drawn
}

// A longer value is not read anyway.
const maxValueBytes = 2000

func settingsOf(row *matrix.Row) string {
	var lines []string
	for _, setting := range row.Settings.Fields() {
		lines = append(lines, setting.Key+": "+phrase.Cut(setting.Value.String(), maxValueBytes))
	}
	return strings.Join(lines, "\n")
}
