package review

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/review/internal/recipe"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Alignment is a vLLM launch beside its model's official recipe.
type Alignment struct {
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Model string `json:"model"`
	GPU   string `json:"gpu"`
	recipe.Comparison

	launch launch.Launch
}

// Differs reports whether the launch departs from a recipe, or runs on a GPU that it does not vouch for.
func (a Alignment) Differs() bool {
	return a.Recipe != "" && (len(a.Missing)+len(a.Different) > 0 || !a.Verified)
}

// Describe sums the alignment up in the manner of a finding's message.
func (a Alignment) Describe() string {
	if a.Recipe == "" {
		return fmt.Sprintf("There is no official recipe for %s.", quote(a.Model))
	}
	name := strings.TrimSuffix(strings.TrimPrefix(a.Recipe, "models/"), ".yaml")
	text := fmt.Sprintf("Against the recipe %s, variant %s:", quote(name), quote(a.Variant))
	list := func(title string, items []string) {
		if len(items) > 0 {
			text += fmt.Sprintf(" %s %s.", title, strings.Join(items[:min(len(items), 20)], ", "))
		}
	}
	var different []string
	for _, d := range a.Different {
		different = append(different, fmt.Sprintf("%s is %s, not %s", quote(d.Name), quote(d.Launch), quote(d.Recipe)))
	}
	list("Missing:", yamlx.QuoteEach(a.Missing))
	list("Different:", different)
	list("Depends on a shell variable, so not known:", yamlx.QuoteEach(a.NotKnown))
	list("Matching:", yamlx.QuoteEach(a.Matching))
	list("Only in the launch:", yamlx.QuoteEach(a.Extra))
	if a.Verified {
		return text + fmt.Sprintf(" %s is verified.", quote(a.GPU))
	}
	list(quote(a.GPU)+" is not verified; the recipe lists", yamlx.QuoteEach(a.VerifiedGPUs))
	if len(a.VerifiedGPUs) == 0 {
		text += " The recipe lists no GPU as verified."
	}
	return text
}

var recipeAlignment = Rule{
	ID: "recipe-alignment", Level: config.Notice,
	Doc: "A new or edited vLLM launch lacks or changes something that the model's official recipe has, or its GPU is not among the recipe's verified ones. " +
		"It only advises, as there are good reasons to depart from a recipe. It needs `recipes` in the settings, or `check --recipes`.",
	run: func(p *ruleRun) {
		for _, a := range p.alignments {
			if a.Differs() {
				p.report(a.Path, a.Line, a.Path+a.Model+a.GPU, "%s Follow the recipe, or say in the pull request why not.", a.Describe()).
					isAbout(a.Path, a.Model, a.GPU, strings.ReplaceAll(fmt.Sprint(a.Missing), "--no-", "--")+" "+fmt.Sprint(a.Different))
			}
		}
		if p.recipesErr != nil {
			first := p.launches()[0]
			p.report(first.Path, first.Line, "unread", "The official recipes could not be read, so this launch was not compared with them: %s.", quote(p.recipesErr.Error()))
		}
	},
}

func isWorkload(file string) bool { return path.Dir(file) == "workloads" && path.Ext(file) == ".yaml" }

// launches returns those that the change writes, or puts to a new model or GPU.
func (c *change) launches() []Alignment {
	var all []Alignment
	add := func(file, model, gpu string, launches ...launch.Launch) {
		for _, l := range launches {
			a := Alignment{Path: file, Line: l.Line, Model: cmp.Or(model, l.Model), GPU: strings.ToLower(gpu), launch: l}
			if !slices.ContainsFunc(all, func(o Alignment) bool {
				return o.Path == a.Path && o.Line == a.Line && o.Model == a.Model && o.GPU == a.GPU
			}) {
				all = append(all, a)
			}
		}
	}
	for _, file := range c.workloads {
		root := c.reader.yaml(c.Head, file).Root
		if l, serves := launch.FromWorkload(root); serves {
			add(file, "", root.Get("gpu").Str(), l)
		}
	}
	repurposed := map[string]bool{}
	for _, row := range c.newValues("model", "runner", "framework") {
		repurposed[row.Config] = true
	}
	type served struct {
		variant    *variant
		model, gpu string
	}
	seen := map[served]bool{}
	fresh := c.diff.New()
	for i, point := range slices.Concat(fresh, c.diff.Touched) {
		row, model := point.Row, point.Row.Settings.Get("model").Str()
		if !strings.Contains(row.Settings.Get("framework").Str(), "vllm") {
			continue
		}
		touched := i >= len(fresh)
		for _, use := range c.head.recipesOf(row) {
			for _, v := range c.choose(c.head, use, point.Conc).nearest {
				key := served{v, model, row.GPU()}
				if !seen[key] && (repurposed[row.Config] || c.isWritten(use, v, touched)) {
					add(use.file, model, row.GPU(), launch.FromRoles(v.recipe)...)
				}
				seen[key] = true
			}
		}
		for _, file := range c.scriptsRun(c.head, row) {
			if repurposed[row.Config] || c.Base.BlobID(c.basePath(file)) != c.Head.BlobID(file) {
				add(file, model, row.GPU(), c.script(c.Head, file).Launches()...)
			}
		}
	}
	return all
}

// isWritten reports whether the base's file offers the row no such variant.
func (c *change) isWritten(use recipeUse, v *variant, touched bool) bool {
	old := use
	if old.file = c.basePath(use.file); !touched && c.Base.BlobID(old.file) == c.Head.BlobID(use.file) {
		return false
	}
	before := c.candidates(c.base, old)
	return c.spend(use.file, len(before)*comparisonWeight) && !slices.ContainsFunc(before, func(was *variant) bool { return was.digest() == v.digest() })
}

// align has a reader of its own, as recipes that cannot be read must not fail the review.
func (c *change) align() ([]Alignment, error) {
	if c.Recipes == nil || c.Settings.Rules["recipe-alignment"] == config.Off {
		return []Alignment{}, nil
	}
	alignments := append([]Alignment{}, c.launches()...)
	if len(alignments) == 0 {
		return alignments, nil
	}
	source, err := c.Recipes(c.reader.ctx)
	if err == nil && !source.Has(recipe.TaxonomyFile) {
		err = errors.New("there is no " + recipe.TaxonomyFile + " at the top")
	}
	if err != nil {
		return []Alignment{}, err
	}
	r := newReader(c.reader.ctx, c.reader.cache)
	defer r.close()
	book := recipe.Book{Paths: source.Paths(), Read: func(file string) *yamlx.Node { return r.yaml(source, file).Root }}
	for i := range alignments {
		a := &alignments[i]
		if a.Comparison = book.Compare(a.launch, a.Model, a.GPU); r.err() != nil {
			return []Alignment{}, r.err()
		}
	}
	return alignments, nil
}
