package review

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// selectPlan gathers what the new entries select.
func (c *change) selectPlan() matrix.Plan {
	var evals []string
	var points []matrix.Point
	taken := map[matrix.ID]bool{}
	for _, entry := range c.log.New {
		throughput, evaluated := !entry.Has("evals-only") && !entry.Has("all-evals"), !entry.Has("no-evals") && !entry.Has("append-only")
		for _, point := range c.pointsOf(entry) {
			if throughput && !taken[point.ID()] {
				taken[point.ID()] = true
				points = append(points, point)
			}
			if evaluated && (len(evals) == 0 || evals[len(evals)-1] != point.Row.Config) {
				evals = append(evals, point.Row.Config)
			}
		}
	}
	return matrix.NewPlan(points, evals)
}

// pointsOf returns the points that an entry selects, for throughput or for evals.
func (c *change) pointsOf(entry changelog.Entry) []matrix.Point {
	if entry.Has("retired") {
		return nil
	}
	var points []matrix.Point
	for _, cfg := range selected(c.head.matrix, entry) {
		old := map[matrix.ID]bool{}
		if entry.Has("append-only") {
			for _, point := range c.base.matrix.Config(cfg.Key).Points() {
				old[point.ID()] = true
			}
		}
		points = append(points, slices.DeleteFunc(cfg.Points(), func(point matrix.Point) bool {
			return old[point.ID()] || !SelectsScenario(entry, point.Row.Scenario)
		})...)
	}
	return points
}

// selected returns each config that an entry's keys match, once.
func selected(m *matrix.Matrix, entry changelog.Entry) []*matrix.Config {
	var configs []*matrix.Config
	seen := map[*matrix.Config]bool{}
	for _, key := range entry.Keys() {
		for _, cfg := range m.Match(key.Text) {
			if !seen[cfg] {
				seen[cfg] = true
				configs = append(configs, cfg)
			}
		}
	}
	return configs
}

// SelectsScenario reports whether an entry covers a scenario of the configs that it names.
func SelectsScenario(entry changelog.Entry, scenario string) bool {
	types := entry.ScenarioTypes()
	if len(types) == 0 {
		return scenario == matrix.FixedSeqLen || scenario == matrix.AgenticCoding
	}
	return slices.ContainsFunc(types, func(name *yamlx.Node) bool { return name.Text == scenario })
}
