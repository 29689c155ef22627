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

	planned bool
}

// MarkID stays the same whatever happens to other points, so that a link keeps opening the same point.
func MarkID(point matrix.Point) int64 {
	digest := sha256.Sum256([]byte(point.ID().String()))
	return int64(binary.BigEndian.Uint64(digest[:]) >> 24)
}

// placed is a point with the row that it comes from.
type placed struct {
	Point
	row *matrix.Row
}

type drawer struct {
	report  *review.Report
	known   map[matrix.ID]Point
	removed map[string][]matrix.Point // by config
	taken   map[int64]bool
}

// Draw lays out a review.
func Draw(report *review.Report) Chart {
	p := &drawer{report: report, known: map[matrix.ID]Point{}, removed: map[string][]matrix.Point{}, taken: map[int64]bool{}}
	p.notePoints()
	changes := phrase.ConfigChanges(report)
	described := group.Set(changes, func(change phrase.ConfigChange) string { return change.Key })
	for _, cfg := range report.HeadMatrix.Configs {
		if !described[cfg.Key] && slices.ContainsFunc(cfg.Points(), p.isPlannedOrDuplicate) {
			changes = append(changes, phrase.ConfigChange{Key: cfg.Key, Headline: "no point changes"})
		}
	}
	configs := group.Map(changes, p.draw)
	configs = group.MoveToFront(configs, func(c Config) bool { return c.Flagged })
	return Chart{report.Base, report.Head, report.Partial, phrase.Describe(report), report.Findings, configs}
}

func (p *drawer) isPlannedOrDuplicate(point matrix.Point) bool {
	known := p.known[point.ID()]
	return known.planned || known.Duplicate
}

func (p *drawer) note(points []matrix.Point, set func(*Point)) {
	for _, point := range points {
		known := p.known[point.ID()]
		set(&known)
		p.known[point.ID()] = known
	}
}

func (p *drawer) notePoints() {
	diff := p.report.Diff
	for kind, points := range map[Kind][]matrix.Point{Added: diff.Added, Removed: diff.Removed, Touched: diff.Touched} {
		p.note(points, func(point *Point) { point.Kind = kind })
	}
	for _, change := range diff.Changed {
		p.known[change.Head.ID()] = Point{Kind: Changed, Differences: group.Map(change.Differences, phrase.DescribeDifference)}
	}
	for _, point := range diff.Removed {
		p.removed[point.Row.Config] = append(p.removed[point.Row.Config], point)
	}
	p.note(p.report.Plan.Points, func(point *Point) { point.planned = true })
	for _, finding := range p.report.Findings {
		if !finding.Severity.Below(config.Warning) {
			p.note(finding.Points, func(point *Point) { point.Duplicate = true })
		}
	}
}

func (p *drawer) draw(change phrase.ConfigChange) Config {
	drawn := Config{ConfigChange: change, Counts: map[Kind]int{}}
	var all []placed
	for _, source := range append(p.report.HeadMatrix.Config(change.Key).Points(), p.removed[change.Key]...) {
		point := p.known[source.ID()]
		point.ID, point.Conc, point.Line, point.Kind = MarkID(source), source.Conc, source.Line, cmp.Or(point.Kind, Kept)
		for p.taken[point.ID] {
			point.ID++
		}
		p.taken[point.ID] = true
		drawn.Counts[point.Kind]++
		drawn.Flagged = drawn.Flagged || point.Duplicate
		all = append(all, placed{point, source.Row})
	}
	scale := newAxis(all)
	drawn.Ticks = scale.ticks()
	varying := varyingSettings(p.report.BaseMatrix.Config(change.Key), p.report.HeadMatrix.Config(change.Key))
	for _, points := range group.By(all, func(point placed) matrix.Curve { return point.row.Curve }) {
		drawn.Curves = append(drawn.Curves, scale.ladder(points, varying[points[0].row.Curve]))
	}
	slices.SortStableFunc(drawn.Curves, func(a, b Curve) int { return len(b.DuplicateLinks) - len(a.DuplicateLinks) })
	for _, points := range group.By(all, func(point placed) *matrix.Row { return point.row }) {
		source := points[0].row
		drawn.Rows = append(drawn.Rows, Row{source.Label(), source.Path, settingsOf(source), group.Map(points, func(p placed) Point { return p.Point })})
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
