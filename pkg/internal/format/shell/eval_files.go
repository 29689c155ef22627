package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// YAML would take the braces of ${NAME} for a mapping.
var bracedVariable = lazy.Regexp(`\$\{(\w+)\}`)

// fileKey is the name under which a state holds the text of a file that the script writes.
func fileKey(path string) string { return ">" + path }

// redirect records what a statement writes into a file. Only the output of a here-document or a plain `echo` is known.
func (w *walk) redirect(statement *syntax.Stmt) {
	output := unknown
	if call, is := statement.Cmd.(*syntax.CallExpr); is && len(call.Args) == 2 && call.Args[0].Lit() == "echo" {
		output = concat(w.text(call.Args[1]), Word{Text: "\n"})
	} else if at := slices.IndexFunc(statement.Redirs, hasDocument); at >= 0 && is && len(call.Args) == 1 && call.Args[0].Lit() == "cat" {
		output = w.text(statement.Redirs[at].Hdoc)
	}
	for _, r := range statement.Redirs {
		switch key := fileKey(w.text(r.Word).Text); {
		case strings.Contains(key, unknown.Text): // two such names may be different files
		case r.Op == syntax.RdrOut:
			w.now[key] = variable{words: []Word{output}}
		case r.Op == syntax.AppOut && w.now[key].words != nil:
			w.now[key] = variable{words: append(slices.Clone(w.now[key].words), output)}
		}
	}
}

func hasDocument(r *syntax.Redirect) bool { return r.Hdoc != nil }

// optionsFlag returns the name of the launch's flag that names a YAML file of more flags, or "".
func (l Launch) optionsFlag() string {
	return cmp.Or(group.Filter([]string{"config", "extra-llm-api-options"}, func(name string) bool { return l.Flags[name].Name != "" })...)
}

// launch reads a call that starts the server, together with its file of options if the script has written that.
func (w *walk) launch(call Call) Launch {
	l := launchOf(call, w.exported(), w.assigned)
	name := l.optionsFlag()
	pieces := w.now[fileKey(l.Flags[name].String())].words
	text := strings.Join(group.Map(pieces, func(piece Word) string { return piece.Text }), "")
	if name == "" || pieces == nil || slices.Contains(pieces, unknown) || strings.Contains(text, "${>") || !w.spend(len(text)) {
		return l
	}
	switch file, err := yamlx.Parse(bracedVariable().ReplaceAll([]byte(text), []byte("$$$1"))); {
	case err == nil:
		options := l.Engine.FromArgs(file.Root).arguments
		call.Words = append(call.Words, group.Map(options, func(o Word) Word { return Word{o.Text, o.Variable && hasVariable(pieces)} })...)
		l = launchOf(call, l.Env, w.assigned)
		delete(l.Flags, name)
	case !hasVariable(pieces):
		w.faults = append(w.faults, Fault{BadYAML, call.Line, l.Flags[name].String()})
	}
	return l
}
