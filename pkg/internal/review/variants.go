package review

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	sharedFolder = "configs/srt-recipes"
	// What one comparison counts for against maxRecipeBytes.
	comparisonWeight = 256
)

// variant is one recipe that a file offers.
type variant struct {
	name string // "" in a file without a base
	line int
	// own is what its file says, and recipe is that over the shared blocks.
	own, recipe *yamlx.Node
	// These are worked out when first needed.
	sum, ownSum string
	traits      *variantTraits
}

func (v *variant) digest() string {
	if v.sum == "" {
		v.sum = digestUnnamed(v.recipe)
	}
	return v.sum
}

func (v *variant) ownDigest() string {
	if v.ownSum == "" {
		v.ownSum = digestUnnamed(v.own)
	}
	return v.ownSum
}

func digestUnnamed(recipe *yamlx.Node) string {
	if recipe.Is(yamlx.Map) {
		recipe = &yamlx.Node{Kind: yamlx.Map, Pairs: slices.DeleteFunc(slices.Clone(recipe.Pairs), func(pair yamlx.Pair) bool { return pair.Key == "name" })}
	}
	return digest([]string{recipe.Canonical()})
}

// sharedBlocks returns the files that lie under the row's recipes, the lowest first.
func (s *side) sharedBlocks(row *matrix.Row) []string {
	var names, files []string
	switch {
	case strings.HasPrefix(row.Scenario, "agentic"):
		names = []string{"agentic.yaml"}
	case row.Scenario == matrix.FixedSeqLen && row.MultiNode():
		names = []string{"fixed-sequence-multi.yaml"}
	case row.Scenario == matrix.FixedSeqLen:
		names = []string{"fixed-sequence-single.yaml"}
	}
	if row.MultiNode() && row.Settings.Get("power").True() {
		names = append(names, "telemetry-dcgm.yaml")
	}
	for _, name := range names {
		if file := path.Join(s.layout.Root, sharedFolder, name); s.commit.Has(file) {
			files = append(files, file)
		}
	}
	return files
}

// recipeFiles returns the files of a row's recipes, and then its shared blocks.
func (s *side) recipeFiles(row *matrix.Row) []string {
	var files []string
	for _, use := range s.recipesOf(row) {
		files = append(files, use.file)
	}
	if len(files) == 0 {
		return nil
	}
	return append(files, s.sharedBlocks(row)...)
}

func (c *change) hasRecipeFault(s *side, row *matrix.Row) bool {
	return slices.ContainsFunc(s.recipeFiles(row), func(file string) bool { return c.reader.yaml(s.commit, file).fault != nil })
}

// spend counts work against the limit on recipes. It reports whether the review goes on.
func (c *change) spend(file string, weight int) bool {
	c.memo.work += weight
	if c.memo.work > maxRecipeBytes {
		c.reader.fail(pastRecipeLimit(file))
	}
	return c.memo.work <= maxRecipeBytes
}

type candidatesKey struct{ blob, selector, shared string }

// candidates returns the variants that a use selects: none if the file or the selector is missing.
func (c *change) candidates(s *side, use recipeUse) []*variant {
	blocks := s.sharedBlocks(use.row)
	key := candidatesKey{blob: s.commit.BlobID(use.file), selector: use.Selector}
	for _, file := range blocks {
		key.shared += s.commit.BlobID(file)
	}
	if variants, known := c.memo.candidates[key]; known {
		return variants
	}
	var shared *yamlx.Node
	sharedWeight := 0
	for _, file := range blocks {
		block := c.reader.yaml(s.commit, file)
		shared, sharedWeight = layOver(shared, block.Root), sharedWeight+block.weight
	}
	var variants []*variant
	if file := c.reader.yaml(s.commit, use.file); c.memo.work <= maxRecipeBytes && c.spend(use.file, expandedWeight(file, use.Selector, sharedWeight)) {
		variants = selectVariants(file.Root, use.Selector)
	}
	for _, v := range variants {
		v.recipe = layOver(shared, v.own)
	}
	c.memo.candidates[key] = variants
	return variants
}

// choice is what the launcher makes of one point and one of its recipes.
type choice struct {
	// nearest are the variants that serve the point or, if none does, that differ from it least.
	nearest []*variant
	// misfits are what the first of them differs in.
	misfits []misfit
	// unsure is set when a candidate does not tell which points it serves.
	unsure bool
}

func (c *change) choose(s *side, use recipeUse, conc int) choice {
	candidates := c.candidates(s, use)
	if !c.spend(use.file, len(candidates)*comparisonWeight) {
		return choice{}
	}
	if !use.Local || use.row.MultiNode() {
		return choice{nearest: candidates}
	}
	var best choice
	needs := needsOf(use.row, conc)
	for _, v := range candidates {
		if v.traits == nil {
			v.traits = traitsOf(v.recipe)
		}
		best.unsure = best.unsure || v.traits.unsure
		switch misfits := v.traits.misfits(needs); {
		case best.nearest == nil || len(misfits) < len(best.misfits):
			best.nearest, best.misfits = []*variant{v}, misfits
		case len(misfits) == len(best.misfits):
			best.nearest = append(best.nearest, v)
		}
	}
	return best
}

// resolvedDigest is equal on two sides when a point's recipes come to the same.
func (c *change) resolvedDigest(s *side, point matrix.Point) string {
	var lines []string
	for i, use := range s.recipesOf(point.Row) {
		var sums []string
		for _, v := range c.choose(s, use, point.Conc).nearest {
			sums = append(sums, v.digest())
		}
		// What cannot be resolved counts by its bytes.
		if len(sums) == 0 {
			sums = []string{s.commit.BlobID(use.file)}
		} else if c.hasRecipeFault(s, point.Row) {
			sums = s.blobsOf(s.recipeFiles(point.Row))
		}
		lines = append(lines, fmt.Sprint(i, len(sums), digest(sums)))
	}
	return digest(lines)
}
