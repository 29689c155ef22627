package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

var recipeVariant = Rule{
	ID: "recipe-variant", Level: config.Warning,
	Doc: "No variant of an `srt-recipe` serves a point, or more than one does, so the launcher would refuse it. " +
		"A multi-node selector must name exactly one, and the lists of a `zip_override_*` must be equally long, but for those of one item. For a single-node point, nothing is reported where the recipe has no engine or no flags.",
	run: func(p *ruleRun) {
		var fresh []refusal
		old := map[string]map[refusalKey]bool{}
		for _, use := range p.recipes {
			for _, r := range p.refusals(p.head, use) {
				key := use.row.Config
				if old[key] == nil {
					old[key] = p.baseRefusals(key)
				}
				if !old[key][r.key()] {
					fresh = append(fresh, r)
				}
			}
		}
		for _, same := range group.By(fresh, refusal.subject) {
			p.reportRefusals(same)
		}
		p.reportUnevenZips()
	},
}

// reportUnevenZips tells of the zips in use that the launcher cannot expand, unless the base's are as uneven.
func (p *ruleRun) reportUnevenZips() {
	told := map[string]bool{}
	for _, use := range p.recipes {
		pattern, _, _ := strings.Cut(use.Selector, "[")
		for _, zip := range p.reader.yaml(p.Head, use.file).Root.Fields() {
			if !strings.HasPrefix(zip.Key, "zip_") || !selects(pattern, zip.Key) || told[use.file+zip.Key] {
				continue
			}
			told[use.file+zip.Key] = true
			short, uneven := shortList(zip.Value, zipLength(zip.Value))
			if !uneven {
				continue
			}
			old := p.reader.yaml(p.Base, p.basePath(use.file)).Root.Get(zip.Key)
			if _, was := shortList(old, zipLength(old)); !was {
				p.report(use.file, short.Line, use.Path+zip.Key, "In %s, %s lists %d values and another list %d, so the launcher would refuse it. Give each list one value, or one for every variant.",
					quote(zip.Key), quote(short.Key), len(short.Value.Elements()), zipLength(zip.Value))
			}
		}
	}
}

// refusal is a point that has not exactly one variant of a recipe.
type refusal struct {
	choice
	use   recipeUse
	point matrix.Point
}

// refusalKey stays the same through a change of settings that has no bearing on the refusal.
type refusalKey struct {
	matrix.Curve
	conc           int
	layout         string
	eval, unserved bool
}

func (r refusal) key() refusalKey {
	key := refusalKey{r.point.Row.Curve, r.point.Conc, r.point.Row.Layout(), r.use.Eval, len(r.misfits) > 0}
	key.Config = "" // it may be renamed
	if r.point.Row.MultiNode() {
		key.conc = 0
	}
	return key
}

func (r refusal) subject() string {
	row := r.point.Row
	return fmt.Sprintln(row.Config, row.Label(), row.Layout(), r.use.Path, r.use.Selector, len(r.misfits) > 0)
}

func (c *change) refusals(s *side, use recipeUse) []refusal {
	if !use.Local || c.hasRecipeFault(s, use.row) {
		return nil
	}
	var found []refusal
	for _, point := range use.row.Points {
		if chosen := c.choose(s, use, point.Conc); !chosen.unsure && (len(chosen.nearest) > 1 || len(chosen.misfits) > 0) {
			found = append(found, refusal{chosen, use, point})
		}
	}
	return found
}

func (c *change) baseRefusals(configKey string) map[refusalKey]bool {
	keys := map[refusalKey]bool{}
	for _, row := range rowsOf(c.formerConfig(configKey).Points()) {
		for _, use := range c.base.recipesOf(row) {
			for _, r := range c.refusals(c.base, use) {
				keys[r.key()] = true
			}
		}
	}
	return keys
}

// reportRefusals tells of one row's points that are refused in the same way.
func (p *ruleRun) reportRefusals(same []refusal) {
	first, row := same[0], same[0].point.Row
	var concs []int
	for _, r := range same {
		concs = append(concs, r.point.Conc)
	}
	point := fmt.Sprintf("%s (%s) at concurrency %s", quote(row.Config), quote(cmp.Or(row.Layout(), row.Label())), listNumbers(concs))
	file, line := row.Path, first.point.Line
	if row.MultiNode() {
		line = first.use.Line
	}
	if !slices.Contains(p.newRows, row) && p.Base.BlobID(first.use.file) != p.Head.BlobID(first.use.file) {
		file, line = first.use.file, first.nearest[len(first.nearest)-1].line // that is where the edit is
	}
	p.report(file, line, first.subject(), "%s", first.describe(point)).isAbout(first.subject(), fmt.Sprint(concs))
}

func (r refusal) describe(point string) string {
	if len(r.misfits) == 0 {
		cure := "Name one in the selector, or make them differ in `benchmark.env.CONC`."
		if r.point.Row.MultiNode() {
			cure = "Name one in the selector."
		}
		return fmt.Sprintf("%d variants of %s serve %s, such as %s and %s, and the launcher wants exactly one. %s",
			len(r.nearest), quote(r.use.Name()), point, quote(r.nearest[0].name), quote(r.nearest[1].name), cure)
	}
	var differences []string
	for _, m := range r.misfits {
		differences = append(differences, fmt.Sprintf("%s %s, not %s", m.name, quote(m.offered), quote(m.value)))
	}
	nearest := "The recipe"
	if name := r.nearest[0].name; name != "" {
		nearest = "The nearest, " + quote(name) + ","
	}
	return fmt.Sprintf("No variant of %s serves %s, so the launcher would refuse it. %s has %s. Add a variant, or correct the row.",
		quote(r.use.Name()), point, nearest, strings.Join(differences, "; "))
}
