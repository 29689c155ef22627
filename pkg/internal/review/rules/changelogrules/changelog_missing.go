package changelogrules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ChangelogMissing reports the configs whose points change and that no new entry selects.
func ChangelogMissing(p *rules.Pass) {
	if !p.Log.Parses {
		return
	}
	selected := group.Set(group.FlatMap(p.Log.New, func(entry changelog.Entry) []matrix.Point { return entry.Points(p.Head.Matrix) }), matrix.Point.ID)
	unselected := func(points []matrix.Point) [][]matrix.Point {
		return group.By(group.Filter(points, func(point matrix.Point) bool { return !selected[point.ID()] }), matrix.Point.ConfigKey)
	}
	gaps := newPointGaps(p, unselected(p.Diff.New()))
	reported := group.Set(gaps, gap.config)
	var minor []gap
	for _, points := range unselected(p.Diff.Touched) {
		points = group.Filter(points, func(point matrix.Point) bool { return canRun(p.Head, point.Row) })
		if len(points) == 0 || reported[points[0].Row.Config] {
			continue
		}
		if g := recipeGap(p, points); len(g.points) > 0 {
			gaps = append(gaps, g)
		} else {
			minor = append(minor, fileGap(p, points))
		}
	}
	files := group.Filter(p.Changed, func(file string) bool { return p.Base.Has(file) && change.IsSharedCode(p.Head.Root, file) })
	shared := sharedFilesNote(p, files, selected)
	// An ignore comment covers only its own config, so the ignored gaps get a separate finding.
	isIgnored := func(g gap) bool { return p.IsIgnored(g.path, g.line) }
	for _, same := range group.By(slices.Concat(gaps, minor), isIgnored) {
		f := reportGaps(p, same)
		if same[0].minor {
			editsScript := slices.ContainsFunc(same, func(g gap) bool { return p.EditsScripts(g.points[0].Row) })
			f.Severity, f.HoldsSweep = config.Notice, editsScript && p.Settings.Rules[f.Rule] != config.Notice
		}
		if shared != "" && !isIgnored(same[0]) {
			f.Message, shared = f.Message+" "+shared, ""
		}
	}
	if shared != "" {
		p.Report(files[0], 1, "shared files", "%s", shared).Severity = config.Notice
	}
}

// sharedFilesNote names the edited launchers and libraries, and counts the unselected points that they may reach. It is "" if there are none.
func sharedFilesNote(p *rules.Pass, files []string, selected map[matrix.ID]bool) string {
	if len(files) == 0 {
		return ""
	}
	mayRun := p.Head.LauncherTest()
	points := group.Filter(p.Head.Matrix.Points(), func(point matrix.Point) bool {
		return !selected[point.ID()] && slices.ContainsFunc(files, func(file string) bool { return mayRun(file, point.Row) })
	})
	if len(points) == 0 {
		return ""
	}
	configs := yamlx.QuoteEach(group.Unique(group.Map(points, matrix.Point.ConfigKey), group.Self))
	return fmt.Sprintf("The change to %s may reach %s that no entry selects, in %s. If it changes their results, add them to an entry.",
		wording.Some(yamlx.QuoteEach(files), 5), plural(len(points), "point"), wording.Some(configs, 5))
}

// gap is a config with changed points that no entry selects.
type gap struct {
	points []matrix.Point
	path   string
	line   int
	// what says what happens to the points. about is the config's item in Finding.About.
	what, about string
	// minor is set if only a script or a shared block is edited.
	minor bool
}

func (g gap) config() string { return g.points[0].Row.Config }

// newPointGaps skips a config that is only renamed.
func newPointGaps(p *rules.Pass, byConfig [][]matrix.Point) []gap {
	var gaps []gap
	edits := editsByConfig(p.Diff)
	for _, points := range byConfig {
		cfg := p.Head.Matrix.Config(points[0].Row.Config)
		if old := p.BaseConfig(cfg.Key); old != nil && old.Key != cfg.Key && variantsDigest(p.Base, old) == variantsDigest(p.Head, cfg) {
			continue
		}
		gaps = append(gaps, gap{points, cfg.Path, p.EditedLine(points[0]), "gains or changes " + plural(len(points), "point"), edits(cfg.Key), false})
	}
	return gaps
}

// editsByConfig returns a function that hashes what the change does to a config: the points that it
// adds, and each setting's new value. The hash stays the same when main adds a point to that config.
func editsByConfig(diff matrix.Diff) func(configKey string) string {
	edits := map[string][]string{}
	for _, point := range diff.Added {
		edits[point.Row.Config] = append(edits[point.Row.Config], finding.Positions(point))
	}
	for _, changed := range diff.Changed {
		row := changed.Head.Row
		for _, difference := range changed.Differences {
			edits[row.Config] = append(edits[row.Config], fmt.Sprint(row.Label(), row.Layout(), difference.Setting, difference.Head.Canonical()))
		}
	}
	return func(key string) string { return key + " " + digest.Of(edits[key]...) }
}

func ownDigest(v *recipe.Variant) string { return v.OwnDigest() }

// variantsDigest hashes the recipe variants that a config's points run, without the shared blocks.
func variantsDigest(s *change.Side, cfg *matrix.Config) string {
	var digests []string
	for _, point := range cfg.Points() {
		for _, ref := range s.RecipesOf(point.Row) {
			digests = append(digests, group.Map(ref.Choose(point.Conc).Nearest, ownDigest)...)
		}
	}
	return digest.Of(digests...)
}

// canRun reports whether a row's files exist and parse. If they do not, another rule reports that.
func canRun(s *change.Side, row *matrix.Row) bool {
	return len(s.FilesRun(row)) > 0 && s.RecipesParse(row) &&
		!slices.ContainsFunc(s.RecipesOf(row), func(ref change.RecipeRef) bool { return len(ref.Variants()) == 0 })
}

// recipeGap has those of a config's touched points whose own recipe variant is edited.
func recipeGap(p *rules.Pass, touched []matrix.Point) gap {
	g := gap{path: touched[0].Row.Path, line: touched[0].Line}
	var edits []string
	for _, point := range touched {
		if file, variant := editedVariant(p, point); variant != nil {
			if len(g.points) == 0 && p.Edits(file) {
				g.path, g.line = file, variant.Line
			}
			g.points, edits = append(g.points, point), append(edits, variant.OwnDigest())
		}
	}
	g.what, g.about = "runs a changed recipe on "+plural(len(g.points), "point"), touched[0].Row.Config+" recipes "+digest.Of(edits...)
	return g
}

// editedVariant returns a point's variant that differs from the base's, shared blocks aside. It returns nil if the base has no variant to compare with.
func editedVariant(p *rules.Pass, point matrix.Point) (file string, _ *recipe.Variant) {
	before := p.Base.RecipesOf(point.Row)
	for i, ref := range p.Head.RecipesOf(point.Row) {
		old := group.Set(before[i].Choose(point.Conc).Nearest, ownDigest)
		for _, variant := range ref.Choose(point.Conc).Nearest {
			if len(old) > 0 && !old[variant.OwnDigest()] {
				return ref.File, variant
			}
		}
	}
	return "", nil
}

// fileGap is for a config of which only a script or a shared block is edited.
func fileGap(p *rules.Pass, touched []matrix.Point) gap {
	row := touched[0].Row
	g := gap{touched, row.Path, touched[0].Line, "runs changed files on " + plural(len(touched), "point"), row.Config + " files", true}
	if file := cmp.Or(p.EditedFiles(row)...); p.Head.Has(file) {
		g.path, g.line = file, 1
	}
	return g
}

// reportGaps describes the first gap, and names the configs of the others.
func reportGaps(p *rules.Pass, gaps []gap) *finding.Finding {
	first, cfg := gaps[0], p.Head.Matrix.Config(gaps[0].config())
	problem := "no new changelog entry names it, so a sweep would skip it. Append an entry with this key to " +
		quote(p.EntryPath()) + "; `sweepgate entry` writes one."
	if p.Head.Changelog == "" && p.Base.EntryFolder == "" {
		problem = "there is no " + quote(p.EntryPath()) + ", so a sweep would skip it. `sweepgate entry` creates that file, with an entry for this key."
	}
	if slices.ContainsFunc(p.Log.New, func(entry changelog.Entry) bool { return slices.Contains(entry.Configs(p.Head.Matrix), cfg) }) {
		scenarios := group.Unique(group.Map(first.points, func(point matrix.Point) string { return quote(point.Row.Scenario) }), group.Self)
		problem = "the new entries that name it leave out " + strings.Join(scenarios, " and ") + ", so a sweep would skip that. Add it to an entry's `scenario-type`."
	}
	if others := yamlx.QuoteEach(group.Map(gaps[1:], gap.config)); len(others) > 0 {
		problem += fmt.Sprintf(" No entry selects the changed points of %s either: %s.", plural(len(others), "more config"), wording.First(others, 9))
	}
	f := p.Report(first.path, first.line, cfg.Key, "%s %s, but %s", quote(cfg.Key), first.what, problem)
	f.About = group.Map(gaps, func(g gap) string { return g.about })
	return f
}
