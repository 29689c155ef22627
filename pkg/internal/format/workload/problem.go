package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const maxProblems = 100 // of one file

var quote = yamlx.Quote

// Problem is one thing that is wrong with a workload.
type Problem struct {
	Path string
	Line int
	// If Word is set, the problem is on the first line from Line on that contains it.
	Word string
	// Subject identifies the problem within its file, and holds no line number.
	Subject string
	Message string
	// Misspelt and Meant are set where the fix is certain.
	Misspelt, Meant string
	// Certain is set if the problem follows from a list in the commit's own files, and not from a list built into sweepgate.
	Certain bool
}

// checker gathers a file's problems.
type checker struct {
	File
	problems []*Problem
}

func (c *checker) report(line int, subject, format string, args ...any) *Problem {
	problem := &Problem{Path: c.Path, Line: line, Subject: subject}
	if !c.full() {
		problem.Message = fmt.Sprintf(format, args...)
		c.problems = append(c.problems, problem)
	}
	return problem
}

func (c *checker) full() bool { return len(c.problems) >= maxProblems }

// reportWrong reports a value that is not what its field needs. place names the block that it is in.
func (c *checker) reportWrong(place string, field yamlx.Pair, wanted string) {
	if c.full() {
		return
	}
	value := quote(field.Value.String())
	if _, isNumber := field.Value.Int(); isNumber && field.Value.Is(yamlx.String) {
		value = "the text " + value
	}
	c.report(field.Line, place+" "+field.Key+" "+value, "%s is %s. Make it %s.%s", quote(field.Key), value, wanted,
		cmp.Or(yamlx.FullWidth(field.Value.Str()), pasted.Hint(field.Value.Str())))
}

// reportPasted reports the values that have curly quotes or odd spaces.
func (c *checker) reportPasted(fields ...yamlx.Pair) {
	for _, field := range fields {
		text := field.Value.Str()
		if hint := pasted.Hint(text); hint != "" {
			c.report(field.Line, "pasted "+quote(text), "%s is %s.%s", quote(field.Key), quote(text), hint)
		}
	}
}

// reportUnknown reports a word that is not in a list, and returns the one that was probably meant.
func (c *checker) reportUnknown(line int, place, what, word string, list names, hint string) (meant string) {
	if c.full() {
		return ""
	}
	meant = nearest(word, list.words)
	if meant != "" {
		hint = fmt.Sprintf("Did you mean %s?", quote(meant))
	} else if hint == "" {
		hint = "Use one of " + some(list.words) + "."
	}
	problem := c.report(line, place+" unknown "+word, "There is no %s %s.%s %s", what, quote(word), pasted.Hint(word), hint)
	problem.Certain = !list.builtIn
	if meant != "" && (strings.EqualFold(word, meant) || spell.IsOnly(word, meant, list.words)) {
		problem.Misspelt, problem.Meant = word, meant
	}
	return meant
}

// nearest returns the one of words that was probably meant, or "".
func nearest(word string, words []string) string {
	if at := slices.IndexFunc(words, func(other string) bool { return strings.EqualFold(word, other) }); at >= 0 {
		return words[at]
	}
	meant, _ := spell.Nearest(word, words, min((len(word)+1)/3, 3))
	return meant
}

func some(words []string) string { return wording.Some(yamlx.QuoteEach(words), 12) }

func keysOf(node *yamlx.Node) []string {
	return group.Map(node.Fields(), func(field yamlx.Pair) string { return field.Key })
}

// lineOf follows keys through nested mappings, and returns the line of the last field that exists.
func (f File) lineOf(keys ...string) int {
	line, node := cmp.Or(f.Root, &yamlx.Node{Line: 1}).Line, f.Root
	for _, key := range keys {
		field, there := node.Field(key)
		if !there {
			break
		}
		line, node = field.Line, field.Value
	}
	return line
}
