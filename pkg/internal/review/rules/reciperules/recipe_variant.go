package reciperules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// RecipeVariant reports the points for which the launcher would newly find no variant, or several.
func RecipeVariant(p *rules.Pass) {
	for _, refs := range group.By(p.RecipeRefs, func(ref change.RecipeRef) string { return ref.Row.Config }) {
		found := group.FlatMap(refs, refusalsOf)
		if len(found) == 0 {
			continue
		}
		old := group.Set(group.FlatMap(p.BaseRefs(refs[0].Row.Config), refusalsOf), refusal.key)
		for _, same := range group.By(slices.DeleteFunc(found, func(r refusal) bool { return old[r.key()] }), refusal.subject) {
			reportRefusals(p, same)
		}
	}
	reportUnevenZips(p)
}

// refusal is a point that does not have exactly one variant of a recipe.
type refusal struct {
	recipe.Choice
	ref   change.RecipeRef
	point matrix.Point
}

// key matches a refusal at head with one at base. It leaves out the config's key and the settings that do not matter here.
func (r refusal) key() string {
	row, conc := r.point.Row, r.point.Conc
	if row.MultiNode() {
		conc = 0
	}
	return fmt.Sprintln(row.Label(), row.Layout(), conc, r.ref.Eval, len(r.Mismatches) > 0)
}

func (r refusal) subject() string {
	row := r.point.Row
	return fmt.Sprintln(row.Config, row.Label(), row.Layout(), r.ref.Path, r.ref.Selector, len(r.Mismatches) > 0)
}

func refusalsOf(ref change.RecipeRef) []refusal {
	if !ref.Local || !ref.Side.RecipesParse(ref.Row) {
		return nil
	}
	all := group.Map(ref.Row.Points, func(point matrix.Point) refusal { return refusal{ref.Choose(point.Conc), ref, point} })
	return group.Filter(all, func(r refusal) bool { return !r.Unsure && (len(r.Nearest) > 1 || len(r.Mismatches) > 0) })
}

// reportRefusals reports the points of one row that are refused for the same reason.
func reportRefusals(p *rules.Pass, same []refusal) {
	first, row := same[0], same[0].point.Row
	file, line := row.Path, first.point.Line
	if row.MultiNode() {
		line = first.ref.Line
	}
	if !slices.Contains(p.NewRows, row) && p.Edits(first.ref.File) {
		file, line = first.ref.File, first.Nearest[len(first.Nearest)-1].Line // the recipe was edited, and not the row
	}
	concs := group.Map(same, func(r refusal) int { return r.point.Conc })
	points := fmt.Sprintf("%s (%s) at concurrency %s", quote(row.Config), quote(cmp.Or(row.Layout(), row.Label())), wording.Numbers(concs))
	p.Report(file, line, first.subject(), "%s", first.describe(points)).IsAbout(first.subject(), fmt.Sprint(concs))
}

func (r refusal) describe(points string) string {
	if len(r.Mismatches) == 0 {
		hint := "Name one in the selector, or make them differ in `benchmark.env.CONC`."
		if r.point.Row.MultiNode() {
			hint = "Name one in the selector."
		}
		return fmt.Sprintf("%d variants of %s serve %s, such as %s and %s, and the launcher wants exactly one. %s",
			len(r.Nearest), quote(r.ref.Name()), points, quote(r.Nearest[0].Name), quote(r.Nearest[1].Name), hint)
	}
	differences := group.Map(r.Mismatches, func(m serving.Difference) string {
		return fmt.Sprintf("%s %s, not %s", m.Property, quote(m.Run.Value), quote(m.Row.Value))
	})
	nearest := "The recipe"
	if name := r.Nearest[0].Name; name != "" {
		nearest = "The nearest, " + quote(name) + ","
	}
	return fmt.Sprintf("No variant of %s serves %s, so the launcher would refuse it. %s has %s. Add a variant, or correct the row.",
		quote(r.ref.Name()), points, nearest, strings.Join(differences, "; "))
}

// reportUnevenZips reports the selected zip overrides whose lists newly differ in length.
func reportUnevenZips(p *rules.Pass) {
	seen := map[string]bool{}
	for _, ref := range p.RecipeRefs {
		for _, zip := range recipe.Selected(p.Head.YAML(ref.File).Root, ref.Selector) {
			if !recipe.IsZip(zip.Key) || seen[ref.File+zip.Key] {
				continue
			}
			seen[ref.File+zip.Key] = true
			short := shortList(zip.Value, recipe.ZipLength(zip.Value))
			if short.Value == nil {
				continue
			}
			if old := p.Base.YAML(p.BasePath(ref.File)).Root.Get(zip.Key); shortList(old, recipe.ZipLength(old)).Value == nil {
				p.Report(ref.File, short.Line, ref.Path+zip.Key,
					"In %s, %s lists %d values and another list %d, so the launcher would refuse it. Give each list one value, or one for every variant.",
					quote(zip.Key), quote(short.Key), len(short.Value.Elements()), recipe.ZipLength(zip.Value))
			}
		}
	}
}

// shortList returns the first field of an override whose list has several items, but fewer than length. It returns the zero Pair if there is none.
func shortList(override *yamlx.Node, length int) yamlx.Pair {
	return cmp.Or(group.Map(override.Fields(), func(field yamlx.Pair) yamlx.Pair {
		if items := len(field.Value.Elements()); items > 1 && items < length {
			return field
		}
		return shortList(field.Value, length)
	})...)
}
