package shell

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// References are the words of a text that may be the names of files, without their folders.
type References struct {
	// InCode leaves out the lines that are comments.
	InCode   []string
	Anywhere map[string]bool
	// Unresolved are the paths of scripts or recipes whose names are known only when the text is run.
	Unresolved []string
}

var (
	variableFile = lazy.Regexp(`[\w.+-]*(?:\$\w|[})])[^\s/]*\.sh\b|srt-[\w-]*recipes/\S*[$*{]\S*\.ya?ml`)
	// A program in such a variable is a tool, or else is named elsewhere in the text.
	knownProgram = lazy.Regexp(`^\$@$|:-|PYTHON`)
	literalName  = lazy.Regexp(`(?:^|/)[\w.+-]+$`)
)

// ReferencesIn searches a text in any language that has # for comments.
func ReferencesIn(text string) References {
	code := group.Filter(strings.Split(text, "\n"), func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "#") })
	withFiles := group.Filter(code, func(line string) bool { return strings.Contains(line, ".sh") || strings.Contains(line, ".y") })
	unresolved := variableFile().FindAllString(strings.Join(withFiles, "\n"), -1)
	return References{group.Unique(group.FlatMap(code, FileNames), group.Self), group.Set(FileNames(text), group.Self), unresolved}
}

// FileNames splits a text into the words that may be the names of files.
func FileNames(text string) []string {
	words := strings.FieldsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("_.+-", c)
	})
	return group.Map(words, func(word string) string { return strings.TrimRight(strings.TrimLeft(word, "-+"), ".") })
}

// UnresolvedTargets returns the paths that the script sources or runs, and whose file names it does not spell out.
// For a script that does not parse, it returns one empty path.
func (s *Script) UnresolvedTargets() []string {
	if s.PastLimit || s.Unparsed {
		return []string{""}
	}
	targets := group.FlatMap(slices.Collect(maps.Values(s.assigned)), shellArguments)
	for _, call := range s.Calls {
		if program := cmp.Or(call.Words...); call.sources() || s.assigned.isExternal(program) && !knownProgram().MatchString(program.Text) {
			targets = append(targets, call.target().Text)
		}
		targets = append(targets, shellArguments(slices.Concat(call.Words, call.Reads))...)
	}
	return group.Filter(targets, func(target string) bool { return !literalName().MatchString(target) })
}

// shellArguments returns what each `bash`, `sh` or `eval` among the words runs. The parser reads the text after -c as calls.
func shellArguments(words []Word) (scripts []string) {
	afterShell := false
	for _, word := range words {
		isOption := strings.HasPrefix(word.Text, "-")
		if afterShell && !isOption && word.Variable {
			scripts = append(scripts, word.Text)
		}
		afterShell = afterShell && isOption && !strings.HasSuffix(word.Text, "c") || slices.Contains([]string{"bash", "sh", "eval"}, path.Base(word.Text))
	}
	return scripts
}
