package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Options are the flags that a shell function accepts. The function fails on any other flag.
type Options struct {
	takesValue map[string]bool
	// prefixes come from patterns such as `--port=*`.
	prefixes []string
}

var (
	firstArgument = lazy.Regexp(`^\$(1|\{1(:?-)?\})$`)
	usesValue     = lazy.Regexp(`\$\{?2|shift 2|(?s)shift.*\$\{?1`)
)

const maxPrefixes = 100

// parseOptions reads a function with a loop over `case $1 in … *) return 1`. It returns nil for any other function.
func (s *Script) parseOptions(body *syntax.Stmt) *Options {
	block, ok := body.Cmd.(*syntax.Block)
	if !ok {
		return nil
	}
	for _, statement := range block.Stmts {
		if loop, ok := statement.Cmd.(*syntax.WhileClause); ok && len(loop.Do) > 0 {
			if choice, ok := loop.Do[0].Cmd.(*syntax.CaseClause); ok && firstArgument().MatchString(s.word(choice.Word).Text) {
				return s.optionsIn(choice)
			}
		}
	}
	return nil
}

func (s *Script) optionsIn(choice *syntax.CaseClause) *Options {
	options := &Options{takesValue: map[string]bool{}}
	for _, item := range choice.Items {
		takesValue := len(item.Stmts) > 0 && usesValue().MatchString(s.text(&syntax.File{Stmts: item.Stmts}))
		for _, pattern := range item.Patterns {
			word := s.word(pattern)
			wildcard := strings.IndexAny(word.Text, "*?[$(")
			switch {
			case slices.Contains([]string{"*", "-*", "--*"}, word.Text) && slices.ContainsFunc(item.Stmts, fails):
				return options
			case len(options.prefixes) > maxPrefixes || wildcard >= 0 && word.Variable:
				return nil
			case wildcard >= 0:
				options.prefixes = append(options.prefixes, word.Text[:wildcard])
			default:
				options.takesValue[word.Text] = takesValue
			}
		}
	}
	return nil
}

func fails(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 2 && (call.Args[0].Lit() == "return" || call.Args[0].Lit() == "exit") && call.Args[1].Lit() != "0"
}

// Rejected returns the flags of a call that the function does not know. A nil *Options rejects none.
func (o *Options) Rejected(call Call) []string {
	var flags []string
	for i := 1; o != nil && i < len(call.Words) && call.Words[i].Text != "--"; i++ {
		word := call.Words[i]
		takesValue, known := o.takesValue[word.Text]
		known = known || slices.ContainsFunc(o.prefixes, func(prefix string) bool { return strings.HasPrefix(word.Text, prefix) })
		name, _, _ := strings.Cut(word.Text, "=")
		if takesValue {
			i++
		} else if !known && strings.HasPrefix(name, "--") && !strings.ContainsAny(name, "$`") {
			flags = append(flags, word.Text)
		}
	}
	return flags
}
