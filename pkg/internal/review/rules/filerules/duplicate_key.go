package filerules

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// DuplicateKey reports the keys that a mapping newly repeats, and the configs that two masters define.
func DuplicateKey(p *rules.Pass) {
	duplicatesIn := func(s *change.Side, master string) []yamlx.Duplicate {
		_, file := s.Master(master)
		return file.Duplicates
	}
	// A config may move between masters, so compare with the duplicates of all the base's masters.
	old := group.FlatMap(p.Base.Masters, func(master string) []yamlx.Duplicate { return duplicatesIn(p.Base, master) })
	for _, master := range p.Head.Masters {
		if _, atBase := p.Base.Master(master); atBase.Fault == nil {
			ReportDuplicates(p, master, old, duplicatesIn(p.Head, master))
		}
	}
	if line := p.Log.LineWithoutDash; line > 0 {
		p.Report(p.Head.Changelog, line, "dash",
			"This entry lacks its `- `, so its fields replace those of the entry above. Start the line with `- `; `sweepgate fix` does that.")
	} else {
		ReportDuplicates(p, p.Head.Changelog, nil, p.Log.Duplicates)
	}
	others := slices.Concat([]string{p.Head.Runners}, p.Log.AddedFiles, recipeFiles(p))
	for _, file := range slices.Compact(slices.Sorted(slices.Values(others))) {
		if duplicates := p.Head.YAML(file).Duplicates; len(duplicates) > 0 {
			ReportDuplicates(p, file, p.Base.YAML(p.BasePath(file)).Duplicates, duplicates)
		}
	}
	reportRedefinedConfigs(p)
}

func recipeFiles(p *rules.Pass) []string {
	return group.Map(p.RecipeRefs, func(ref change.RecipeRef) string { return ref.File })
}

// ReportDuplicates reports the repeated keys of a file that it has at head, and not at base.
func ReportDuplicates(p *rules.Pass, file string, base, head []yamlx.Duplicate) {
	isRecipe := len(head) > 0 && slices.Contains(recipeFiles(p), file)
	for _, d := range yamlx.NewDuplicates(base, head) {
		f := p.Report(file, d.Line, path.Base(file)+d.Under+"."+d.Key,
			"%s is also given on line %d, and only the last one counts. Remove or rename one.", quote(d.Key), d.FirstLine).
			IsAbout(path.Base(file), d.Under, d.Key, strconv.FormatBool(d.SameValue))
		// Suggest deleting the line, if it holds nothing but this field with a plain value.
		f.Suggest(func(line string) (string, bool) {
			value, isField := strings.CutPrefix(strings.TrimSpace(line), d.Key+": ")
			return "", d.SameValue && d.Line != d.FirstLine && isField && !strings.ContainsAny(value, "#,{}[]|>&")
		})
		if d.SameValue && isRecipe {
			f.Severity = config.Notice
		}
	}
}

func reportRedefinedConfigs(p *rules.Pass) {
	atBase := p.Base.Definitions()
	for _, configs := range group.By(p.Head.Definitions(), func(cfg *matrix.Config) string { return cfg.Key }) {
		if len(configs) < 2 {
			continue
		}
		other, added := configs[0], configs[len(configs)-1]
		before := group.Filter(atBase, func(cfg *matrix.Config) bool { return cfg.Key == added.Key })
		if len(before) > 0 && path.Base(before[0].Path) == path.Base(added.Path) {
			other, added = added, other
		}
		if len(configs) > len(before) {
			p.Report(added.Path, added.Line, added.Key, "The config %s is also defined in %s, line %d. Remove or rename one.",
				quote(added.Key), quote(other.Path), other.Line)
		}
	}
}
