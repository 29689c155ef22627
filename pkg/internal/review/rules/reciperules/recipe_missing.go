// Package reciperules has the rules about the recipes that rows name, and about the official recipes.
package reciperules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var quote, plural = yamlx.Quote, wording.Plural

// RecipeMissing reports the references to a recipe or selector that does not exist.
func RecipeMissing(p *rules.Pass) {
	subject := func(ref change.RecipeRef) string { return ref.Row.Config + ref.Path + ref.Selector }
	for _, ref := range group.Unique(p.RecipeRefs, subject) {
		wasMissing := func(old change.RecipeRef) bool { return old.Selector == ref.Selector && missingReason(old) != "" }
		if reason := missingReason(ref); reason != "" && !slices.ContainsFunc(p.BaseRefsLike(ref), wasMissing) {
			if f := p.Report(ref.Row.Path, ref.Line, subject(ref), "%s", reason); ref.Local {
				f.Severity = config.Error
			}
		}
	}
}

// missingReason returns "" if the recipe exists, or may be in another repository.
func missingReason(ref change.RecipeRef) string {
	s, folder, name := ref.Side, path.Dir(ref.File), path.Base(ref.File)
	inFolder := func(file string) bool { return strings.HasPrefix(file, folder+"/") }
	// Launchers copy folders around, so a file with the same name elsewhere may be the recipe.
	sameName := func(file string) bool { return s.InBenchmarks(file) && path.Base(file) == name }
	switch exists := s.Has(ref.File); {
	case exists && ref.Local && ref.Selector != "" && s.YAML(ref.File).Fault == nil && len(ref.Variants()) == 0:
		return fmt.Sprintf("The selector %s selects nothing in %s. Name one of its top-level keys, with an index that its lists have.",
			quote(ref.Selector), quote(ref.File))
	case !exists && (ref.Local || slices.ContainsFunc(s.Paths(), inFolder) && !slices.ContainsFunc(s.Paths(), sameName)):
		return fmt.Sprintf("The recipe %s is not in %s. Add the file, or correct the name.", quote(name), quote(folder))
	}
	return ""
}
