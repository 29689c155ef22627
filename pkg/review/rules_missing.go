package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/changelog"
	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var changelogMissing = Rule{
	ID: "changelog-missing", Level: config.Warning,
	Doc: "A config gains or changes points and no new entry names it and their scenario, so no sweep would run them. Removals and pure renames need no entry.",
	run: func(p *ruleRun) {
		if !p.logRead || p.head.layout.Changelog == "" {
			return
		}
		entries := map[string][]changelog.Entry{}
		for _, entry := range p.log.New {
			for _, cfg := range selected(p.head.matrix, entry) {
				entries[cfg.Key] = append(entries[cfg.Key], entry)
			}
		}
		unselected := slices.DeleteFunc(p.diff.New(), func(point matrix.Point) bool {
			return slices.ContainsFunc(entries[point.Row.Config], func(entry changelog.Entry) bool { return selectsScenario(entry, point.Row.Scenario) })
		})
		gone := p.goneConfigs()
		for _, points := range group.By(unselected, configOf) {
			cfg := p.head.matrix.Config(points[0].Row.Config)
			// A config that is gone accounts for one new name: a second is a copy.
			if p.base.matrix.Config(cfg.Key) == nil && gone[contentOf(cfg)] > 0 {
				gone[contentOf(cfg)]--
				continue
			}
			p.reportMissing(cfg, points, len(entries[cfg.Key]) > 0)
		}
	},
}

func (p *ruleRun) reportMissing(cfg *matrix.Config, points []matrix.Point, named bool) {
	lack := fmt.Sprintf("no new changelog entry names it, so a sweep would skip it. Append an entry with this key to %s; `sweepgate entry` writes one", quote(p.head.layout.Changelog))
	if named {
		var scenarios []string
		for _, same := range group.By(points, func(point matrix.Point) string { return point.Row.Scenario }) {
			scenarios = append(scenarios, same[0].Row.Scenario)
		}
		lack = fmt.Sprintf("the new entries that name it leave out %s, so a sweep would skip that. Add it to an entry's `scenario-type`", strings.Join(yamlx.QuoteEach(scenarios), " and "))
	}
	p.report(cfg.Path, p.firstEditedLine(points[0]), cfg.Key, "%s gains or changes %s, but %s.", quote(cfg.Key), plural(len(points), "point"), lack).isAbout(p.editsIn(cfg.Key))
}

// goneConfigs counts, by their content, the configs whose keys the head lacks.
func (c *change) goneConfigs() map[string]int {
	gone := map[string]int{}
	for _, cfg := range c.base.matrix.Configs {
		if c.head.matrix.Config(cfg.Key) == nil {
			gone[contentOf(cfg)]++
		}
	}
	return gone
}

// contentOf is equal for two configs that have the same points but for their keys.
func contentOf(cfg *matrix.Config) string {
	var points []string
	for _, point := range cfg.Points() {
		curve := point.Row.Curve
		points = append(points, fmt.Sprintln(curve.Scenario, curve.ISL, curve.OSL, point.Conc, point.Row.Settings.Canonical()))
	}
	slices.Sort(points)
	return digest(slices.Compact(points))
}
