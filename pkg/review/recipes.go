package review

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// recipeUse is a head row with one recipe that it names.
type recipeUse struct {
	matrix.Recipe
	row  *matrix.Row
	file string // from the repository's top
}

func (s *side) recipesOf(row *matrix.Row) []recipeUse {
	var uses []recipeUse
	for _, recipe := range row.Recipes() {
		uses = append(uses, recipeUse{recipe, row, path.Join(s.layout.Root, recipe.Path)})
	}
	return uses
}

// loadRecipes parses the recipes behind the points that are new or touched.
func (c *change) loadRecipes() error {
	for _, row := range rowsOf(append(c.diff.New(), c.diff.Touched...)) {
		c.recipes = append(c.recipes, c.head.recipesOf(row)...)
	}
	files := iter.Mapper[recipeUse, *parsed]{MaxGoroutines: parallelReads}.Map(c.recipes, func(use *recipeUse) *parsed {
		return c.reader.yaml(c.Head, use.file)
	})
	work := 0
	for i, use := range c.recipes {
		for _, override := range files[i].Root.Fields() {
			if strings.Contains(override.Key, "override") && use.Selector == "" || matrix.Fits(use.Selector, override.Key) {
				work += zipLength(override.Value) * files[i].weight
			}
		}
		if work += files[i].weight; work > maxRecipeBytes {
			return pastLimitAt(use.file, "The recipes behind the changed points, with their overrides laid out for each row, are past the limit. Give each row a selector, or split the file.")
		}
		if files[i].fault != nil {
			basePath := ""
			if old := c.baseUses(use); len(old) > 0 {
				basePath = old[0].file
			}
			c.noteFault(files[i], basePath, use.file)
		}
	}
	return nil
}

// baseUses returns the base's uses of the same recipe by the same config.
func (c *change) baseUses(use recipeUse) []recipeUse {
	var uses []recipeUse
	if cfg := c.base.matrix.Config(use.row.Config); cfg != nil {
		for _, row := range cfg.Rows {
			uses = append(uses, slices.DeleteFunc(c.base.recipesOf(row), func(old recipeUse) bool { return old.Path != use.Path })...)
		}
	}
	return uses
}

func rowsOf(points []matrix.Point) []*matrix.Row {
	var rows []*matrix.Row
	seen := map[*matrix.Row]bool{}
	for _, point := range points {
		if !seen[point.Row] {
			seen[point.Row] = true
			rows = append(rows, point.Row)
		}
	}
	return rows
}

// variants returns the recipes that a use selects from its file: none if the
// file or the selector is missing.
func (c *change) variants(s *side, use recipeUse) []*yamlx.Node {
	return selectVariants(c.reader.yaml(s.commit, use.file).Root, use.Selector)
}

var indexedSelector = regexp.MustCompile(`^(.*)\[(\d+)\]$`)

func selectVariants(root *yamlx.Node, selector string) []*yamlx.Node {
	base := root.Get("base")
	switch {
	case !root.Is(yamlx.Map):
		return nil
	case selector == "" && base == nil:
		return []*yamlx.Node{root}
	case selector == "" && slices.ContainsFunc(root.Pairs, func(p yamlx.Pair) bool { return strings.Contains(p.Key, "override") }):
		selector = "*override*"
	case selector == "":
		selector = "base"
	}
	index := -1
	if match := indexedSelector.FindStringSubmatch(selector); match != nil {
		selector = match[1]
		index, _ = strconv.Atoi(match[2]) // too large a number becomes one that no list has
	}
	var variants []*yamlx.Node
	for _, pair := range root.Pairs {
		if !matrix.Fits(selector, pair.Key) {
			continue
		}
		if !strings.HasPrefix(pair.Key, "zip_") && index < 0 {
			variants = append(variants, layOver(base, pair.Value))
			continue
		}
		for i := range zipLength(pair.Value) {
			if index < 0 || i == index {
				variants = append(variants, layOver(base, zipItem(pair.Value, i)))
			}
		}
	}
	return variants
}

func layOver(base, over *yamlx.Node) *yamlx.Node {
	if over.Is(yamlx.Null) {
		return base
	}
	if !base.Is(yamlx.Map) || !over.Is(yamlx.Map) {
		return over
	}
	merged := &yamlx.Node{Kind: yamlx.Map, Line: over.Line, Pairs: slices.Clone(base.Pairs)}
	places := make(map[string]int, len(base.Pairs))
	for at, pair := range base.Pairs {
		places[pair.Key] = at
	}
	for _, pair := range over.Pairs {
		at, inBase := places[pair.Key]
		if !inBase {
			merged.Pairs = append(merged.Pairs, pair)
			continue
		}
		if !pair.Value.Is(yamlx.Null) {
			pair.Value = layOver(merged.Pairs[at].Value, pair.Value)
		}
		merged.Pairs[at] = pair
	}
	return merged
}

// zipLength returns the length of the longest list in an override.
func zipLength(node *yamlx.Node) int {
	length := max(len(node.Elements()), 1)
	for _, pair := range node.Fields() {
		length = max(length, zipLength(pair.Value))
	}
	return length
}

// zipItem takes one item of each list. A list of one serves every index.
func zipItem(node *yamlx.Node, index int) *yamlx.Node {
	if items := node.Elements(); len(items) > 0 {
		return items[min(index, len(items)-1)]
	}
	if !node.Is(yamlx.Map) {
		return node
	}
	item := &yamlx.Node{Kind: yamlx.Map, Line: node.Line, Pairs: slices.Clone(node.Pairs)}
	for i, pair := range item.Pairs {
		item.Pairs[i].Value = zipItem(pair.Value, index)
	}
	return item
}

var number = regexp.MustCompile(`\d+`)

// recipeConcurrencies reads benchmark.concurrencies: a list, or text like "4x8x16".
func recipeConcurrencies(recipe *yamlx.Node) []int {
	var values []int
	for _, text := range number.FindAllString(recipe.Get("benchmark", "concurrencies").String(), -1) {
		if value, err := strconv.Atoi(text); err == nil {
			values = append(values, value)
		}
	}
	return values
}
