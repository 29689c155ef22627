package review

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var changelogMissing = Rule{
	ID: "changelog-missing", Level: config.Warning,
	Doc: "A config gains or changes points, or the recipe variant behind a point changes, and no new entry names the config and the scenario, so no sweep would run them. " +
		"There is one finding for the whole change. Removals and pure renames need no entry. Where only a script or a shared block changes, it is a notice.",
	run: func(p *ruleRun) {
		if !p.logRead || p.head.layout.Changelog == "" && p.ownEntryFile() == "" {
			return
		}
		entries := map[string][]changelog.Entry{}
		for _, entry := range p.log.New {
			for _, cfg := range selected(p.head.matrix, entry) {
				entries[cfg.Key] = append(entries[cfg.Key], entry)
			}
		}
		unselected := func(points []matrix.Point) [][]matrix.Point {
			return group.By(slices.DeleteFunc(slices.Clone(points), func(point matrix.Point) bool {
				return slices.ContainsFunc(entries[point.Row.Config], func(entry changelog.Entry) bool { return SelectsScenario(entry, point.Row.Scenario) })
			}), configOf)
		}
		gaps := p.newPointGaps(unselected(p.diff.New()))
		grave, light := p.touchGaps(unselected(p.diff.Touched), gaps)
		level := config.Warning
		gaps = append(gaps, grave...)
		if len(gaps) == 0 {
			gaps, level = light, config.Notice
		}
		// A comment speaks for its own config alone.
		for _, same := range group.By(gaps, p.silencedGaps()) {
			p.reportGaps(same, len(entries[same[0].config()]) > 0).Severity = level
		}
	},
}

// entryGap is a config with points that change, and that no entry selects.
type entryGap struct {
	points []matrix.Point
	path   string
	line   int
	// does says what happens to them, and about is what a waiver stands for.
	does, about string
}

func (g entryGap) config() string { return g.points[0].Row.Config }

func (c *change) newPointGaps(byConfig [][]matrix.Point) []entryGap {
	var gaps []entryGap
	gone := c.goneConfigs()
	for _, points := range byConfig {
		cfg := c.head.matrix.Config(points[0].Row.Config)
		if c.base.matrix.Config(cfg.Key) == nil {
			// A config that is gone accounts for one new name: a second is a copy.
			content := contentOf(cfg)
			if old := gone[content]; len(old) > 0 && c.recipesBehind(c.base, old[0]) == c.recipesBehind(c.head, cfg) {
				gone[content] = old[1:]
				continue
			}
		}
		gaps = append(gaps, entryGap{points, cfg.Path, c.firstEditedLine(points[0]), "gains or changes " + plural(len(points), "point"), c.editsIn(cfg.Key)})
	}
	return gaps
}

// touchGaps sorts the configs that known lacks into those whose own recipes change, and the rest.
func (c *change) touchGaps(byConfig [][]matrix.Point, known []entryGap) (grave, light []entryGap) {
	told := map[string]bool{}
	for _, gap := range known {
		told[gap.config()] = true
	}
	for _, points := range byConfig {
		key := points[0].Row.Config
		points = slices.DeleteFunc(points, c.isBroken)
		if told[key] || len(points) == 0 {
			continue
		}
		gap := entryGap{path: points[0].Row.Path, line: points[0].Line}
		var edits []string
		for _, point := range points {
			if use, v := c.editedVariant(point); v != nil {
				if len(gap.points) == 0 && c.Base.BlobID(use.file) != c.Head.BlobID(use.file) {
					gap.path, gap.line = use.file, v.line
				}
				gap.points, edits = append(gap.points, point), append(edits, v.ownDigest())
			}
		}
		if len(edits) > 0 {
			gap.does, gap.about = "runs a changed recipe on "+plural(len(gap.points), "point"), key+" recipes "+digest(edits)
			grave = append(grave, gap)
			continue
		}
		gap.points, gap.does, gap.about = points, "runs changed files on "+plural(len(points), "point"), key+" files"
		if files := c.editedFilesOf(points[0].Row); len(files) > 0 && c.Head.Has(files[0]) {
			gap.path, gap.line = files[0], 1
		}
		light = append(light, gap)
	}
	return grave, light
}

// isBroken reports whether a point has lost its files, or cannot read them. Other rules tell of that.
func (c *change) isBroken(point matrix.Point) bool {
	return len(c.head.files.Of(point.Row)) == 0 || c.hasRecipeFault(c.head, point.Row) ||
		slices.ContainsFunc(c.head.recipesOf(point.Row), func(use recipeUse) bool { return len(c.candidates(c.head, use)) == 0 })
}

// editedVariant returns a variant of a touched point that differs apart from the shared blocks.
// Where the base's recipe is elsewhere or does not parse, that is not known.
func (c *change) editedVariant(point matrix.Point) (recipeUse, *variant) {
	before := c.base.recipesOf(point.Row)
	for i, use := range c.head.recipesOf(point.Row) {
		old := map[string]bool{}
		for _, v := range c.choose(c.base, before[i], point.Conc).nearest {
			old[v.ownDigest()] = true
		}
		for _, v := range c.choose(c.head, use, point.Conc).nearest {
			if len(old) > 0 && !old[v.ownDigest()] {
				return use, v
			}
		}
	}
	return recipeUse{}, nil
}

// silencedGaps returns a test for a comment that silences the rule at a gap's line.
func (p *ruleRun) silencedGaps() func(entryGap) bool {
	files := map[string][][]byte{}
	return func(gap entryGap) bool {
		if files[gap.path] == nil {
			files[gap.path] = slices.Collect(bytes.Lines(p.reader.text(p.Head, gap.path)))
		}
		lines := files[gap.path]
		return isIgnored(p.rule.ID, lines[:min(max(gap.line, 1), len(lines))])
	}
}

// reportGaps tells of the first gap in full. named is set if a new entry names its config.
func (p *ruleRun) reportGaps(gaps []entryGap, named bool) *Finding {
	first := gaps[0]
	lack := fmt.Sprintf("no new changelog entry names it, so a sweep would skip it. Append an entry with this key to %s; `sweepgate entry` writes one", quote(cmp.Or(p.ownEntryFile(), p.head.layout.Changelog)))
	if named {
		var scenarios []string
		for _, same := range group.By(first.points, func(point matrix.Point) string { return point.Row.Scenario }) {
			scenarios = append(scenarios, same[0].Row.Scenario)
		}
		lack = fmt.Sprintf("the new entries that name it leave out %s, so a sweep would skip that. Add it to an entry's `scenario-type`", strings.Join(yamlx.QuoteEach(scenarios), " and "))
	}
	const mostNamed = 10
	var keys, parts []string
	for _, gap := range gaps {
		keys, parts = append(keys, quote(gap.config())), append(parts, gap.about)
	}
	if len(keys) > mostNamed {
		keys = append(keys[:mostNamed], "…")
	}
	others := ""
	if len(gaps) > 1 {
		others = fmt.Sprintf(" No entry selects the changed points of %s either: %s.", plural(len(gaps)-1, "more config"), strings.Join(keys[1:], ", "))
	}
	finding := p.report(first.path, first.line, first.config(), "%s %s, but %s.%s", quote(first.config()), first.does, lack, others)
	finding.isAboutEach(parts)
	return finding
}

// goneConfigs lists, by their content, the configs whose keys the head lacks.
func (c *change) goneConfigs() map[string][]*matrix.Config {
	gone := map[string][]*matrix.Config{}
	for _, cfg := range c.base.matrix.Configs {
		if c.head.matrix.Config(cfg.Key) == nil {
			content := contentOf(cfg)
			gone[content] = append(gone[content], cfg)
		}
	}
	return gone
}

// formerConfig returns the base's config of a head key or, after a pure rename, that of the old key. It may be nil.
func (c *change) formerConfig(key string) *matrix.Config {
	if cfg := c.base.matrix.Config(key); cfg != nil {
		return cfg
	}
	if c.memo.renamed == nil {
		c.memo.renamed = map[string]*matrix.Config{}
		gone := c.goneConfigs()
		for _, cfg := range c.head.matrix.Configs {
			if len(gone) == 0 || c.base.matrix.Config(cfg.Key) != nil {
				continue
			}
			if same := gone[contentOf(cfg)]; len(same) > 0 {
				c.memo.renamed[cfg.Key] = same[0]
			}
		}
	}
	return c.memo.renamed[key]
}

// recipesBehind is equal for two configs whose points run the same variants, shared blocks aside.
func (c *change) recipesBehind(s *side, cfg *matrix.Config) string {
	var digests []string
	for _, point := range cfg.Points() {
		for _, use := range s.recipesOf(point.Row) {
			for _, v := range c.choose(s, use, point.Conc).nearest {
				digests = append(digests, v.ownDigest())
			}
		}
	}
	return digest(digests)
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
