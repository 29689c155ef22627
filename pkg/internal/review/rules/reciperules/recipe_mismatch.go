package reciperules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// RecipeMismatch reports the recipes that newly contradict their rows.
func RecipeMismatch(p *rules.Pass) {
	var added []mismatch
	for _, refs := range group.By(p.RecipeRefs, func(ref change.RecipeRef) string { return ref.Row.Config }) {
		added = append(added, newMismatches(p, refs)...)
	}
	for _, same := range group.By(added, mismatch.subject) {
		m, row := same[0], same[0].ref.Row
		hint := cmp.Or(m.hint, "The recipe decides what runs and the row what it is called, so make them agree.")
		if rows := len(group.Set(same, func(m mismatch) *matrix.Row { return m.ref.Row })); rows > 1 {
			hint += fmt.Sprintf(" The same goes for %s.", plural(rows-1, "more row"))
		}
		file, line := row.Path, m.rowLine
		if !slices.Contains(p.NewRows, row) {
			file, line = m.ref.File, m.inRecipe.Line // the recipe was edited, and not the row
		}
		p.Report(file, line, m.subject(), "%s has %s, but its recipe %s has `%s` %s. %s",
			quote(row.Config), m.rowSays, quote(m.ref.Name()), m.inRecipe.Source, quote(m.inRecipe.Written), hint).
			IsAbout(row.Config, m.inRecipe.Source, finding.Quotes(m.rowSays), m.inRecipe.Written)
	}
}

// mismatch is one thing that a row and its recipe disagree on.
type mismatch struct {
	ref change.RecipeRef
	// kind names what they disagree on. Unlike inRecipe.Source, it is the same in older and newer recipes.
	kind, rowSays string
	rowLine       int
	inRecipe      serving.Fact
	hint          string // "" for the usual one
}

func (m mismatch) subject() string {
	return fmt.Sprint(m.ref.Row.Config, " ", m.inRecipe.Source, " ", m.rowSays, " ", m.inRecipe.Written)
}

// key matches a mismatch at head with one at base.
func (m mismatch) key() string { return m.kind + " " + m.rowSays + " " + m.inRecipe.Written }

// newMismatches takes the references of one config, and returns the mismatches that the base did not have.
func newMismatches(p *rules.Pass, refs []change.RecipeRef) []mismatch {
	keysOf := func(old []change.RecipeRef) map[string]bool {
		return group.Set(group.FlatMap(old, mismatchesOf), mismatch.key)
	}
	// A recipe that is new to the config may be a deleted one under a new name.
	inDeleted := sync.OnceValue(func() map[string]bool {
		return keysOf(group.Filter(p.BaseRefs(refs[0].Row.Config), func(old change.RecipeRef) bool { return !p.Head.Has(path.Join(p.Head.Root, old.Path)) }))
	})
	return group.FlatMap(group.By(refs, func(ref change.RecipeRef) string { return ref.Path }), func(same []change.RecipeRef) []mismatch {
		found := group.FlatMap(same, mismatchesOf)
		if len(found) == 0 || isOverlaid(same[0]) {
			return nil
		}
		before := p.BaseRefsLike(same[0])
		old := keysOf(before)
		return slices.DeleteFunc(found, func(m mismatch) bool { return old[m.key()] || len(before) == 0 && inDeleted()[m.key()] })
	})
}

// isOverlaid reports whether a launcher of the row's GPU copies another folder's file to the recipe's path, so that the recipe may never run.
func isOverlaid(ref change.RecipeRef) bool {
	const folder = "/srt-slurm-recipes/"
	root, name, _ := strings.Cut(ref.File, folder)
	launchers := group.Filter(ref.Side.Paths(), func(file string) bool { return strings.Contains(file, "runners/launch_"+ref.Row.GPU()+"-") })
	return slices.ContainsFunc(group.FlatMap(launchers, func(file string) []shell.Call { return ref.Side.Script(file).Calls }), func(call shell.Call) bool {
		if call.Name() != "cp" || len(call.Words) < 3 {
			return false
		}
		_, from, _ := strings.Cut(call.Words[len(call.Words)-2].Text, folder)
		_, to, _ := strings.Cut(call.Words[len(call.Words)-1].Text, "recipes/")
		rest, isInside := strings.CutPrefix(name, path.Clean(to)+"/")
		return isInside && path.Clean(from) != path.Clean(to) && ref.Side.Has(path.Join(root, folder, from, rest))
	})
}

// mismatchesOf compares a row with the variants that its points run. If those
// are not known, it returns only the mismatches that every selected variant has.
func mismatchesOf(ref change.RecipeRef) []mismatch {
	variants, chosen := ref.Variants(), servingVariants(ref)
	if len(variants) == 0 {
		return nil
	}
	found := group.FlatMap(chosen, func(v *recipe.Variant) []mismatch { return compare(ref, v) })
	if chosen == nil {
		found = compare(ref, variants[0])
		for i := 1; i < len(variants) && len(found) > 0; i++ {
			kinds := group.Set(compare(ref, variants[i]), func(m mismatch) string { return m.kind })
			found = slices.DeleteFunc(found, func(m mismatch) bool { return !kinds[m.kind] })
		}
	}
	listed := group.FlatMap(variants, (*recipe.Variant).Concurrencies)
	unlisted := group.Filter(group.Map(ref.Row.Points, concurrencyOf), func(conc int) bool { return !slices.Contains(listed, conc) })
	if field := recipe.FieldAt(variants[0].Root, "benchmark", "concurrencies"); setsLoad(ref) && field.Node != nil && len(listed) > 0 && len(unlisted) > 0 {
		found = append(found, mismatch{ref, "concurrency", "concurrency " + wording.Numbers(unlisted), ref.Row.Points[0].Line, field.Fact(), ""})
	}
	return found
}

func concurrencyOf(point matrix.Point) int { return point.Conc }

// servingVariants returns the variants that a row's points run. It returns nil unless each point has exactly one.
func servingVariants(ref change.RecipeRef) []*recipe.Variant {
	var chosen []*recipe.Variant
	for _, point := range ref.Row.Points {
		choice := ref.Choose(point.Conc)
		if len(choice.Nearest) != 1 || len(choice.Mismatches) > 0 {
			return nil
		}
		chosen = append(chosen, choice.Nearest[0])
	}
	return group.Unique(chosen, group.Self)
}

// setsLoad reports whether the recipe must have the row's lengths and concurrencies. An eval-srt-recipe runs another load.
func setsLoad(ref change.RecipeRef) bool { return ref.Row.Scenario == matrix.FixedSeqLen && !ref.Eval }
