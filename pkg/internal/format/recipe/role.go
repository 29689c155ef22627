package recipe

import (
	"cmp"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Engines maps each word that names an inference engine to the engine's usual name.
var Engines = map[string]string{"vllm": "vllm", "sglang": "sglang", "sgl": "sglang", "trt": "trt", "trtllm": "trt", "atom": "atom", "tilert": "tilert"}

// Field is a value of a recipe, with its dotted path. Node is nil if the recipe lacks it.
type Field struct {
	*yamlx.Node
	Path string
}

// FieldAt looks a field up in a recipe.
func FieldAt(root *yamlx.Node, keys ...string) Field {
	return Field{root.Get(keys...), strings.Join(keys, ".")}
}

// Role is one kind of worker in a recipe.
type Role struct {
	Name                       string // prefill, decode or agg
	Engine                     string // a value of Engines, or ""
	Nodes, Workers, GPUs, Args Field
}

// RoleOf reads a role from `roles` or, in older recipes, from `resources` and `backend`.
func RoleOf(root *yamlx.Node, name string) Role {
	if root.Get("roles", name) != nil {
		at := func(key string) Field { return FieldAt(root, "roles", name, key) }
		engine := cmp.Or(root.Get("roles", name, "engine"), root.Get("engine"))
		return Role{name, Engines[cmp.Or(engine.Get("type"), engine).Str()], at("nodes"), at("workers"), at("gpus"), at("args")}
	}
	at := func(key string) Field { return FieldAt(root, "resources", key) }
	role := Role{Name: name, Nodes: at(name + "_nodes"), Workers: at(name + "_workers"), GPUs: at("gpus_per_" + name)}
	for _, engine := range []string{"sglang", "vllm", "trtllm"} {
		if args := FieldAt(root, "backend", engine+"_config", strings.Replace(name, "agg", "aggregated", 1)); args.Node != nil {
			role.Engine, role.Args = Engines[engine], args
		}
	}
	return role
}

// Flag returns the first of the named flags that is set. A name may be spelt with - or with _.
func (r Role) Flag(names ...string) Field {
	for _, name := range names {
		for _, spelling := range []string{name, strings.ReplaceAll(name, "-", "_")} {
			if value := r.Args.Get(spelling); value.IsScalar() {
				return Field{value, r.Args.Path + "." + spelling}
			}
		}
	}
	return Field{}
}

// TP returns the flag for the tensor-parallel size.
func (r Role) TP() Field { return r.Flag("tensor-parallel-size", "tp-size", "tp") }

// PP returns the flag for the pipeline-parallel size.
func (r Role) PP() Field { return r.Flag("pipeline-parallel-size", "pp-size", "pp") }

// DP returns the flag for the data-parallel size.
func (r Role) DP() Field { return r.Flag("data-parallel-size", "dp-size", "dp") }

// GPUsByFlags returns how many GPUs one worker uses according to its flags, or 0 if the flags do not say.
func (r Role) GPUsByFlags() int {
	factors := []*yamlx.Node{r.TP().Node, r.PP().Node}
	if r.Engine == "vllm" {
		factors = append(factors, r.DP().Node)
	}
	if r.Engine == "" || cmp.Or(factors...) == nil {
		return 0
	}
	product := 1
	for _, factor := range factors {
		if factor != nil {
			product *= factor.Count(0)
		}
	}
	return product
}

// DPAttention returns the flag that controls DP attention, and whether DP attention is on.
func (r Role) DPAttention() (flag Field, on bool) {
	if r.Engine == "vllm" {
		return r.DP(), r.DP().Count(1) > 1
	}
	flag = r.Flag("enable-dp-attention", "enable-attention-dp")
	return flag, flag.True()
}
