package launch

import (
	"maps"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Launch is one start of a vLLM server.
type Launch struct {
	Line int
	// Model is "" where only a variable tells.
	Model string
	// Role is "prefill" or "decode" for one half of a disaggregated server.
	Role      string
	MultiNode bool
	Flags     Flags
	Env       map[string]Word
	// hidden reports whether a variable may bring a flag. It may be nil.
	hidden func(flag string) bool
}

// MayHide reports whether a flag that the launch lacks may come from a variable.
func (l Launch) MayHide(flag string) bool { return l.hidden != nil && l.hidden(flag) }

// Launches returns the script's `vllm serve` commands.
func (s *Script) Launches() []Launch {
	var launches []Launch
	for _, call := range s.Calls {
		if call.Name() != "vllm" || len(call.Words) < 2 || call.Words[1].Text != "serve" {
			continue
		}
		arguments := call.Words[2:]
		launch := Launch{Line: call.Line, Env: s.environment()}
		if len(arguments) > 0 && !flagForm.MatchString(arguments[0].Text) {
			if !arguments[0].Variable {
				launch.Model = arguments[0].Text
			}
			arguments = arguments[1:]
		}
		var loose []Word
		launch.Flags, loose = parseFlags(arguments)
		launch.hidden = func(flag string) bool { return s.mayHide(loose, flag) }
		maps.Copy(launch.Env, call.Env)
		launches = append(launches, launch)
	}
	return launches
}

// environment counts a variable with several values as not known.
func (s *Script) environment() map[string]Word {
	env := map[string]Word{}
	for name := range s.exported {
		if values := slices.Compact(slices.Clone(s.assigned[name])); len(values) == 1 {
			env[name] = values[0]
		} else {
			env[name] = Word{"$" + name, true}
		}
	}
	return env
}

// FromWorkload reads `vllm.{model,serve_args,env}`. It is false if there is no model.
func FromWorkload(root *yamlx.Node) (Launch, bool) {
	vllm := root.Get("vllm")
	arguments, has := vllm.Field("serve_args")
	if !has {
		arguments, _ = vllm.Field("model")
	}
	words := Split(arguments.Value.Str())
	for _, item := range arguments.Value.Elements() {
		words = append(words, Split(item.Str())...)
	}
	flags, loose := parseFlags(words)
	return Launch{
		Line: arguments.Line, Model: vllm.Get("model").Str(), Flags: flags, Env: EnvOf(vllm.Get("env")),
		hidden: func(string) bool { return slices.ContainsFunc(loose, func(word Word) bool { return word.Variable }) },
	}, vllm.Get("model").Str() != ""
}

// FromRoles reads a recipe file's `roles.*.args` and `env`.
func FromRoles(recipe *yamlx.Node) []Launch {
	var launches []Launch
	for _, role := range recipe.Get("roles").Fields() {
		arguments, has := role.Value.Field("args")
		if !has {
			continue
		}
		var words []Word
		for _, pair := range arguments.Value.Fields() {
			text := pair.Value.String()
			if pair.Value.Is(yamlx.Map) || pair.Value.Is(yamlx.List) {
				encoded, _ := pair.Value.MarshalJSON() // it cannot fail
				text = string(encoded)
			}
			if pair.Value.True() {
				words = append(words, Word{Text: "--" + pair.Key})
			} else if !pair.Value.Is(yamlx.Null) {
				words = append(words, Literal("--"+pair.Key+"="+text))
			}
		}
		nodes, _ := role.Value.Get("nodes").Int()
		launch := Launch{Line: arguments.Line, MultiNode: nodes > 1, Flags: ParseFlags(words), Env: EnvOf(recipe.Get("env"))}
		if maps.Copy(launch.Env, EnvOf(role.Value.Get("env"))); role.Key == "prefill" || role.Key == "decode" {
			launch.Role = role.Key
		}
		launches = append(launches, launch)
	}
	return launches
}

// EnvOf reads a mapping of variables.
func EnvOf(node *yamlx.Node) map[string]Word {
	env := map[string]Word{}
	for _, pair := range node.Fields() {
		env[pair.Key] = Literal(pair.Value.Str())
	}
	return env
}
