package launch

import (
	"maps"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Launch is one start of a server.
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

// MayHide reports whether a flag that the launch lacks may come from a variable, or from a file of options.
func (l Launch) MayHide(flag string) bool {
	_, readsFile := l.Flags["config"]
	return readsFile || l.hidden != nil && l.hidden(flag)
}

// A script that starts more servers than this is read no further.
const maxLaunches = 32

// launchOf reads a call that starts the engine's server.
func (e *Engine) launchOf(call Call, exported map[string]Word, assigned assignments) Launch {
	arguments, _ := e.arguments(call.Words)
	l := Launch{Line: call.Line, Env: exported}
	if len(arguments) > 0 && isModel(arguments[0]) {
		if !arguments[0].Variable {
			l.Model = arguments[0].Text
		}
		arguments = arguments[1:]
	}
	var loose []Word
	l.Flags, loose = e.parseFlags(arguments)
	l.hidden = assigned.hiddenBy(loose, e)
	maps.Copy(l.Env, call.Env)
	return l
}

// isModel reports whether a first argument is the model alone. An array, or "$@", may bring flags too.
func isModel(first Word) bool {
	isList := first.Variable && strings.Contains(first.Text, "@")
	return !isList && !flagForm().MatchString(first.Text)
}

// Launches returns the commands that start the engine's server, as they are
// written: whatever holds a variable is not known.
func (s *Script) Launches(e *Engine) []Launch {
	var launches []Launch
	for _, call := range slices.Concat(s.Calls, s.stored) {
		if _, starts := e.arguments(call.Words); starts && len(launches) < maxLaunches {
			launches = append(launches, e.launchOf(call, s.environment(), s.assigned))
		}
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
			env[name] = unknownValue(name)
		}
	}
	return env
}

// FromWorkload reads `model`, `serve_args` and `env` under the engine's name. It is
// false if there is no model.
func (e *Engine) FromWorkload(root *yamlx.Node) (Launch, bool) {
	server := root.Get(e.Name)
	arguments, has := server.Field("serve_args")
	if !has {
		arguments, _ = server.Field("model")
	}
	words := Split(arguments.Value.Str())
	for _, item := range arguments.Value.Elements() {
		words = append(words, Split(item.Str())...)
	}
	flags, loose := e.parseFlags(words)
	return Launch{
		Line: arguments.Line, Model: server.Get("model").Str(), Flags: flags, Env: EnvOf(server.Get("env")),
		hidden: func(string) bool { return slices.ContainsFunc(loose, func(word Word) bool { return word.Variable }) },
	}, server.Get("model").Str() != ""
}

// FromRoles reads a recipe file's `roles.*.args` and `env`.
func (e *Engine) FromRoles(recipe *yamlx.Node) []Launch {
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
		launch := Launch{Line: arguments.Line, MultiNode: nodes > 1, Flags: e.ParseFlags(words), Env: EnvOf(recipe.Get("env"))}
		maps.Copy(launch.Env, EnvOf(role.Value.Get("env")))
		if role.Key == "prefill" || role.Key == "decode" {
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
