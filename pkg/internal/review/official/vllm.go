package official

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// taxonomyFile is at the top of every copy of the recipes.
const taxonomyFile = "taxonomy.yaml"

// vllmRecipes is a copy of vllm-project/recipes, which has a YAML file for each model.
type vllmRecipes struct {
	change.Tree
	found memo.Map[string, modelVariant] // by model
}

func openVLLMRecipes(ctx context.Context, in change.Input) (recipeSource, error) {
	files, err := in.Recipes(ctx)
	if err == nil && !files.Has(taxonomyFile) {
		err = errors.New("there is no " + taxonomyFile + " at the top")
	}
	return &vllmRecipes{Tree: change.OpenTree(ctx, in.Cache, files)}, err
}

func (b *vllmRecipes) compare(l shell.Launch, t target) Comparison {
	recipe := b.found.Get(t.model, func() modelVariant { return b.find(t.model) })
	if recipe.file == "" {
		return newComparison(None, "")
	}
	c := newComparison(Recipe, recipe.file)
	c.Variant, c.Strategy = recipe.variantName, strategyOf(l)
	for _, hardware := range recipe.root.Get("meta", "hardware").Fields() {
		if hardware.Value.Str() == "verified" {
			c.VerifiedGPUs = append(c.VerifiedGPUs, hardware.Key)
		}
	}
	c.Verified = slices.Contains(c.VerifiedGPUs, t.gpu)
	layers := b.layersFor(recipe, t.gpu, c.Strategy, l.Role)
	compareFlags(&c, shell.VLLM, l, shell.VLLM.ParseFlags(group.FlatMap(layers, argumentsOf)))
	compareEnv(&c, l.Env, envOf(layers))
	return c
}

// modelVariant is one variant of one recipe.
type modelVariant struct {
	file, variantName string
	root              *yamlx.Node
}

// find tries the files that are named after the model first, as reading all files is slow.
func (b *vllmRecipes) find(model string) modelVariant {
	all := b.Glob("models/*/*.yaml")
	likely := group.Filter(all, func(file string) bool {
		return strings.Contains(strings.ToLower(model), strings.ToLower(strings.TrimSuffix(path.Base(file), ".yaml")))
	})
	slices.SortStableFunc(likely, func(x, y string) int { return len(path.Base(y)) - len(path.Base(x)) })
	for _, files := range [][]string{likely, all} {
		for i, recipe := range change.ReadEach(files, b.YAML) {
			if name := variantFor(model, files[i], recipe.Root); name != "" {
				return modelVariant{files[i], name, recipe.Root}
			}
		}
	}
	return modelVariant{}
}

func variantFor(model, file string, root *yamlx.Node) string {
	for _, variant := range root.Get("variants").Fields() {
		if strings.EqualFold(variant.Value.Get("model_id").Str(), model) {
			return variant.Key
		}
	}
	if root != nil && (strings.EqualFold(root.Get("model", "model_id").Str(), model) || strings.EqualFold(file, "models/"+model+".yaml")) {
		return "default"
	}
	return ""
}

// strategyOf names the recipes' strategy that a launch follows.
func strategyOf(l shell.Launch) string {
	if l.Role != "" {
		return "pd_cluster"
	}
	nodes := "single_node_"
	if l.MultiNode || l.Flags.Int("nnodes") > 1 {
		nodes = "multi_node_"
	}
	expert, dataParallel := l.Flags["enable-expert-parallel"].Values[""] == "true", l.Flags["data-parallel-size"]
	switch {
	case expert && (dataParallel.Variable || l.Flags.Int("data-parallel-size") > 1):
		return nodes + "dep"
	case expert:
		return nodes + "tep"
	case nodes == "multi_node_" && l.Flags.Int("pipeline-parallel-size") > 1:
		return nodes + "tp_pp"
	}
	return nodes + "tp"
}

func argumentsOf(layer *yamlx.Node) (words []shell.Word) {
	for _, key := range []string{"base_args", "vllm_args", "extra_args", "args"} {
		for _, item := range layer.Get(key).Elements() {
			if text := item.Str(); strings.HasPrefix(text, "-") && strings.Contains(text, " ") && !strings.Contains(text, "=") {
				words = append(words, shell.Split(text)...) // a flag and its value in one item
			} else {
				words = append(words, shell.Literal(text))
			}
		}
	}
	return words
}

func envOf(layers []*yamlx.Node) map[string]shell.Word {
	env := map[string]shell.Word{}
	for _, layer := range layers {
		for _, key := range []string{"base_env", "env", "extra_env"} {
			maps.Copy(env, shell.EnvOf(layer.Get(key)))
		}
	}
	return env
}

// layersFor returns the parts of a recipe that make up its command. A later layer overrides an earlier one.
func (b *vllmRecipes) layersFor(recipe modelVariant, gpu, strategy, role string) []*yamlx.Node {
	root, variant := recipe.root, recipe.root.Get("variants", recipe.variantName)
	profile := b.YAML(taxonomyFile).Root.Get("hardware_profiles", gpu)
	forHardware := func(owner *yamlx.Node) *yamlx.Node {
		overrides := owner.Get("hardware_overrides")
		if own := overrides.Get(profile.Get("generation").Str()); own != nil || !strings.EqualFold(profile.Get("brand").Str(), "nvidia") {
			return own
		}
		return overrides.Get("nvidia")
	}
	usual, override := b.YAML("strategies/"+strategy+".yaml").Root, root.Get("strategy_overrides", strategy)
	layers := []*yamlx.Node{root.Get("model"), variant, variant.Get("hardware_overrides", gpu), usual, usual.Get(role), override, override.Get(role)}
	if own := forHardware(override); own != nil {
		layers = append(layers, own)
	} else {
		layers = append(layers, forHardware(root), forHardware(variant))
	}
	optIn := group.Set(slices.Concat(root.Get("opt_in_features").Elements(), root.Get("hardware_opt_in_features", gpu).Elements()), (*yamlx.Node).Str)
	for _, feature := range root.Get("features").Fields() {
		if !optIn[feature.Key] {
			mode := cmp.Or(variant.Get("default_modes", feature.Key).Str(), feature.Value.Get("default_mode").Str())
			layers = append(layers, cmp.Or(forHardware(feature.Value), feature.Value.Get("modes", mode), feature.Value))
		}
	}
	return layers
}
