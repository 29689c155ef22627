package shell

import (
	"maps"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Launch is one start of a server.
type Launch struct {
	Engine *Engine
	Line   int
	// Model is "" if the command gives it as a variable.
	Model string
	// Role is "prefill" or "decode" for one half of a disaggregated server.
	Role      string
	MultiNode bool
	Flags     Flags
	Env       map[string]Word
	// Unset lists the variables that are a flag's value, and that nothing has set.
	Unset     []string
	arguments []Word
	// inVariable reports whether a variable in the command may hold a flag. It may be nil.
	inVariable func(flag string) bool
}

// MayHave reports whether a flag that the launch lacks may come from a variable, or from a file of options.
func (l Launch) MayHave(flag string) bool {
	return l.optionsFlag() != "" || l.inVariable != nil && l.inVariable(flag)
}

// launchOf reads a call that starts a server.
func launchOf(call Call, exported map[string]Word, assigned assignments) Launch {
	e, arguments := serverIn(call.Words)
	l := Launch{Engine: e, Line: call.Line, Env: exported, arguments: arguments}
	if len(arguments) > 0 && isModel(arguments[0]) {
		if !arguments[0].Variable {
			l.Model = arguments[0].Text
		}
		arguments = arguments[1:]
	}
	var loose []Word
	l.Flags, loose = e.parseFlags(arguments)
	l.inVariable = assigned.mayHoldFlag(loose, e)
	maps.Copy(l.Env, call.Env)
	return l
}

// isModel reports whether a first argument holds only the model. An array or "$@" may hold flags too.
func isModel(first Word) bool {
	isList := first.Variable && strings.Contains(first.Text, "@")
	return !isList && !flagForm().MatchString(first.Text)
}

// FromWorkload reads `model`, `serve_args` and `env` under the engine's name. It reports whether there is a model.
func (e *Engine) FromWorkload(root *yamlx.Node) (Launch, bool) {
	server := root.Get(e.Name)
	arguments, has := server.Field("serve_args")
	if !has {
		arguments, _ = server.Field("model")
	}
	flags, loose := e.parseFlags(group.FlatMap(arguments.Value.AsList(), func(item *yamlx.Node) []Word { return Split(item.Str()) }))
	return Launch{
		Engine: e, Line: arguments.Line, Model: server.Get("model").Str(), Flags: flags, Env: EnvOf(server.Get("env")),
		inVariable: func(string) bool { return hasVariable(loose) },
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
		launch := e.FromArgs(arguments.Value)
		launch.Line, launch.MultiNode, launch.Env = arguments.Line, role.Value.Get("nodes").Count(0) > 1, EnvOf(recipe.Get("env"))
		maps.Copy(launch.Env, EnvOf(role.Value.Get("env")))
		if role.Key == "prefill" || role.Key == "decode" {
			launch.Role = role.Key
		}
		launches = append(launches, launch)
	}
	return launches
}

// FromArgs reads a recipe's mapping of flags.
func (e *Engine) FromArgs(args *yamlx.Node) Launch {
	var words []Word
	for _, pair := range args.Fields() {
		text := pair.Value.String()
		if pair.Value.Is(yamlx.Map) || pair.Value.Is(yamlx.List) {
			text = pair.Value.JSON()
		}
		if pair.Value.True() {
			words = append(words, Word{Text: "--" + pair.Key})
		} else if !pair.Value.Is(yamlx.Null) {
			words = append(words, Literal("--"+pair.Key+"="+text))
		}
	}
	return Launch{Engine: e, Flags: e.ParseFlags(words), arguments: words}
}

// EnvOf reads a mapping of variables.
func EnvOf(node *yamlx.Node) map[string]Word {
	env := map[string]Word{}
	for _, pair := range node.Fields() {
		env[pair.Key] = Literal(pair.Value.Str())
	}
	return env
}
