package changelog

import (
	"cmp"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// FirstKey returns the entry's first config key, or "". It identifies a new entry across edits to its description and link.
func (e Entry) FirstKey() string { return cmp.Or(e.Keys()...).Str() }

// Configs returns the configs that the entry's keys match, each once.
func (e Entry) Configs(m *matrix.Matrix) []*matrix.Config {
	return group.Unique(group.FlatMap(e.Keys(), func(key *yamlx.Node) []*matrix.Config { return m.Match(key.Text) }), group.Self)
}

// SelectsScenario reports whether the entry selects a scenario of the configs that it names.
func (e Entry) SelectsScenario(scenario string) bool {
	types := e.ScenarioTypes()
	if len(types) == 0 {
		return matrix.IsTextScenario(scenario)
	}
	return slices.ContainsFunc(types, func(name *yamlx.Node) bool { return name.Text == scenario })
}

// Selects reports whether the entry names a curve's config and selects its scenario.
func (e Entry) Selects(curve matrix.Curve) bool {
	return e.SelectsScenario(curve.Scenario) && slices.ContainsFunc(e.Keys(), func(key *yamlx.Node) bool { return matrix.Fits(key.Text, curve.Config) })
}

// Points returns the points of the configs and scenarios that the entry selects, whatever its options.
func (e Entry) Points(m *matrix.Matrix) []matrix.Point {
	return group.Filter(group.FlatMap(e.Configs(m), (*matrix.Config).Points), func(point matrix.Point) bool { return e.SelectsScenario(point.Row.Scenario) })
}

// AppendOnly reports whether the entry runs only the points that the base lacks.
func (e Entry) AppendOnly() bool { return e.Has("append-only") }

// RunsThroughput reports whether the entry's points are benchmarked.
func (e Entry) RunsThroughput() bool { return len(e.on("evals-only", "all-evals", "retired")) == 0 }

// RunsEvals reports whether the entry's points may be evaluated for accuracy.
func (e Entry) RunsEvals() bool { return len(e.on("no-evals", "append-only", "retired")) == 0 }
