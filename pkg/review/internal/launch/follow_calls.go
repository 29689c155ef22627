package launch

import (
	"mvdan.cc/sh/v3/syntax"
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
	call := Call{Line: w.lineOf(command.Args), Words: w.fields(command.Args...), Env: map[string]Word{}}
	for _, assign := range command.Assigns {
		call.Env[assign.Name.Value] = w.text(assign.Value)
	}
	if len(call.Words) == 0 {
		return unsure
	}
	name, arguments := call.Words[0].Text, call.Words[1:]
	if body := w.functions[name]; body != nil {
		w.callFunction(body, arguments)
		return unsure
	}
	call.unwrap()
	// A launch is kept, and searches what was assigned before it, so it counts for more.
	if _, starts := w.engine.arguments(call.Words); starts && w.spend(len(call.Words)*stepsPerKeptWord+w.steps/2) {
		w.launches[call.Line] = w.engine.launchOf(call, w.exported(), w.assigned)
	}
	return w.builtin(name, arguments)
}

// lineOf returns where a command is written: in the array that holds it, if one does.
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
		w.now = nil
	case "return":
		w.returned, w.now = w.join(w.returned, w.now), nil
	case "shift", "set":
		delete(w.now, "@")
	case "unset":
		for _, argument := range arguments {
			w.now[argument.Text] = variable{}
		}
	case "read", "mapfile", "readarray":
		for _, argument := range arguments {
			w.forget(argument.Text)
		}
	case "printf":
		if len(arguments) > 1 && arguments[0].Text == "-v" {
			w.forget(arguments[1].Text)
		}
	}
	return unsure
}

func (w *walk) callFunction(body *syntax.Stmt, arguments []Word) {
	if w.depth >= maxCallDepth {
		return
	}
	outer, hadArguments := w.now["@"]
	returned := w.returned
	w.now["@"], w.returned = variable{words: arguments, isArray: true}, nil
	w.depth++
	w.statement(body)
	w.depth--
	w.now, w.returned = w.join(w.returned, w.now), returned
	delete(w.now, "@")
	if hadArguments && w.now != nil {
		w.now["@"] = outer
	}
}
