// Package shell reads launch scripts without running them: their commands, their mistakes, and the server that they start.
package shell

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Script is a parsed shell script. Calls holds the commands of all its branches.
type Script struct {
	Calls []Call
	// PastLimit is set when it is too long or too deep to be read.
	PastLimit bool
	// Unparsed is set if a syntax error stopped the parser. That error is then the only item of Faults.
	Unparsed bool
	Faults   []Fault
	// Options has an item for each function. It is nil for a function that accepts unknown flags.
	Options map[string]*Options

	// SiblingsInvoked returns the result of findSiblings, which it computes once.
	SiblingsInvoked func() []string

	assigned  assignments
	functions map[string]string // their text, by name
	// functionsEnd is the offset at which the last top-level function ends. Nested functions are not recorded.
	functionsEnd uint
	// subshellEnd is the offset at which the last top-level subshell ends.
	subshellEnd uint
	// masked is the text that the parser gets. It has the same length as source; see maskKeys.
	source, masked []byte
	// budget is how much of maxTotalBytes is left. A script shares it with the scripts that it gives to `bash -c`.
	budget *int
}

// These limits protect the parser, which recurses, and the memory, as each nested command keeps a copy of its text.
const (
	maxScriptBytes = 256 << 10
	maxTotalBytes  = 4 * maxScriptBytes
	maxNesting     = 100
	// A short script counts as this many bytes, so that there cannot be very many of them.
	minCountedBytes = 1 << 10
)

// ParseScript reads as much of a script as parses.
func ParseScript(source []byte) *Script { return parseWithin(source, new(maxTotalBytes)) }

func parseWithin(written []byte, budget *int) *Script {
	*budget -= max(len(written), minCountedBytes)
	if len(written) > maxScriptBytes || *budget < 0 {
		s := parseAs(nil, nil, budget)
		s.PastLimit = true
		return s
	}
	source := bytes.ReplaceAll(bytes.TrimPrefix(written, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	s := parseAs(source, source, budget)
	if s.Unparsed {
		s = parseAs(source, maskKeys(source), budget)
	}
	if at := codeBeforeCRLF().FindIndex(written); at != nil && !s.Unparsed {
		s.Faults = append(s.Faults, Fault{WindowsLineEnds, 1 + bytes.Count(written[:at[0]], []byte("\n")), "CRLF"})
	}
	return s
}

var (
	codeBeforeCRLF = lazy.Regexp(`(?m)^[^#\n]*\r\n`)
	arrayKey       = lazy.Regexp(`\[([^\[\]\n]+)\]\+?=|\$\{[#!]?\w+\[([^\[\]\n]+)\]`)
)

// maskKeys overwrites array keys such as [1024:4], which the parser would reject as invalid arithmetic.
func maskKeys(source []byte) []byte {
	masked := bytes.Clone(source)
	for _, at := range arrayKey().FindAllSubmatchIndex(source, -1) {
		for i := max(at[2], at[4]); i < max(at[3], at[5]); i++ {
			masked[i] = '_'
		}
	}
	return masked
}

func parseAs(source, masked []byte, budget *int) *Script {
	s := &Script{assigned: assignments{}, functions: map[string]string{}, Options: map[string]*Options{}, budget: budget}
	s.source, s.masked, s.SiblingsInvoked = source, masked, sync.OnceValue(s.findSiblings)
	for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(masked)) {
		if err != nil {
			s.PastLimit = s.PastLimit || strings.Contains(err.Error(), "nesting is deeper")
			if !s.PastLimit {
				s.Unparsed, s.Faults = true, []Fault{syntaxFault(err)}
			}
			break
		}
		s.read(statement, 1)
	}
	return s
}

// read visits a node and all below it. Only words add to the depth, as a long `a && b && …` is not real nesting.
func (s *Script) read(root syntax.Node, depth int) {
	s.PastLimit = s.PastLimit || depth > maxNesting
	syntax.Walk(root, func(node syntax.Node) bool {
		if word, isWord := node.(*syntax.Word); isWord && node != root {
			s.read(word, depth+1)
			return false
		}
		if !s.PastLimit {
			s.visit(node)
			s.findFaults(node)
		}
		return !s.PastLimit
	})
}

func (s *Script) visit(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Stmt:
		if command, ok := node.Cmd.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			s.addCall(node, command)
		}
	case *syntax.Subshell, *syntax.CmdSubst:
		s.subshellEnd = max(s.subshellEnd, node.End().Offset())
	case *syntax.FuncDecl:
		if node.Name != nil && node.Body != nil && node.Pos().Offset() >= s.functionsEnd {
			s.functions[node.Name.Value], s.Options[node.Name.Value] = s.text(node.Body), s.parseOptions(node.Body)
			s.functionsEnd = node.End().Offset()
		}
	case *syntax.Assign:
		if node.Name != nil && !node.Naked {
			s.assigned[node.Name.Value] = append(s.assigned[node.Name.Value], s.assignedWords(node)...)
		}
	}
}

func (s *Script) assignedWords(assign *syntax.Assign) []Word {
	if assign.Array == nil {
		return []Word{s.word(assign.Value)}
	}
	return group.Map(assign.Array.Elems, func(element *syntax.ArrayElem) Word { return s.word(element.Value) })
}

func (s *Script) addCall(statement *syntax.Stmt, command *syntax.CallExpr) {
	call := Call{Line: int(command.Args[0].Pos().Line()), Words: group.Map(command.Args, s.word), Env: map[string]Word{}}
	if command.Pos().Offset() < s.subshellEnd {
		call.subshell = s.subshellEnd
	}
	for _, assign := range command.Assigns {
		call.Env[assign.Name.Value] = s.word(assign.Value)
	}
	call.unwrap()
	for _, redirect := range statement.Redirs {
		switch {
		case redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut:
			call.Writes = append(call.Writes, s.word(redirect.Word))
		case redirect.Op == syntax.RdrIn:
			call.Reads = append(call.Reads, s.word(redirect.Word))
		case redirect.Hdoc != nil:
			call.Input = s.word(redirect.Hdoc).Text
		}
	}
	s.Calls = append(s.Calls, call)
	if text := call.innerScript(); text != "" {
		s.addInner(text, call.Line-1, cmp.Or(call.subshell, command.End().Offset()))
	}
}

// addInner adds the calls, assignments and mistakes of a text that is given to `bash -c`.
func (s *Script) addInner(text string, linesBefore int, subshell uint) {
	inner := parseWithin([]byte(text), s.budget)
	s.PastLimit = s.PastLimit || inner.PastLimit
	for _, call := range inner.Calls {
		call.Line, call.subshell = linesBefore+call.Line, subshell
		s.Calls = append(s.Calls, call)
	}
	for name, words := range inner.assigned {
		s.assigned[name] = append(s.assigned[name], words...)
	}
	for _, fault := range inner.Faults {
		s.Faults = append(s.Faults, Fault{fault.Kind, linesBefore + fault.Line, fault.Text})
	}
}

var (
	bareEscape   = lazy.Regexp(`\\(.)`)
	quotedEscape = lazy.Regexp("\\\\([\"\\\\$`])")
)

func (s *Script) word(source *syntax.Word) Word {
	var word Word
	if source != nil {
		s.appendParts(&word, source.Parts, bareEscape())
	}
	return word
}

func (s *Script) appendParts(word *Word, parts []syntax.WordPart, escape *regexp.Regexp) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.Text += escape.ReplaceAllString(part.Value, "$1")
		case *syntax.SglQuoted:
			word.Text += part.Value
		case *syntax.DblQuoted:
			s.appendParts(word, part.Parts, quotedEscape())
		default:
			word.Text, word.Variable = word.Text+s.text(part), true
		}
	}
}

func (s *Script) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return string(s.source[min(int(node.Pos().Offset()), end):end])
}
