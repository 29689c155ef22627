package chart

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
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

// Series is one parallel layout and recipe.
type Series struct {
	Layout, Recipe string
	Y, From, To    float64
	Marks          []Mark
}

// Mark is a point on its series.
type Mark struct {
	ID, Conc  int
	Kind      Kind
	Runs      sweep.Scope `json:",omitempty"`
	Duplicate bool        `json:",omitempty"`
	X         float64
	// Low puts its number under it, out of the way of the last one's.
	Low bool `json:",omitempty"`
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

func newAxis(points []placed) axis {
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

// recipeOf tells a row from others of its layout.
func recipeOf(row *matrix.Row) string {
	var parts []string
	for _, name := range []string{"spec-decoding", "kv-offloading"} {
		if value := row.Settings.Get(name); value != nil {
			parts = append(parts, name+" "+value.String())
		}
	}
	for _, recipe := range row.Recipes() {
		parts = append(parts, recipe.Name())
	}
	return strings.Join(parts, ", ")
}

func (a axis) ladder(points []placed) Curve {
	curve := Curve{Label: points[0].row.Label()}
	slices.SortStableFunc(points, func(a, b placed) int { return cmp.Compare(a.Conc, b.Conc) })
	for _, same := range group.By(points, func(point placed) [2]string { return [2]string{point.row.Layout(), recipeOf(point.row)} }) {
		curve.Series = append(curve.Series, a.series(same)...)
	}
	links := map[int]int{}
	for i := range curve.Series {
		series := &curve.Series[i]
		series.Y = math.Round(10_000*(float64(i)+0.6)/float64(len(curve.Series))) / 100
		for _, mark := range series.Marks {
			if !slices.Contains(curve.Kinds, mark.Kind) {
				curve.Kinds = append(curve.Kinds, mark.Kind)
			}
			if at, begun := links[mark.Conc]; mark.Duplicate && begun {
				curve.DuplicateLinks[at].To = series.Y
			} else if mark.Duplicate {
				links[mark.Conc], curve.DuplicateLinks = len(curve.DuplicateLinks), append(curve.DuplicateLinks, DuplicateLink{mark.Conc, mark.X, series.Y, series.Y})
			}
		}
	}
	return curve
}

// series gives sorted points of one layout and recipe as many series as keep them from covering each other.
func (a axis) series(points []placed) []Series {
	const markWidth, numberWidth = 2, 8
	var all []Series
	for _, point := range points {
		mark := Mark{ID: point.ID, Conc: point.Conc, Kind: point.Kind, Runs: point.Runs, Duplicate: point.Duplicate, X: a.x(point.Conc)}
		at := slices.IndexFunc(all, func(series Series) bool { return mark.X-series.To >= markWidth })
		if at < 0 {
			at, all = len(all), append(all, Series{Layout: cmp.Or(point.row.Layout(), "default layout"), Recipe: recipeOf(point.row), From: mark.X})
		}
		series := &all[at]
		mark.Low = len(series.Marks) > 0 && mark.X-series.To < numberWidth && !series.Marks[len(series.Marks)-1].Low
		series.Marks, series.To = append(series.Marks, mark), mark.X
	}
	return all
}
