package chart

import (
	"math"
	"slices"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

func TestGap(t *testing.T) {
	for name, c := range map[string]struct{ upper, lower, want Path }{
		"only where both are measured": {Path{{0, 10}, {100, 10}}, Path{{20, 50}, {60, 70}}, Path{{20, 10}, {60, 10}, {60, 70}, {20, 50}}},
		"closed where they cross":      {Path{{0, 50}, {100, 50}}, Path{{10, 70}, {90, 30}}, Path{{10, 50}, {50, 50}, {90, 50}, {90, 50}, {50, 50}, {10, 70}}},
		"no range in common":           {Path{{50, 10}, {60, 20}}, Path{{10, 50}, {20, 70}}, nil},
		"one point":                    {Path{{50, 10}}, Path{{10, 50}, {90, 70}}, nil},
	} {
		if got := gap(c.upper, c.lower); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAPointOfAnySizeIsInsideThePlot(t *testing.T) {
	for _, value := range []float64{0, math.SmallestNonzeroFloat64, 0.3, 1, 99, 54321, math.MaxFloat64} {
		plot := DrawFrontier(results.Curve{Verdict: results.NoBaseline,
			Points: []results.Compared{{Measurement: results.Measurement{Throughput: value, Interactivity: value}}}})
		place := plot.Head[0].XY
		if inside := place.X >= 0 && place.X <= 100 && place.Y >= 0 && place.Y <= 100; !inside {
			t.Errorf("%g is at %v", value, place)
		}
		if count := len(plot.XTicks); count < 2 || count > 7 {
			t.Errorf("%g has %d gridlines", value, count)
		}
	}
}

func TestALossIsDrawnBelowItsBaseAndNamedFirst(t *testing.T) {
	at := func(conc int, throughput, interactivity float64) results.Measurement {
		return results.Measurement{Conc: conc, Layout: "tp8", Throughput: throughput, Interactivity: interactivity}
	}
	plot := DrawFrontier(results.Curve{
		Verdict: results.Slower, Baseline: &results.Baseline{Points: []results.Measurement{at(4, 100, 90), at(32, 510, 30), at(64, 1000, 28)}},
		Points: []results.Compared{
			{Measurement: at(32, 502, 30), Method: results.SamePoint, Base: 510, Change: -0.016},
			{Measurement: at(64, 500, 28), Method: results.SamePoint, Base: 1000, Change: -0.5, Moved: true},
		},
		Carried: []results.Measurement{at(4, 100, 90)},
	})
	if len(plot.Shifts) != 1 || plot.Shifts[0].To.Y <= plot.Shifts[0].From.Y {
		t.Errorf("the shifts are %v", plot.Shifts)
	}
	if len(plot.Labels) != 1 || plot.Labels[0].Text != "c64 −50%" {
		t.Errorf("the labels are %v", plot.Labels)
	}
	if want := (Path{plot.Head[0].XY}); !slices.Equal(plot.HeadLine, want) {
		t.Errorf("the head's frontier is %v, want %v", plot.HeadLine, want)
	}
}

func TestTwoPointsOfOneConcurrencyAreToldApart(t *testing.T) {
	at := func(conc int, layout string, throughput float64) results.Compared {
		return results.Compared{Measurement: results.Measurement{Conc: conc, Layout: layout, Throughput: throughput, Interactivity: 50}}
	}
	var got []string
	for _, label := range DrawFrontier(results.Curve{Points: []results.Compared{at(4, "tp4", 100), at(4, "tp8", 200), at(8, "tp8", 300)}}).Labels {
		got = append(got, label.Text)
	}
	if want := []string{"c4 tp4", "c4 tp8", "c8"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALabelThatWouldBeCutOffIsLeftOut(t *testing.T) {
	at := func(conc int, layout string, interactivity float64) results.Compared {
		return results.Compared{Measurement: results.Measurement{Conc: conc, Layout: layout, Throughput: 9000 / interactivity, Interactivity: interactivity}}
	}
	points := []results.Compared{at(300, "prefill 2×tp4, decode 1×tp16", 35), at(300, "prefill 4×tp4, decode 1×tp16", 40), at(24, "tp8", 88)}
	if labels := DrawFrontier(results.Curve{Points: points}).Labels; len(labels) != 1 || labels[0].Text != "c24" {
		t.Errorf("the labels are %+v", labels)
	}
}
