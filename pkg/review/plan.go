package review

import (
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/changelog"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// selectPlan gathers what the new entries select.
func (c *change) selectPlan() matrix.Plan {
	fresh := map[matrix.ID]bool{}
	for _, point := range c.diff.New() {
		fresh[point.ID()] = true
	}
	var evals []string
	var points []matrix.Point
	taken := map[matrix.ID]bool{}
	for _, entry := range c.log.New {
		if entry.Has("retired") {
			continue
		}
		throughput := !entry.Has("evals-only") && !entry.Has("all-evals")
		for _, cfg := range selected(c.head.matrix, entry) {
			selectsAny := false
			for _, point := range cfg.Points() {
				if !selectsScenario(entry, point.Row.Scenario) || entry.Has("append-only") && !fresh[point.ID()] {
					continue
				}
				selectsAny = true
				if throughput && !taken[point.ID()] {
					taken[point.ID()] = true
					points = append(points, point)
				}
			}
			if selectsAny && !entry.Has("no-evals") {
				evals = append(evals, cfg.Key)
			}
		}
	}
	return matrix.NewPlan(points, evals)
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

func selectsScenario(entry changelog.Entry, scenario string) bool {
	types := entry.ScenarioTypes()
	if len(types) == 0 {
		return scenario == matrix.FixedSeqLen || scenario == matrix.AgenticCoding
	}
	return slices.ContainsFunc(types, func(name *yamlx.Node) bool { return name.Text == scenario })
}
