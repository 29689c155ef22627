package recipe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/serving"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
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

// Fact returns the field's value and place. It is empty if the recipe lacks the field.
func (f Field) Fact() serving.Fact {
	if f.Is(yamlx.Null) {
		return serving.Fact{}
	}
	return serving.Fact{Value: f.String(), Source: f.Path, Written: f.String(), Line: f.Line}
}

// count is like Fact, for a field that counts only if it is a number.
func (f Field) count() serving.Fact {
	if _, isNumber := f.Int(); !isNumber {
		return serving.Fact{}
	}
	return f.Fact()
}

// Role is one kind of worker in a recipe.
type Role struct {
	Name                       string // prefill, decode or agg
	Nodes, Workers, GPUs, Args Field
	Launch                     shell.Launch
	Server                     serving.Server
	engine                     Field
}

// roleOf reads a role from `roles` or, in older recipes, from `resources` and `backend`.
func roleOf(root *yamlx.Node, name string) Role {
	at := func(key string) Field { return FieldAt(root, "roles", name, key) }
	role := Role{Name: name, Nodes: at("nodes"), Workers: at("workers"), GPUs: at("gpus"), Args: at("args")}
	for _, field := range []Field{FieldAt(root, "engine"), at("engine")} {
		if field.Node != nil {
			role.engine = Field{cmp.Or(field.Get("type"), field.Node), field.Path}
		}
	}
	if root.Get("roles") == nil {
		at = func(key string) Field { return FieldAt(root, "resources", key) }
		role.Nodes, role.Workers, role.GPUs = at(name+"_nodes"), at(name+"_workers"), at("gpus_per_"+name)
		for _, engine := range []string{"sglang", "vllm", "trtllm"} {
			if args := FieldAt(root, "backend", engine+"_config", strings.Replace(name, "agg", "aggregated", 1)); args.Node != nil {
				role.Args, role.engine = args, Field{&yamlx.Node{Kind: yamlx.String, Text: engine, Line: args.Line}, "backend"}
			}
		}
	}
	role.Launch = shell.EngineOf(role.engine.Str()).FromArgs(role.Args.Node)
	env := cmp.Or(at("env").Node, root.Get("backend", strings.Replace(name, "agg", "aggregated", 1)+"_environment"))
	role.Launch.Env, role.Launch.MultiNode = shell.EnvOf(Overlay(cmp.Or(root.Get("env"), root.Get("environment")), env)), role.Nodes.Count(0) != 1
	role.Launch.Line = cmp.Or(role.Args.Node, root).Line
	role.Server = role.describe()
	return role
}

// Flag returns the last field that gives one of some flags, in any spelling. Its Node is nil if there is none.
func (r Role) Flag(names ...string) Field {
	for _, arg := range slices.Backward(r.Args.Fields()) {
		if slices.Contains(names, r.Launch.Engine.CanonicalName("--"+arg.Key)) {
			return Field{arg.Value, r.Args.Path + "." + arg.Key}
		}
	}
	return Field{}
}

// describe returns the role's Server. Each Source is the path of a field.
func (r Role) describe() serving.Server {
	server := serving.Server{}
	if r.Launch.Engine.IsKnown() && len(r.Args.Fields()) > 0 {
		for property, fact := range serving.OfLaunch(r.Launch) {
			field := cmp.Or(r.Flag(fact.Source), r.Args)
			fact.Source, fact.Line = field.Path, field.Line
			server[property] = fact
		}
	}
	server[serving.Workers], server[serving.GPUsHeld], server[serving.Nodes] = r.Workers.count(), r.GPUs.count(), r.Nodes.count()
	if r.Launch.Engine == shell.ATOM && len(r.Args.Fields()) > 0 {
		server[serving.TP] = r.GPUs.count()
	}
	return server
}

// serversOf describes a recipe's workers, in the order of serving.OfRow.
func serversOf(root *yamlx.Node, prefill, decode, agg Role) [2]serving.Server {
	first, second := prefill.Server, decode.Server
	if prefill.Workers.Count(0) == 0 && cmp.Or(agg.Workers.Node, agg.Args.Node) != nil {
		first, prefill = agg.Server, agg
	}
	only := cmp.Or(agg.Workers.Node, agg.Args.Node, root.Get("roles", "prefill", "workers"))
	if only != nil && decode.Workers.Node == nil && decode.Args.Node == nil {
		second[serving.Workers] = serving.Fact{Value: "0", Source: decode.Workers.Path, Written: "0", Line: only.Line}
	}
	// The whole deployment speculates or offloads if either kind of worker does.
	for _, property := range []serving.Property{serving.Backend, serving.Offloading, serving.Speculation} {
		if value := second[property].Value; value != "" && value != serving.Off && first[property].Value != serving.On {
			first[property] = second[property]
		}
	}
	// The launcher may also turn offloading on, for a connector that the recipe names.
	connector := cmp.Or(root.Get("engine", "connector"), root.Get("backend", "connector"), prefill.Args.Get("connector")).String()
	if first[serving.Offloading].Value == serving.Off && (strings.Contains(connector, "lmcache") || strings.Contains(connector, "kvbm")) {
		delete(first, serving.Offloading)
	}
	env := func(name string) serving.Fact { return FieldAt(root, "benchmark", "env", name).Fact() }
	if stated := env("SPEC_DECODING"); stated.Value != "" && stated.Value != "none" && first[serving.Speculation].Value != "" {
		stated.Value = serving.On
		first[serving.Speculation] = stated
	}
	engine := prefill.engine.Fact()
	engine.Value = prefill.Launch.Engine.Name
	first[serving.Engine], first[serving.StatedOffloading] = engine, env("KV_OFFLOADING")
	first[serving.StatedConc] = FieldAt(root, "benchmark", "env", "CONC").count()
	return [2]serving.Server{first, second}
}
