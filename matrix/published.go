package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// publishedCurve is what the dashboard replaces as a whole when a run has a point on it. Several configs may share one.
type publishedCurve struct {
	model, gpu, framework, precision, scenario string
	isl, osl                                   int
	// An agentic curve pools all values of these.
	speculation       string
	disagg, offloaded bool
}

// dashboardNames gives the dashboard's name for the frameworks and precisions that have several.
var dashboardNames = map[string]string{
	"trtllm": "trt", "dynamo-trtllm": "dynamo-trt", "sglang-disagg": "mori-sglang", "atom-disagg": "mooncake-atom", "nvfp4": "fp4", "mxfp4": "fp4",
}

func (r *Row) publishedCurve() publishedCurve {
	name := func(setting string) string {
		text := strings.ToLower(r.Setting(setting))
		return cmp.Or(dashboardNames[text], text)
	}
	curve := publishedCurve{
		model: cmp.Or(name("model-prefix"), name("model")), gpu: strings.ToLower(r.GPU()), framework: name("framework"), precision: name("precision"),
		scenario: r.Scenario,
	}
	if !r.Agentic() {
		curve.isl, curve.osl, curve.speculation = r.ISL, r.OSL, name("spec-decoding")
		curve.disagg, curve.offloaded = r.Settings.Get("disagg").True(), name("kv-offloading") != ""
	}
	return curve
}

// LostByPublishing says what happens to the published curves if a run with only the measured points replaces them. It takes base as
// what is published. published counts base's points on those curves. lost are the ones that head still has, and that the run lacks.
func LostByPublishing(base, head *Matrix, measured []Point) (lost []Point, published int) {
	positionOf := func(p Point) string { return fmt.Sprint(p.Row.publishedCurve(), p.Row.Layout(), " ", p.Conc) }
	// The dashboard knows no config keys. So a point takes the place of another config's point that differs at most in its image.
	identityOf := func(p Point) string {
		return fmt.Sprint(p.Row.Scenario, p.Row.Settings.Without("image").Canonical(), " ", p.Conc)
	}
	replaced, inRun, inBase := map[publishedCurve]bool{}, map[string]bool{}, map[string]bool{}
	for _, point := range measured {
		replaced[point.Row.publishedCurve()], inRun[identityOf(point)] = IsTextScenario(point.Row.Scenario), true
	}
	onReplacedCurves := func(m *Matrix) []Point {
		return pointsOf(slices.DeleteFunc(m.AllRows(), func(row *Row) bool { return !replaced[row.publishedCurve()] }))
	}
	before := onReplacedCurves(base)
	for _, point := range before {
		inBase[positionOf(point)] = true
	}
	return slices.DeleteFunc(onReplacedCurves(head), func(point Point) bool { return inRun[identityOf(point)] || !inBase[positionOf(point)] }), len(before)
}
