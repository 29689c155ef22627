package change

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// RecipeRef is one row's reference to a recipe, on one side.
type RecipeRef struct {
	matrix.Recipe
	Side *Side
	Row  *matrix.Row
	File string // from the repository's top
}

// RecipesOf returns the recipes that a row names.
func (s *Side) RecipesOf(row *matrix.Row) []RecipeRef {
	return group.Map(row.Recipes(), func(r matrix.Recipe) RecipeRef { return RecipeRef{r, s, row, path.Join(s.Root, r.Path)} })
}

func (s *Side) sharedBlocks(row *matrix.Row) []string {
	return group.Filter(group.Map(recipe.SharedBlocks(row), s.sharedBlockPath), s.Has)
}

func (s *Side) sharedBlockPath(name string) string {
	return path.Join(s.Root, recipe.SharedFolder, name)
}

// RecipeFiles returns the files of a row's recipes, followed by its shared blocks.
func (s *Side) RecipeFiles(row *matrix.Row) []string {
	if len(row.Recipes()) == 0 {
		return nil
	}
	return append(s.Files.Of(row), s.sharedBlocks(row)...)
}

// RecipesParse reports whether all of a row's recipes and shared blocks parse.
func (s *Side) RecipesParse(row *matrix.Row) bool {
	return !slices.ContainsFunc(s.RecipeFiles(row), func(file string) bool { return s.YAML(file).Fault != nil })
}

type variantsKey struct{ blob, selector, sharedBlobs string }

// Variants returns the variants that the reference selects. There are none if the file or the selector is missing.
func (r RecipeRef) Variants() []*recipe.Variant {
	s, blocks := r.Side, r.Side.sharedBlocks(r.Row)
	key := variantsKey{s.BlobID(r.File), r.Selector, strings.Join(group.Map(blocks, s.BlobID), "")}
	return s.reader.variants.Get(key, func() []*recipe.Variant {
		var shared *yamlx.Node
		file := s.YAML(r.File)
		size := file.size
		for _, block := range group.Map(blocks, s.YAML) {
			shared, size = recipe.Overlay(shared, block.Root), size+block.size
		}
		if !s.reader.spend(r.File, size*recipe.MaxVariants(file.Root, r.Selector)) {
			return nil
		}
		return recipe.Variants(file.Root, r.Selector, shared)
	})
}

// Choose returns the variants that could serve the row at one concurrency.
// The launcher chooses only for a single-node `srt-recipe`. In other cases, every selected variant is returned.
func (r RecipeRef) Choose(conc int) recipe.Choice {
	switch variants := r.Variants(); {
	case !r.Side.reader.spend(r.File, len(variants)*comparisonBytes):
		return recipe.Choice{}
	case r.Local && !r.Row.MultiNode():
		return recipe.Choose(variants, r.Row, conc)
	default:
		return recipe.Choice{Nearest: variants}
	}
}

// Offers reports whether the reference selects a variant with the same content as v.
func (r RecipeRef) Offers(v *recipe.Variant) bool {
	variants := r.Variants()
	return !r.Side.reader.spend(r.File, len(variants)*comparisonBytes) ||
		slices.ContainsFunc(variants, func(own *recipe.Variant) bool { return own.Digest() == v.Digest() })
}

// recipeDigest hashes the variants that a point runs. Recipes that cannot be resolved are hashed by their bytes.
func (s *Side) recipeDigest(point matrix.Point) string {
	var lines []string
	for i, ref := range s.RecipesOf(point.Row) {
		sums := group.Map(ref.Choose(point.Conc).Nearest, func(v *recipe.Variant) string { return v.Digest() })
		if len(sums) == 0 {
			sums = []string{s.BlobID(ref.File)}
		} else if !s.RecipesParse(point.Row) {
			sums = s.blobIDs(s.RecipeFiles(point.Row))
		}
		lines = append(lines, fmt.Sprint(i, len(sums), digest.Of(sums...)))
	}
	return digest.Of(lines...)
}

// loadRecipes sets RecipeRefs, and records the recipes that do not parse.
func (c *Change) loadRecipes() {
	points := group.Filter(append(c.Diff.New(), c.maybeTouched...), func(point matrix.Point) bool { return len(point.Row.Recipes()) > 0 })
	c.Head.prefetch(points)
	c.RecipeRefs = group.FlatMap(matrix.RowsOf(points), c.Head.RecipesOf)
	size := 0
	for _, ref := range c.RecipeRefs {
		for _, block := range c.Head.sharedBlocks(ref.Row) {
			c.noteFault(c.Head.YAML(block), c.Base.sharedBlockPath(path.Base(block)), block)
		}
		file := c.Head.YAML(ref.File)
		if size += file.size * recipe.MaxVariants(file.Root, ref.Selector); size > maxRecipeBytes {
			c.Head.reader.stop(ref.File, recipesTooLarge)
			return
		}
		if file.Fault != nil {
			c.noteFault(file, cmp.Or(c.BaseRefsLike(ref)...).File, ref.File)
		}
	}
}

// BaseRefs returns the recipes that a head config had at base.
func (c *Change) BaseRefs(configKey string) []RecipeRef {
	return group.FlatMap(cmp.Or(c.BaseConfig(configKey), &matrix.Config{}).Rows, c.Base.RecipesOf)
}

// BaseRefsLike returns the base's references from the same config to the same file as ref.
func (c *Change) BaseRefsLike(ref RecipeRef) []RecipeRef {
	return group.Filter(c.BaseRefs(ref.Row.Config), func(old RecipeRef) bool { return old.Path == ref.Path })
}
