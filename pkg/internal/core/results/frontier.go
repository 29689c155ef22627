package results

import (
	"cmp"
	"math"
	"slices"
)

// Frontier returns the points that no other beats on both axes, by rising interactivity.
func Frontier(points []Measurement) []Measurement {
	sorted := slices.Clone(points)
	slices.SortStableFunc(sorted, func(a, b Measurement) int {
		return cmp.Or(cmp.Compare(b.Interactivity, a.Interactivity), cmp.Compare(b.Throughput, a.Throughput))
	})
	var frontier []Measurement
	best := 0.0
	for _, point := range sorted {
		if point.Interactivity > 0 && point.Throughput > best {
			frontier, best = append(frontier, point), point.Throughput
		}
	}
	slices.Reverse(frontier)
	return frontier
}

// Line is the monotone cubic (Steffen, 1990) through a frontier.
type Line struct {
	knots  []Measurement
	slopes []float64
}

// NewLine draws the line through the frontier of points.
func NewLine(points []Measurement) Line {
	knots := Frontier(points)
	slopes := make([]float64, len(knots))
	width := func(i int) float64 { return knots[i+1].Interactivity - knots[i].Interactivity }
	secant := func(i int) float64 { return (knots[i+1].Throughput - knots[i].Throughput) / width(i) }
	last := len(knots) - 1
	for i := 1; i < last; i++ {
		parabola := (secant(i-1)*width(i) + secant(i)*width(i-1)) / (width(i-1) + width(i))
		slopes[i] = max(2*secant(i-1), 2*secant(i), parabola) // all three fall
	}
	if last == 1 {
		slopes[0], slopes[1] = secant(0), secant(0)
	} else if last > 1 {
		slopes[0], slopes[last] = (3*secant(0)-slopes[1])/2, (3*secant(last-1)-slopes[last-1])/2
	}
	return Line{knots, slopes}
}

// At returns the throughput at an interactivity. There is none outside the measured range.
func (l Line) At(interactivity float64) (float64, bool) {
	i, exact := slices.BinarySearchFunc(l.knots, interactivity, func(knot Measurement, x float64) int { return cmp.Compare(knot.Interactivity, x) })
	if exact {
		return l.knots[i].Throughput, true
	}
	if i == 0 || i == len(l.knots) {
		return 0, false
	}
	left, right := l.knots[i-1], l.knots[i]
	width := right.Interactivity - left.Interactivity
	t := (interactivity - left.Interactivity) / width
	u := 1 - t
	value := u*u*((1+2*t)*left.Throughput+t*width*l.slopes[i-1]) + t*t*((1+2*u)*right.Throughput-u*width*l.slopes[i])
	return math.Min(left.Throughput, math.Max(right.Throughput, value)), true // against rounding
}
