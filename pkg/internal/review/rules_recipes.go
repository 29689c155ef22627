package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var recipeMissing = Rule{
	ID: "recipe-missing", Level: config.Warning,
	Doc: "A `CONFIG_FILE` recipe's folder is in the repository, but no file of its name is anywhere under `benchmarks/`. For `srt-recipe` and `eval-srt-recipe` it is an error, and both the file and its selector must exist.",
	run: func(p *ruleRun) {
		for _, same := range group.By(p.recipes, func(use recipeUse) string { return use.row.Config + use.Path + use.Selector }) {
			use := same[0]
			absence := p.absence(p.head, use)
			if absence == "" || slices.ContainsFunc(p.baseUses(use), func(old recipeUse) bool { return old.Selector == use.Selector && p.absence(p.base, old) != "" }) {
				continue
			}
			finding := p.report(use.row.Path, use.Line, use.row.Config+use.Path+use.Selector, "%s", absence)
			if use.Local {
				finding.Severity = config.Error
			}
		}
	},
}

// absence says how a recipe is missing, or is "".
func (c *change) absence(s *side, use recipeUse) string {
	if s.commit.Has(use.file) {
		if use.Local && use.Selector != "" && c.reader.yaml(s.commit, use.file).fault == nil && len(c.variants(s, use)) == 0 {
			return fmt.Sprintf("The selector %s selects nothing in %s. Name one of its top-level keys, with an index that its lists have.", quote(use.Selector), quote(use.file))
		}
		return ""
	}
	inFolder := func(file string) bool { return strings.HasPrefix(file, path.Dir(use.file)+"/") }
	// Launchers copy folders about, so a file of the same name may well be the one.
	sameName := func(file string) bool { return s.inBenchmarks(file) && path.Base(file) == path.Base(use.file) }
	if !use.Local && (!slices.ContainsFunc(s.commit.Paths(), inFolder) || slices.ContainsFunc(s.commit.Paths(), sameName)) {
		return ""
	}
	return fmt.Sprintf("The recipe %s is not in %s. Add the file, or correct the name.", quote(path.Base(use.file)), quote(path.Dir(use.file)))
}

func (s *side) inBenchmarks(file string) bool {
	return strings.HasPrefix(file, path.Join(s.layout.Root, "benchmarks")+"/")
}

// contradiction is one thing that a row and its recipe disagree on.
type contradiction struct {
	use recipeUse
	// kind is the same in every form of recipe, while field is this recipe's name for it.
	kind, field         string
	rowSays, recipeSays string
	rowLine, recipeLine int
	cure                string // if there is a better one than to make the two agree
}

func (c contradiction) subject() string {
	return fmt.Sprint(c.use.row.Config, " ", c.field, " ", c.rowSays, " ", c.recipeSays)
}

func (c contradiction) fact() string { return c.kind + " " + c.rowSays + " " + c.recipeSays }

var recipeMismatch = Rule{
	ID: "recipe-mismatch", Level: config.Warning,
	Doc: "A recipe contradicts its row, whichever of the two changed: in `model.container` (unless that is an alias), `gpu_type`, or a role's number of workers, DP attention or parallel size. " +
		"Or a role has too few GPUs for its workers, or a whole node too many, unless the roles share nodes. " +
		"For fixed lengths, also `benchmark.isl` or `osl`, a concurrency that `benchmark.concurrencies` lacks, or a context length under `isl` + `osl` (`isl` for prefill).",
	run: func(p *ruleRun) {
		var fresh []contradiction
		for _, uses := range group.By(p.recipes, func(use recipeUse) string { return use.row.Config }) {
			fresh = append(fresh, p.newContradictions(uses)...)
		}
		for _, same := range group.By(fresh, contradiction.subject) {
			c, others := same[0], ""
			if rows := len(group.By(same, func(c contradiction) *matrix.Row { return c.use.row })); rows > 1 {
				others = fmt.Sprintf(" The same goes for %s.", plural(rows-1, "more row"))
			}
			file, line := c.use.row.Path, c.rowLine
			if !slices.Contains(p.newRows, c.use.row) {
				file, line = c.use.file, c.recipeLine // that is where the edit is
			}
			cure := cmp.Or(c.cure, "The recipe decides what runs and the row what it is called, so make them agree.")
			p.report(file, line, c.subject(), "%s has %s, but its recipe %s has `%s` %s. %s%s",
				quote(c.use.row.Config), c.rowSays, quote(c.use.Name()), c.field, quote(c.recipeSays), cure, others).isAbout(c.use.row.Config, c.field, quotesIn(c.rowSays), c.recipeSays)
		}
	},
}

// newContradictions returns those of one config's uses that the base did not have.
func (c *change) newContradictions(uses []recipeUse) []contradiction {
	var fresh []contradiction
	var moved map[string]bool
	for _, same := range group.By(uses, func(use recipeUse) string { return use.Path }) {
		var found []contradiction
		for _, use := range same {
			found = append(found, c.contradictions(c.head, use)...)
		}
		if len(found) == 0 {
			continue
		}
		was := c.baseUses(same[0])
		old := c.baseFacts(was)
		if len(was) == 0 {
			if moved == nil {
				moved = c.baseFacts(c.usesOfGoneRecipes(same[0].row.Config))
			}
			old = moved
		}
		fresh = append(fresh, slices.DeleteFunc(found, func(c contradiction) bool { return old[c.fact()] })...)
	}
	return fresh
}

// usesOfGoneRecipes returns a config's uses at base of files that the head lacks,
// which a new file may have taken over.
func (c *change) usesOfGoneRecipes(key string) []recipeUse {
	var uses []recipeUse
	if cfg := c.formerConfig(key); cfg != nil {
		for _, row := range cfg.Rows {
			uses = append(uses, c.base.recipesOf(row)...)
		}
	}
	return slices.DeleteFunc(uses, func(use recipeUse) bool { return c.Head.Has(path.Join(c.head.layout.Root, use.Path)) })
}

func (c *change) baseFacts(uses []recipeUse) map[string]bool {
	facts := map[string]bool{}
	for _, use := range uses {
		for _, found := range c.contradictions(c.base, use) {
			facts[found.fact()] = true
		}
	}
	return facts
}

// onlyForEvals reports whether the use is the row's eval-srt-recipe, which runs
// the same workers under another load.
func (u recipeUse) onlyForEvals() bool {
	isNamedBy := func(field string) bool {
		file, selector, _ := strings.Cut(u.row.Settings.Get(field).Str(), ":")
		return selector == u.Selector && strings.HasSuffix(u.Path, "/"+path.Clean(file))
	}
	return isNamedBy("eval-srt-recipe") && !isNamedBy("srt-recipe")
}

// servingVariants returns the one variant of each of a row's points, or none if any point has not just one.
func (c *change) servingVariants(s *side, use recipeUse) []*variant {
	var serving []*variant
	for _, point := range use.row.Points {
		chosen := c.choose(s, use, point.Conc)
		if len(chosen.nearest) != 1 || len(chosen.misfits) > 0 {
			return nil
		}
		if !slices.Contains(serving, chosen.nearest[0]) {
			serving = append(serving, chosen.nearest[0])
		}
	}
	return serving
}

// auditVariants looks at the variants that the row's points run. Where those are not
// known, it returns only what is true of every one that the use selects.
func (c *change) auditVariants(s *side, use recipeUse) []contradiction {
	var found []contradiction
	if serving := c.servingVariants(s, use); serving != nil {
		for _, v := range serving {
			found = append(found, auditRecipe(use, v.recipe)...)
		}
		return found
	}
	variants := c.variants(s, use)
	found = auditRecipe(use, firstOf(variants))
	for i := 1; i < len(variants) && len(found) > 0; i++ {
		also := auditRecipe(use, variants[i])
		found = slices.DeleteFunc(found, func(one contradiction) bool {
			return !slices.ContainsFunc(also, func(other contradiction) bool { return other.kind == one.kind })
		})
	}
	return found
}

func (c *change) contradictions(s *side, use recipeUse) []contradiction {
	variants, row, found := c.variants(s, use), use.row, c.auditVariants(s, use)
	if row.Scenario != matrix.FixedSeqLen || use.onlyForEvals() {
		return found
	}
	var listed, lacking []int
	for _, variant := range variants {
		listed = append(listed, recipeConcurrencies(variant)...)
	}
	for _, point := range row.Points {
		if !slices.Contains(listed, point.Conc) {
			lacking = append(lacking, point.Conc)
		}
	}
	if theirs := firstOf(variants).Get("benchmark", "concurrencies"); theirs != nil && len(listed) > 0 && len(lacking) > 0 {
		found = append(found, contradiction{
			use: use, kind: "concurrency", field: "benchmark.concurrencies",
			rowSays: "concurrency " + listNumbers(lacking), recipeSays: theirs.String(), rowLine: row.Points[0].Line, recipeLine: theirs.Line,
		})
	}
	return found
}

func auditRecipe(use recipeUse, recipe *yamlx.Node) []contradiction {
	audit, row := recipeAudit{use: use, recipe: recipe}, use.row
	audit.compare("image", "the image", row.Settings.Get("image"), roleFieldAt(recipe, "model", "container"), sameContainer)
	theirs := roleFieldAt(recipe, "resources", "gpu_type")
	if own, other := gpuKindOf(row.GPU()), gpuKindOf(theirs.Str()); own != "" && other != "" && own != other {
		audit.add("gpu", "the GPU "+quote(row.GPU()), row.Settings.Get("runner"), theirs, theirs.Text)
	}
	for _, name := range []string{"prefill", "decode", "agg"} {
		audit.checkRole(workerRoleOf(recipe, name))
	}
	if row.Scenario == matrix.FixedSeqLen && !use.onlyForEvals() {
		for _, length := range []string{"isl", "osl"} {
			audit.compare(length, "`"+length+"`", row.Settings.Get(length), roleFieldAt(recipe, "benchmark", length), sameCount)
		}
	}
	return audit.found
}

func firstOf(nodes []*yamlx.Node) *yamlx.Node {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[0]
}

func sameCount(own, theirs *yamlx.Node) bool {
	a, _ := own.Int()
	b, isNumber := theirs.Int()
	return !isNumber || a == b
}

func sameContainer(own, theirs *yamlx.Node) bool {
	if imageFault(theirs.Text) != "" || strings.ContainsAny(theirs.Text, "${") {
		return true // an alias, which the launcher resolves
	}
	a, b := parseImage(own.Text), parseImage(theirs.Text)
	if a.digest != "" && b.digest != "" {
		return a.digest == b.digest
	}
	return a.name == b.name && a.tag == b.tag
}
