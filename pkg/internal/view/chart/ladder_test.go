package chart

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/testkit/example"
)

func TestWhatTellsRungsApart(t *testing.T) {
	const row = "{ tp: 8, conc-list: [4, 8] }"
	rows := func(items ...string) string { return strings.Join(items, "\n      - ") }
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"a removed point": {[]string{row, "{ tp: 8, offloading: cpu, conc-list: [4] }"}, "tp4 [4 8 16 32]; tp8 offloading cpu [4]; tp8 [8]"},
		"a setting of any name": {
			[]string{row, rows("{ tp: 8, offloading: none, conc-list: [4, 8] }", "{ tp: 8, offloading: cpu, conc-list: [8] }")},
			"tp4 [4 8 16 32]; tp8 offloading none [4 8]; tp8 offloading cpu [8]",
		},
		"a setting that one row lacks": {[]string{row, rows(row, "{ tp: 8, eager: true, conc-list: [16] }")}, "tp4 [4 8 16 32]; tp8 [4 8]; tp8 eager true [16]"},
		"an item of a nested list": {
			[]string{row, rows("{ tp: 8, env: {set: [A=1, B=1]}, conc-list: [4] }", "{ tp: 8, env: {set: [A=1, B=2]}, conc-list: [8] }")},
			"tp4 [4 8 16 32]; tp8 env.set B=1 [4]; tp8 env.set B=2 [8]",
		},
		"not a new image":      {[]string{"v0.20.0", "v0.21.0", "[4, 8]", "[4, 16]"}, "tp4 [4 8 16 32]; tp8 [4 8 16]"},
		"not a row of its own": {[]string{row, rows(row, "{ tp: 8, conc-list: [9] }")}, "tp4 [4 8 16 32]; tp8 [4 8 9]"},
	} {
		head := example.Files()
		head[example.Master] = example.Edit(example.Master, c.edits...)
		report, err := review.Run(t.Context(), review.Input{Base: example.Commit("a", example.Files()), Head: example.Commit("b", head), Settings: config.Default()})
		if err != nil {
			t.Fatal(err)
		}
		var rungs []string
		for _, series := range Draw(report).Configs[0].Curves[0].Series {
			var concs []int
			for _, mark := range series.Marks {
				concs = append(concs, mark.Conc)
			}
			rungs = append(rungs, fmt.Sprint(strings.TrimSpace(series.Layout+" "+series.Recipe), " ", concs))
		}
		if got := strings.Join(rungs, "; "); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestLanes(t *testing.T) {
	for name, c := range map[string]struct {
		marks []Mark
		width float64
		want  []int
	}{
		"a finger apart":   {[]Mark{{Conc: 1, X: 0}, {Conc: 2, X: 26}}, 100, []int{0, 0}},
		"crowded":          {[]Mark{{Conc: 1, X: 0}, {Conc: 2, X: 10}, {Conc: 3, X: 20}, {Conc: 4, X: 30}}, 100, []int{0, 1, 2, 0}},
		"on a wide ladder": {[]Mark{{Conc: 1, X: 0}, {Conc: 2, X: 10}, {Conc: 3, X: 20}}, 300, []int{0, 0, 0}},
		"long numbers":     {[]Mark{{Conc: 10000, X: 0}, {Conc: 20000, X: 30}}, 100, []int{0, 1}},
		"the same place":   {[]Mark{{Conc: 8, X: 50}, {Conc: 8, X: 50}}, 1000, []int{0, 1}},
	} {
		if got := (Series{Marks: c.marks}).Lanes(c.width); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
