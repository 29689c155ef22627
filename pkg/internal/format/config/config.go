// Package config reads a repository's settings, and finds where its files are.
package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Path is where a repository keeps its settings.
const Path = ".github/sweepgate.yaml"

// Level is how much a finding weighs.
type Level string

// The levels, lightest first. Off silences a rule.
const (
	Off     Level = "off"
	Notice  Level = "notice"
	Warning Level = "warning"
	Error   Level = "error"
)

var levels = []Level{Off, Notice, Warning, Error}

// Below reports whether l is lighter than other.
func (l Level) Below(other Level) bool { return slices.Index(levels, l) < slices.Index(levels, other) }

// Settings are a repository's checked settings, with defaults filled in.
type Settings struct {
	Paths Paths
	// Branches are the targets to serve beside the default branch.
	Branches []string
	// Rules holds the levels that differ from a rule's own.
	Rules map[string]Level
	// Sequences lists each "ISL/OSL" that the workflow runs. It is nil when not set.
	Sequences []string
	Retired   []Retirement
	// Recipes is the OWNER/NAME of the official vLLM recipes, or "".
	Recipes string
	// Cookbook is the OWNER/NAME of the repository with SGLang's cookbook, or "".
	Cookbook string
	Sweep    Sweep
	SignOff  SignOff
	Results  Results
	Merge    Merge
	Schemas  Schemas
	// HoldPendingChecks leaves a check unposted while it would only wait for a person.
	HoldPendingChecks bool
	// Guidance replaces the default advice to contributors, unless it is nil.
	Guidance []Guidance
}

// Schemas are the paths of the repository's own JSON Schemas for one config and one entry. Either may be "".
type Schemas struct{ Config, Entry string }

func (d *decoder) schemas(section yamlx.Pair, into *Schemas) {
	d.section(section, fields{
		"config": func(p yamlx.Pair) { into.Config = d.path(p) },
		"entry":  func(p yamlx.Pair) { into.Entry = d.path(p) },
	})
}

// Default returns the settings of a repository that has no settings file.
func Default() Settings {
	return Settings{Rules: map[string]Level{}, Sweep: defaultSweep(), SignOff: defaultSignOff(), Results: defaultResults()}
}

// Mistake is one thing wrong in the settings file.
type Mistake struct {
	Line    int
	Message string
}

// Mistakes is the error for a settings file that cannot be used.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := group.Map(m, func(mistake Mistake) string { return fmt.Sprintf("%s:%d: %s", Path, mistake.Line, mistake.Message) })
	return strings.Join(lines, "\n")
}

// Load reads a commit's settings. ruleIDs are the rules that they may name. For
// a file with mistakes it returns the defaults, and an error of type Mistakes.
func Load(ctx context.Context, commit *repo.Commit, ruleIDs []string) (Settings, error) {
	if !commit.Has(Path) {
		return Default(), nil
	}
	data, err := commit.Read(ctx, Path)
	if errors.Is(err, repo.ErrTooLarge) {
		return Default(), Mistakes{{1, "The file is past the size limit. Shorten it."}}
	}
	if err != nil {
		return Default(), err
	}
	return Parse(data, ruleIDs)
}

// Parse is Load for the file's content.
func Parse(data []byte, ruleIDs []string) (Settings, error) {
	doc, err := yamlx.Parse(data)
	if syntax, ok := errors.AsType[*yamlx.Error](err); ok {
		return Default(), Mistakes{{syntax.Line, syntax.Message}}
	}
	var d decoder
	for _, repeat := range doc.Duplicates {
		d.mistake(repeat.Line, "%s is also set on line %d. Keep one.", yamlx.Quote(repeat.Key), repeat.FirstLine)
	}
	s := Default()
	d.section(yamlx.Pair{Key: "settings", Line: 1, Value: doc.Root}, fields{
		"paths":          func(p yamlx.Pair) { d.paths(p, &s.Paths) },
		"branches":       func(p yamlx.Pair) { s.Branches = d.texts(p) },
		"rules":          func(p yamlx.Pair) { d.rules(p, ruleIDs, s.Rules) },
		"sweep":          func(p yamlx.Pair) { d.sweep(p, &s.Sweep) },
		"sign-off":       func(p yamlx.Pair) { d.signOff(p, &s.SignOff) },
		"results":        func(p yamlx.Pair) { d.results(p, &s.Results) },
		"merge":          func(p yamlx.Pair) { d.merge(p, &s.Merge) },
		"schemas":        func(p yamlx.Pair) { d.schemas(p, &s.Schemas) },
		"sequences":      func(p yamlx.Pair) { s.Sequences = d.allFormed(p, sequenceForm) },
		"retired":        func(p yamlx.Pair) { s.Retired = each(p, d.retirement) },
		"recipes":        func(p yamlx.Pair) { s.Recipes = d.formed(p, repositoryForm) },
		"cookbook":       func(p yamlx.Pair) { s.Cookbook = d.formed(p, repositoryForm) },
		"pending-checks": func(p yamlx.Pair) { s.HoldPendingChecks = !d.flag(p) },
		"guidance":       func(p yamlx.Pair) { s.Guidance = d.guidance(p) },
	})
	if len(d.mistakes) > 0 {
		slices.SortStableFunc(d.mistakes, func(a, b Mistake) int { return a.Line - b.Line })
		return Default(), d.mistakes
	}
	return s, nil
}

func (d *decoder) rules(section yamlx.Pair, ruleIDs []string, into map[string]Level) {
	for _, rule := range d.mapping(section) {
		if !slices.Contains(ruleIDs, rule.Key) {
			d.unknown(rule.Line, "rule", rule.Key, ruleIDs)
			continue
		}
		into[rule.Key] = choice(d, rule, levels...)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
