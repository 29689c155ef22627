package chart

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// Curve is one ladder. Its positions are percentages of its width and height.
type Curve struct {
	Label  string
	Kinds  []Kind
	Series []Series `json:"Rungs"`
	// DuplicateLinks join the points that share a label by mistake.
	DuplicateLinks []DuplicateLink `json:"Ties"`
}

// Series is one line of a ladder: the points that differ only in concurrency, with the removed ones that they replace.
type Series struct {
	// Recipe is all that tells it from others of its layout.
	Layout, Recipe string
	Y, From, To    float64
	// Marks run from left to right.
	Marks []Mark
}

// Mark is a point on its series.
type Mark struct {
	ID        int64
	Conc      int
	Kind      Kind
	Duplicate bool `json:",omitempty"`
	X         float64
}

// DuplicateLink is a line from one series down to another.
type DuplicateLink struct {
	Conc        int
	X, From, To float64
}

// Tick is a power of two on the axis.
type Tick struct {
	Conc int
	X    float64
}

// axis spans the powers of two around a config's concurrencies.
type axis struct{ low, high int }

func newAxis(points []Point) axis {
	const leastSpan = 3
	a := axis{low: bits.UintSize}
	for _, point := range points {
		a.low, a.high = min(a.low, bits.Len(uint(point.Conc))-1), max(a.high, bits.Len(uint(point.Conc-1)))
	}
	a.low = max(min(a.low, a.high-leastSpan), 0)
	a.high = max(a.high, a.low+leastSpan)
	return a
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }

func (a axis) x(conc int) float64 {
	const margin = 5
	return tenths(margin + (100-2*margin)*(math.Log2(float64(conc))-float64(a.low))/float64(a.high-a.low))
}

func (a axis) ticks() []Tick {
	const most = 8 // fit on a phone
	var ticks []Tick
	for power := a.low; power <= a.high && power < bits.UintSize-1; power += (a.high-a.low)/most + 1 {
		ticks = append(ticks, Tick{1 << power, a.x(1 << power)})
	}
	return ticks
}

func (a axis) ladder(points []Point, varying map[string]bool) Curve {
	curve := Curve{Label: points[0].row.Label()}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.Conc, b.Conc) })
	labels := labelRows(points, varying)
	lines := group.By(points, func(point Point) label { return labels[point.row] })
	for i, same := range lines {
		name := labels[same[0].row]
		y := 100 * (float64(i) + 0.5) / float64(len(lines))
		series := Series{Layout: name.layout, Recipe: name.details, Y: y, From: a.x(same[0].Conc), To: a.x(same[len(same)-1].Conc)}
		for _, point := range same {
			mark := Mark{ID: point.ID, Conc: point.Conc, Kind: point.Kind, Duplicate: point.Duplicate, X: a.x(point.Conc)}
			series.Marks = append(series.Marks, mark)
			if mark.Duplicate {
				curve.link(mark, series.Y)
			}
		}
		curve.Series = append(curve.Series, series)
	}
	curve.Kinds = group.Unique(group.Map(slices.Concat(lines...), func(point Point) Kind { return point.Kind }), group.Self)
	return curve
}

// link starts the link of a duplicate's concurrency, or draws it further down.
func (c *Curve) link(mark Mark, y float64) {
	if at := slices.IndexFunc(c.DuplicateLinks, func(link DuplicateLink) bool { return link.Conc == mark.Conc }); at >= 0 {
		c.DuplicateLinks[at].To = y
	} else {
		c.DuplicateLinks = append(c.DuplicateLinks, DuplicateLink{mark.Conc, mark.X, y, y})
	}
}

// Crosses reports whether the link passes through a series.
func (l DuplicateLink) Crosses(series Series) bool { return l.From <= series.Y && series.Y <= l.To }

// Lanes gives each mark the first lane in which a finger can hit it alone, and its number
// is clear of the last one's, on a ladder that is so many pixels wide.
func (s Series) Lanes(width float64) []int {
	const finger, space = 26, 5
	var takenUpTo []float64 // by lane
	lanes := make([]int, len(s.Marks))
	for i, mark := range s.Marks {
		centre, half := mark.X*width/100, max(finger, mark.numberWidth()+space)/2
		lane := slices.IndexFunc(takenUpTo, func(end float64) bool { return end <= centre-half })
		if lane < 0 {
			lane, takenUpTo = len(takenUpTo), append(takenUpTo, 0)
		}
		lanes[i], takenUpTo[lane] = lane, centre+half
	}
	return lanes
}

// numberWidth is in pixels, in a wide font.
func (m Mark) numberWidth() float64 {
	const digit, boldDigit = 7, 9.1
	digits := float64(len(strconv.Itoa(m.Conc)))
	if m.Duplicate {
		return digits * boldDigit
	}
	return digits * digit
}
