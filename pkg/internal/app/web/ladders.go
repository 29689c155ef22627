package web

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/internal/view/chart"
)

const openConfigs = 8

// Crowded marks are spread over lanes, once for narrow windows and once for wide ones. These
// are a ladder's least width in each, and the window's at which they change, in pixels.
const narrowLadder, wideLadder, wideWindow = 300, 570, 960

// ladders is the matrix's part of a page.
type ladders struct {
	Sections []section
	// ByName holds the configs in the order of the filter's list.
	ByName []configView
	Counts map[chart.Kind]int
	// States are those that some mark has.
	States map[state.PointState]bool

	chart   *chart.Chart
	repoURL string
	byMark  map[int64]state.Point
}

// section is a run of configs. One with a title is a long list in a box of its own.
type section struct {
	Title   string
	Configs []configView
	Counts  map[chart.Kind]int
}

type configView struct {
	chart.Config
	Index   int
	Open    bool
	Ladders *ladders
}

// newLadders sets apart the configs that only lose points, where they would bury the rest.
func newLadders(drawn *chart.Chart, repoURL string, points []state.Point) *ladders {
	l := &ladders{States: map[state.PointState]bool{}, chart: drawn, repoURL: repoURL, byMark: map[int64]state.Point{}}
	for _, point := range group.Filter(points, func(point state.Point) bool { return point.Mark != 0 }) {
		l.byMark[point.Mark], l.States[point.State] = point, true
	}
	var main, losing []configView
	for i, config := range drawn.Configs {
		view := configView{Config: config, Index: i, Ladders: l}
		if config.Loses && !config.Flagged && len(drawn.Configs) > openConfigs {
			losing = append(losing, view)
		} else {
			view.Open = len(main) < openConfigs
			main = append(main, view)
		}
	}
	byName := func(a, b configView) int { return cmp.Compare(a.Key, b.Key) }
	slices.SortFunc(losing, byName)
	l.ByName = slices.SortedFunc(slices.Values(slices.Concat(main, losing)), byName)
	l.Counts = countKinds(l.ByName)
	l.Sections = []section{{"", main, countKinds(main)}}
	if len(losing) > 0 {
		l.Sections = append(l.Sections, section{"Removed or cut down: " + wording.Plural(len(losing), "config"), losing, countKinds(losing)})
	}
	return l
}

func countKinds(views []configView) map[chart.Kind]int {
	counts := map[chart.Kind]int{}
	for _, view := range views {
		for kind, count := range view.Counts {
			counts[kind] += count
		}
	}
	return counts
}

// style has the rules that depend on the chart, as the page's policy allows no style attribute.
// They let the list of configs filter the page without a script, and number the lanes.
func (l *ladders) style() template.CSS {
	var rules strings.Builder
	lastLane := 0
	for i, config := range l.chart.Configs {
		fmt.Fprintf(&rules, "#filters:has(#o%d:checked)~* #c%[1]d{display:block}\n", i)
		for _, curve := range config.Curves {
			for _, series := range curve.Series {
				lastLane = max(lastLane, slices.Max(series.Lanes(narrowLadder)))
			}
		}
	}
	for lane := 1; lane <= lastLane; lane++ {
		fmt.Fprintf(&rules, "@media(width<%dpx){.n%d{--lane:%[2]d}}@media(width>=%[1]dpx){.w%[2]d{--lane:%[2]d}}\n", wideWindow, lane)
	}
	return template.CSS(rules.String())
}
