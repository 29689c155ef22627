package review

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var recipeMissing = Rule{
	ID: "recipe-missing", Level: config.Warning,
	Doc: "A `CONFIG_FILE` recipe's folder is in the repository, but no file of its name is anywhere under `benchmarks/`. For `srt-recipe` it is an error, and both the file and its selector must exist.",
	run: func(p *ruleRun) {
		for _, same := range group.By(p.recipes, func(use recipeUse) string { return use.row.Config + use.Path + use.Selector }) {
			use := same[0]
			absence := p.absence(p.head, use)
			if absence == "" || slices.ContainsFunc(p.baseUses(use), func(old recipeUse) bool { return old.Selector == use.Selector && p.absence(p.base, old) != "" }) {
				continue
			}
			if finding := p.report(use.row.Path, use.Line, use.row.Config+use.Path+use.Selector, "%s", absence); use.Local {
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
	// Launchers copy folders about, so a sameName may well be the one.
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
	use                 recipeUse
	field               string
	rowSays, recipeSays string
	rowLine, recipeLine int
}

func (c contradiction) subject() string {
	return fmt.Sprint(c.use.row.Config, " ", c.field, " ", c.rowSays, " ", c.recipeSays)
}

var recipeMismatch = Rule{
	ID: "recipe-mismatch", Level: config.Warning,
	Doc: "A recipe contradicts its row, whichever of the two changed: in `model.container` (unless that is an alias), in `resources.prefill_workers` or `decode_workers`, " +
		"or, for fixed lengths, in `benchmark.isl` or `osl` or a concurrency that `benchmark.concurrencies` lacks.",
	run: func(p *ruleRun) {
		var fresh []contradiction
		for _, use := range p.recipes {
			for _, found := range p.contradictions(p.head, use) {
				old := slices.ContainsFunc(p.baseUses(use), func(was recipeUse) bool {
					return slices.ContainsFunc(p.contradictions(p.base, was), func(c contradiction) bool { return c.subject() == found.subject() })
				})
				if !old {
					fresh = append(fresh, found)
				}
			}
		}
		for _, same := range group.By(fresh, contradiction.subject) {
			c, others := same[0], ""
			if len(same) > 1 {
				others = fmt.Sprintf(" The same goes for %s.", plural(len(same)-1, "more row"))
			}
			file, line := c.use.row.Path, c.rowLine
			if !slices.Contains(p.newRows, c.use.row) {
				file, line = c.use.file, c.recipeLine // that is where the edit is
			}
			p.report(file, line, c.subject(), "%s has %s, but its recipe %s has `%s` %s. The recipe decides what runs and the row what it is called, so make them agree.%s",
				quote(c.use.row.Config), c.rowSays, quote(c.use.Name()), c.field, quote(c.recipeSays), others).isAbout(c.use.row.Config, c.field, quotesIn(c.rowSays), c.recipeSays)
		}
	},
}

// contradictions holds only what is true of every recipe that the use selects.
func (c *change) contradictions(s *side, use recipeUse) []contradiction {
	variants, row := c.variants(s, use), use.row
	var found []contradiction
	compare := func(field, name string, own *yamlx.Node, agree func(own, theirs *yamlx.Node) bool) {
		keys := strings.Split(field, ".")
		agrees := func(variant *yamlx.Node) bool {
			return !variant.Get(keys...).IsScalar() || agree(own, variant.Get(keys...))
		}
		if own.IsScalar() && len(variants) > 0 && !slices.ContainsFunc(variants, agrees) {
			theirs := variants[0].Get(keys...)
			found = append(found, contradiction{use, field, name + " " + quote(own.String()), theirs.String(), own.Line, theirs.Line})
		}
	}
	compare("model.container", "the image", row.Settings.Get("image"), sameContainer)
	for _, role := range []string{"prefill", "decode"} {
		compare("resources."+role+"_workers", "`"+role+".num-worker`", row.Settings.Get(role, "num-worker"), sameCount)
	}
	if row.Scenario != matrix.FixedSeqLen {
		return found
	}
	for _, length := range []string{"isl", "osl"} {
		compare("benchmark."+length, "`"+length+"`", row.Settings.Get(length), sameCount)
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
		found = append(found, contradiction{use, "benchmark.concurrencies", "concurrency " + listNumbers(lacking), theirs.String(), row.Points[0].Line, theirs.Line})
	}
	return found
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
