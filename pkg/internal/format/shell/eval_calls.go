package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

func (w *walk) call(command *syntax.CallExpr) truth {
	if len(command.Args) == 0 {
		known := true // `A=$(command)` fails as its command does
		for _, assign := range command.Assigns {
			w.assign(assign)
			known = known && !w.now[assign.Name.Value].first().Variable
		}
		return truthOf(true, known)
	}
	earlierFaults := w.faults
	call := Call{Line: w.lineOf(command.Args), Words: w.fields(command.Args...), Env: map[string]Word{}}
	for _, assign := range command.Assigns {
		call.Env[assign.Name.Value] = w.text(assign.Value)
	}
	if len(call.Words) == 0 {
		return maybe
	}
	name, arguments := call.Words[0].Text, call.Words[1:]
	if name == "[" || name == "test" { // `[ -n "$A" ]` is a way to test whether an array has items
		w.faults = earlierFaults
	}
	if w.depth == 0 {
		w.line = call.Line
	}
	if body := cmp.Or(w.functions[name], w.library[name]); body != nil {
		return w.callFunction(body, arguments, call.Env)
	}
	if strings.HasPrefix(name, "--") && command.Args[0].Lit() == "" {
		w.faults = append(w.faults, Fault{FlagAsCommand, call.Line, name})
	}
	call.unwrap()
	// A launch costs more steps, as it is stored and later searches the earlier assignments.
	if startsServer(call.Words) && w.spend(len(call.Words)*stepsPerKeptWord+w.steps/2) {
		l := w.launch(call)
		l.Unset = group.Filter(group.FlatMap(call.Words, Word.variables), w.isUnsetValue(l))
		w.launches[call.Line] = l
	} else if !slices.Contains(textTools, name) {
		w.followInner(call)
		w.faults = append(w.faults, call.flagFaults()...)
		for _, argument := range arguments {
			delete(w.now, fileKey(argument.Text)) // the command may edit that file
		}
	}
	return w.builtin(name, arguments)
}

// followInner follows the text that a call gives to `bash -c` or `eval`.
func (w *walk) followInner(call Call) {
	text := call.innerScript()
	if len(call.Words) > 0 && call.Words[0].Text == "eval" {
		text = Call{Words: call.Words[1:]}.String()
	}
	if text != "" && w.depth < maxCallDepth && w.spend(len(text)+call.Line) {
		if file, err := syntax.NewParser().Parse(strings.NewReader(strings.Repeat("\n", call.Line-1)+text), ""); err == nil {
			defer func(was bool) { w.inInner = was }(w.inInner)
			w.inInner = true
			w.inSubshell(func() {
				w.callFunction(&syntax.Stmt{Cmd: &syntax.Block{Stmts: file.Stmts}}, []Word{unknownItems("@")}, call.Env)
			})
		}
	}
}

// sizeVariable matches the names of parallel sizes, which only the row or the script can set.
var sizeVariable = lazy.Regexp(`^(TP|EP|PP|DP|DCP|PCP)(_SIZE)?$`)

// isUnsetValue returns a test of whether a flag's value is a variable that nothing has set.
// The variable must be a parallel size, or one that the script chooses in several branches. Any other may come from the workflow.
func (w *walk) isUnsetValue(l Launch) func(name string) bool {
	return func(name string) bool {
		choices, isValue := w.script.assigned[name], func(flag Flag) bool { return flag.Values[""] == unknownValue(name).Text }
		// A script lists the variables that it gets from outside, as in `check_env_vars PORT`.
		isListed := func(call Call) bool { return slices.Contains(call.Words, Word{Text: name}) }
		return (len(choices) > 1 && !hasVariable(choices) || sizeVariable().MatchString(name)) && w.assigned[name] == nil &&
			slices.ContainsFunc(slices.Collect(maps.Values(l.Flags)), isValue) && !slices.ContainsFunc(w.script.Calls, isListed)
	}
}

// lineOf returns the line of a command. For "${CMD[@]}", that is the line on which the array is assigned.
func (w *walk) lineOf(arguments []*syntax.Word) int {
	for _, argument := range arguments {
		if argument.Lit() != "" || len(argument.Parts) != 1 {
			continue
		}
		part := argument.Parts[0]
		if quoted, isQuoted := part.(*syntax.DblQuoted); isQuoted && len(quoted.Parts) == 1 {
			part = quoted.Parts[0]
		}
		if parameter, is := part.(*syntax.ParamExp); is && parameter.Param != nil {
			if held := w.now[parameter.Param.Value]; held.line > 0 && startsServer(held.words) {
				return held.line
			}
		}
	}
	return int(arguments[0].Pos().Line())
}

func (w *walk) builtin(name string, arguments []Word) truth {
	switch name {
	case "true", ":":
		return yes
	case "false":
		return no
	case "test":
		return testWords(arguments)
	case "[":
		return testWords(arguments[:max(len(arguments)-1, 0)])
	case "exit":
		w.now, w.maySucceed = nil, w.maySucceed || statusOf(arguments) != no
	case "return":
		w.returned, w.now, w.statuses = w.join(w.returned, w.now), nil, append(w.statuses, statusOf(arguments))
	case "shift", "set":
		delete(w.now, "@")
	case "unset":
		for _, argument := range arguments {
			if array, _, isItem := strings.Cut(argument.Text, "["); isItem {
				w.setItemsUnknown(array)
			} else {
				w.now[argument.Text] = variable{}
			}
		}
	case "read", "mapfile", "readarray":
		for _, argument := range arguments {
			w.setUnknown(argument.Text)
		}
	case "printf":
		if len(arguments) > 1 && arguments[0].Text == "-v" {
			w.setUnknown(arguments[1].Text)
		}
	}
	return maybe
}

// statusOf reads the arguments of `exit` or `return`.
func statusOf(arguments []Word) truth {
	return truthOf(cmp.Or(arguments...).Text == "0", len(arguments) == 1 && !arguments[0].Variable)
}

// callFunction evaluates a function. env holds the variables that are set for this call only, as in `A=1 f`.
func (w *walk) callFunction(body *syntax.Stmt, arguments []Word, env map[string]Word) truth {
	if w.depth >= maxCallDepth {
		return maybe
	}
	caller := w.frame
	w.frame = frame{shadowed: map[string]*variable{}}
	w.makeLocal("@")
	w.now["@"] = variable{words: arguments, isArray: true}
	for name, value := range env {
		w.makeLocal(name)
		w.now[name] = variable{words: []Word{value}, exported: true}
	}
	w.depth++
	if status := w.statement(body); w.now != nil {
		w.statuses = append(w.statuses, status)
	}
	w.depth--
	w.now = w.join(w.returned, w.now)
	w.dropLocals()
	statuses := slices.Compact(w.statuses)
	w.frame = caller
	if len(statuses) != 1 {
		return maybe
	}
	return statuses[0]
}

// makeLocal saves a variable, to restore it when the function returns. It reports whether the variable has just become local.
func (w *walk) makeLocal(name string) bool {
	if _, isLocal := w.shadowed[name]; isLocal || w.shadowed == nil {
		return false
	}
	w.shadowed[name] = nil
	if outer, set := w.now[name]; set {
		w.shadowed[name] = &outer
	}
	return true
}

func (w *walk) dropLocals() {
	if w.now == nil {
		return // the function never returns
	}
	for name, outer := range w.shadowed {
		delete(w.now, name)
		if outer != nil {
			w.now[name] = *outer
		}
	}
}
