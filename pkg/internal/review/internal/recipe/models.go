package recipe

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// taxonomyFile is at the top of every copy of the recipes.
const taxonomyFile = "taxonomy.yaml"

// models is a copy of vllm-project/recipes, which has a YAML file for each model.
type models struct {
	Files
	found map[string]official // by model
}

// OpenModels reads vLLM's official recipes.
func OpenModels(files Files) (Book, error) {
	if !slices.Contains(files.Paths, taxonomyFile) {
		return nil, errors.New("there is no " + taxonomyFile + " at the top")
	}
	return models{files, map[string]official{}}, nil
}

func (b models) Compare(l launch.Launch, target Target) Comparison {
	o, known := b.found[target.Model]
	if !known {
		o = b.find(target.Model)
		b.found[target.Model] = o
	}
	if o.file == "" {
		return newComparison(None, "")
	}
	c := newComparison(Recipe, o.file)
	c.Variant, c.Strategy = o.variantName, strategyOf(l)
	for _, hardware := range o.root.Get("meta", "hardware").Fields() {
		if hardware.Value.Str() == "verified" {
			c.VerifiedGPUs = append(c.VerifiedGPUs, hardware.Key)
		}
	}
	c.Verified = slices.Contains(c.VerifiedGPUs, target.GPU)
	wanted := b.synthesize(o, target.GPU, c.Strategy, l.Role)
	compareFlags(&c, launch.VLLM, l, launch.VLLM.ParseFlags(wanted.words))
	compareEnv(&c, l.Env, wanted.env)
	return c
}

// official is one variant of one recipe.
type official struct {
	file, variantName string
	root, variant     *yamlx.Node
}

// find looks first in the recipes that are named like the model, as reading all is slow.
func (b models) find(model string) official {
	var likely, others []string
	for _, file := range b.Paths {
		if isRecipe, _ := path.Match("models/*/*.yaml", file); !isRecipe {
			continue
		}
		if strings.Contains(strings.ToLower(model), strings.ToLower(strings.TrimSuffix(path.Base(file), ".yaml"))) {
			likely = append(likely, file)
		} else {
			others = append(others, file)
		}
	}
	slices.SortStableFunc(likely, func(x, y string) int { return len(path.Base(y)) - len(path.Base(x)) })
	for _, files := range [][]string{likely, others} {
		roots := iter.Mapper[string, *yamlx.Node]{MaxGoroutines: 8}.Map(files, func(file *string) *yamlx.Node { return b.YAML(*file) })
		for i, root := range roots {
			if name := variantFor(model, files[i], root); name != "" {
				return official{files[i], name, root, root.Get("variants", name)}
			}
		}
	}
	return official{}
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
func strategyOf(l launch.Launch) string {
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

// command gathers arguments and variables, of which the last given wins.
type command struct {
	words []launch.Word
	env   map[string]launch.Word
}

func (c *command) add(layer *yamlx.Node) {
	for _, key := range []string{"base_args", "vllm_args", "extra_args", "args"} {
		for _, item := range layer.Get(key).Elements() {
			if text := item.Str(); strings.HasPrefix(text, "-") && strings.Contains(text, " ") && !strings.Contains(text, "=") {
				c.words = append(c.words, launch.Split(text)...) // a flag and its value in one item
			} else {
				c.words = append(c.words, launch.Literal(text))
			}
		}
	}
	for _, key := range []string{"base_env", "env", "extra_env"} {
		maps.Copy(c.env, launch.EnvOf(layer.Get(key)))
	}
}

func (b models) synthesize(o official, gpu, strategy, role string) command {
	profile := b.YAML(taxonomyFile).Get("hardware_profiles", gpu)
	forHardware := func(owner *yamlx.Node) *yamlx.Node {
		overrides := owner.Get("hardware_overrides")
		if own := overrides.Get(profile.Get("generation").Str()); own != nil || !strings.EqualFold(profile.Get("brand").Str(), "nvidia") {
			return own
		}
		return overrides.Get("nvidia")
	}
	usual, override := b.YAML("strategies/"+strategy+".yaml"), o.root.Get("strategy_overrides", strategy)
	layers := []*yamlx.Node{o.root.Get("model"), o.variant, o.variant.Get("hardware_overrides", gpu), usual, usual.Get(role), override, override.Get(role)}
	if own := forHardware(override); own != nil {
		layers = append(layers, own)
	} else {
		layers = append(layers, forHardware(o.root), forHardware(o.variant))
	}
	optIn := slices.Concat(o.root.Get("opt_in_features").Elements(), o.root.Get("hardware_opt_in_features", gpu).Elements())
	for _, feature := range o.root.Get("features").Fields() {
		if !slices.ContainsFunc(optIn, func(name *yamlx.Node) bool { return name.Str() == feature.Key }) {
			mode := cmp.Or(o.variant.Get("default_modes", feature.Key).Str(), feature.Value.Get("default_mode").Str())
			layers = append(layers, cmp.Or(forHardware(feature.Value), feature.Value.Get("modes", mode), feature.Value))
		}
	}
	c := command{env: map[string]launch.Word{}}
	for _, layer := range layers {
		c.add(layer)
	}
	return c
}
