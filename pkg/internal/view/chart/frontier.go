package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/view/phrase"
)

// Plot is one curve's throughput against its interactivity. Both axes start at zero.
type Plot struct {
	XTicks, YTicks []Gridline
	// BaseLine and HeadLine are the frontiers, and Gap is what was lost or gained between them.
	BaseLine, HeadLine, Gap Path
	Base, Head              []Dot
	// Shifts lead from a base's point to the same point at head, where it moved.
	Shifts []Shift
	Labels []Label
}

// XY is a place in a plot, in percent from its top left corner.
type XY struct{ X, Y float64 }

// Path is a run of places.
type Path []XY

// String lists the places as "x,y x,y".
func (p Path) String() string {
	return strings.Join(group.Map(p, func(at XY) string { return fmt.Sprintf("%g,%g", at.X, at.Y) }), " ")
}

// Gridline is a round value on an axis, and its place in percent.
type Gridline struct {
	At   float64
	Text string
}

// Dot is a measurement in its place.
type Dot struct {
	XY
	results.Measurement
}

// Shift is how one point moved.
type Shift struct{ From, To XY }

// Label names a head's point. It stands above the place and to its right, or below and to its left.
type Label struct {
	XY
	Text         string
	Below, Moved bool
}

// DrawFrontier lays out a curve, base against head. The head's line leaves out
// the carried points, whose old numbers would hide a loss.
func DrawFrontier(curve results.Curve) Plot {
	var base []results.Measurement
	if curve.Baseline != nil {
		base = curve.Baseline.Points
	}
	head := group.Map(curve.Points, func(point results.Compared) results.Measurement { return point.Measurement })
	var widest, highest float64
	for _, m := range slices.Concat(base, head) {
		widest, highest = max(widest, m.Interactivity), max(highest, m.Throughput)
	}
	s := scales{newScale(widest), newScale(highest)}
	plot := Plot{
		XTicks: s.x.gridlines(false), YTicks: s.y.gridlines(true),
		BaseLine: s.frontier(base), HeadLine: s.frontier(head),
		Base: s.dots(base), Head: s.dots(head),
		Labels: s.labels(curve),
	}
	switch curve.Verdict {
	case results.Slower:
		plot.Gap = gap(plot.BaseLine, plot.HeadLine)
	case results.Faster:
		plot.Gap = gap(plot.HeadLine, plot.BaseLine)
	}
	for _, point := range curve.Points {
		if before := BasePoint(curve, point); before != nil && point.Moved {
			plot.Shifts = append(plot.Shifts, Shift{s.xy(*before), s.xy(point.Measurement)})
		}
	}
	return plot
}

// BasePoint returns the baseline's own measurement that a point was compared with, or nil.
func BasePoint(curve results.Curve, point results.Compared) *results.Measurement {
	if point.Method != results.SamePoint || curve.Baseline == nil {
		return nil
	}
	for i, m := range curve.Baseline.Points {
		if m.Conc == point.Conc && m.Throughput == point.Base {
			return &curve.Baseline.Points[i]
		}
	}
	return nil
}

// scale is a linear axis from zero to top, with a gridline at each step.
type scale struct{ step, top float64 }

func newScale(largest float64) scale {
	const mostSteps, headroom, least, most = 5, 1.1, 1e-6, 1e15
	top := min(max(largest, least), most) * headroom
	unit := math.Pow10(int(math.Floor(math.Log10(top / mostSteps))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit*(mostSteps+1) > top {
			return scale{factor * unit, top}
		}
	}
	return scale{10 * unit, top}
}

func (s scale) at(value float64, fromEnd bool) float64 {
	share := min(max(value/s.top, 0), 1)
	if fromEnd {
		share = 1 - share
	}
	return tenths(share * 100)
}

func (s scale) gridlines(fromEnd bool) []Gridline {
	var lines []Gridline
	for i := 0.0; i*s.step <= s.top; i++ {
		text := phrase.Rate(i * s.step)
		if i > 0 && s.step >= 5000 {
			text = phrase.Rate(i*s.step/1000) + "k"
		}
		lines = append(lines, Gridline{s.at(i*s.step, fromEnd), text})
	}
	return lines
}

type scales struct{ x, y scale }

func (s scales) xy(m results.Measurement) XY {
	return XY{s.x.at(m.Interactivity, false), s.y.at(m.Throughput, true)}
}

func (s scales) dots(measurements []results.Measurement) []Dot {
	return group.Map(measurements, func(m results.Measurement) Dot { return Dot{s.xy(m), m} })
}

// frontier runs from left to right.
func (s scales) frontier(measurements []results.Measurement) Path {
	path := group.Map(results.Frontier(measurements), s.xy)
	slices.SortStableFunc(path, func(a, b XY) int { return cmp.Compare(a.X, b.X) })
	return path
}

// labels names the points that moved most first, and leaves out those that would overlap or be cut off on a phone.
func (s scales) labels(curve results.Curve) []Label {
	const letterWidth, height, leftMargin = 2.5, 7, 14
	points := slices.SortedStableFunc(slices.Values(curve.Points), func(a, b results.Compared) int {
		return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change))
	})
	type box struct{ left, right, top float64 }
	var taken []box
	var labels []Label
	for _, point := range points {
		label := Label{XY: s.xy(point.Measurement), Text: fmt.Sprintf("c%d", point.Conc), Moved: point.Moved}
		if slices.ContainsFunc(points, func(other results.Compared) bool { return other.Conc == point.Conc && other.Layout != point.Layout }) {
			label.Text += " " + phrase.Cut(point.Layout, 24)
		}
		if point.Moved {
			label.Text += " " + phrase.Percent(point.Change)
		}
		width := letterWidth * float64(len([]rune(label.Text))+1)
		// A loss is named on the side away from the base, where there is room.
		label.Below = label.X+width > 104 || point.Change < 0 && label.X > width && label.Y < 100-height
		own := box{label.X, label.X + width, label.Y - height}
		if label.Below {
			own = box{label.X - width, label.X, label.Y}
		}
		overlaps := func(b box) bool { return b.left < own.right && own.left < b.right && math.Abs(b.top-own.top) < height }
		if own.left >= -leftMargin && !slices.ContainsFunc(taken, overlaps) {
			taken, labels = append(taken, own), append(labels, label)
		}
	}
	return labels
}

// gap outlines where upper is above lower, over the range that both have measured.
func gap(upper, lower Path) Path {
	if len(upper) < 2 || len(lower) < 2 {
		return nil
	}
	from, to := max(upper[0].X, lower[0].X), min(upper[len(upper)-1].X, lower[len(lower)-1].X)
	xs := group.Map(slices.Concat(upper, lower), func(place XY) float64 { return place.X })
	xs = group.Filter(xs, func(x float64) bool { return from <= x && x <= to })
	slices.Sort(xs)
	var top, bottom Path
	add := func(x float64) {
		top = append(top, XY{tenths(x), tenths(upper.at(x))})
		bottom = append(bottom, XY{tenths(x), tenths(max(upper.at(x), lower.at(x)))})
	}
	for i, x := range xs {
		if i > 0 {
			left := xs[i-1]
			before, after := lower.at(left)-upper.at(left), lower.at(x)-upper.at(x)
			if crosses := before*after < 0; crosses {
				add(left + (x-left)*before/(before-after))
			}
		}
		add(x)
	}
	slices.Reverse(bottom)
	return append(top, bottom...)
}

// at gives the height of a path at an x within its range.
func (p Path) at(x float64) float64 {
	i, found := slices.BinarySearchFunc(p[:len(p)-1], x, func(place XY, x float64) int { return cmp.Compare(place.X, x) })
	if found || i == 0 {
		return p[i].Y
	}
	left, right := p[i-1], p[i]
	return left.Y + (right.Y-left.Y)*(x-left.X)/(right.X-left.X)
}
