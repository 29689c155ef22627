package review

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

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

// loadRecipes parses the recipes behind the points that are new, or whose files are edited.
func (c *change) loadRecipes() error {
	for _, row := range rowsOf(append(c.diff.New(), c.memo.edited...)) {
		uses := c.head.recipesOf(row)
		c.recipes = append(c.recipes, uses...)
		if len(uses) > 0 {
			for _, file := range c.head.sharedBlocks(row) {
				c.noteFault(c.reader.yaml(c.Head, file), path.Join(c.base.layout.Root, sharedFolder, path.Base(file)), file)
			}
		}
	}
	files := iter.Mapper[recipeUse, *parsed]{MaxGoroutines: parallelReads}.Map(c.recipes, func(use *recipeUse) *parsed {
		return c.reader.yaml(c.Head, use.file)
	})
	work := 0
	for i, use := range c.recipes {
		work += expandedWeight(files[i], use.Selector, 0)
		if work > maxRecipeBytes {
			return pastRecipeLimit(use.file)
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

// expandedWeight is about what a file's selected variants weigh, each over a block that weighs under.
func expandedWeight(file *parsed, selector string, under int) int {
	count := 1
	pattern, _, indexed := strings.Cut(selector, "[")
	for _, override := range file.Root.Fields() {
		if selects(pattern, override.Key) && !indexed && strings.HasPrefix(override.Key, "zip_") {
			count += zipLength(override.Value)
		} else if selects(pattern, override.Key) {
			count++
		}
	}
	return count * (file.weight + under)
}

func pastRecipeLimit(file string) *pastLimit {
	return pastLimitAt(file, "The recipes behind the changed points, with their overrides laid out for each row, are past the limit. Give each row a selector, or split the file.")
}

// baseUses returns the base's uses of the same recipe by the same config.
func (c *change) baseUses(use recipeUse) []recipeUse {
	var uses []recipeUse
	if cfg := c.formerConfig(use.row.Config); cfg != nil {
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

// variants returns the recipes that a use selects from its file, each over the row's
// shared blocks: none if the file or the selector is missing.
func (c *change) variants(s *side, use recipeUse) []*yamlx.Node {
	var recipes []*yamlx.Node
	for _, candidate := range c.candidates(s, use) {
		recipes = append(recipes, candidate.recipe)
	}
	return recipes
}

var number = lazy.Regexp(`\d+`)

// recipeConcurrencies reads benchmark.concurrencies: a list, or text like "4x8x16".
func recipeConcurrencies(recipe *yamlx.Node) []int {
	var values []int
	for _, text := range number().FindAllString(recipe.Get("benchmark", "concurrencies").String(), -1) {
		if value, err := strconv.Atoi(text); err == nil {
			values = append(values, value)
		}
	}
	return values
}
