// Package shell reads launch scripts without running them: their commands, their mistakes, and the server that they start.
package shell

import (
	"bytes"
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
	// Unparsed is the syntax error that stopped the parser, or nil. Faults are the mistakes in the part that parses.
	Unparsed *Fault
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
	depth          int
}

// These limits protect the parser, which recurses, and the memory, as each nested command keeps a copy of its text.
const maxScriptBytes, maxNesting = 256 << 10, 100

// ParseScript reads as much of a script as parses.
func ParseScript(source []byte) *Script {
	if len(source) > maxScriptBytes {
		s := parseAs(nil, nil)
		s.PastLimit = true
		return s
	}
	written := source
	source = bytes.ReplaceAll(bytes.TrimPrefix(source, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	source = continuedComment().ReplaceAll(source, []byte("$1 "))
	s := parseAs(source, source)
	if s.Unparsed != nil {
		s = parseAs(source, maskKeys(source))
	}
	if at := codeBeforeCRLF().FindIndex(written); at != nil {
		s.Faults = append(s.Faults, Fault{WindowsLineEnds, 1 + bytes.Count(written[:at[0]], []byte("\n")), "CRLF"})
	}
	return s
}

var (
	// In bash, a backslash does not continue a comment. In the parser it does, so that backslash is removed.
	continuedComment = lazy.Regexp(`(?m)(^[ \t]*#.*|[ \t]#[^"'\n]*)\\$`)
	codeBeforeCRLF   = lazy.Regexp(`(?m)^[^#\n]*\r\n`)
	arrayKey         = lazy.Regexp(`\[([^\[\]\n]+)\]\+?=|\$\{[#!]?\w+\[([^\[\]\n]+)\]`)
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

func parseAs(source, masked []byte) *Script {
	s := &Script{assigned: assignments{}, functions: map[string]string{}, Options: map[string]*Options{}}
	s.source, s.masked, s.SiblingsInvoked = source, masked, sync.OnceValue(s.findSiblings)
	s.read(source, masked, 0)
	return s
}

// read parses a script. For the argument of `bash -c`, offset is the number of lines before it. Otherwise it is 0.
func (s *Script) read(source, masked []byte, offset int) {
	outer := s.source
	s.source = source
	defer func() { s.source = outer }()
	var nests []int // what each open node added to the depth
	for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(masked)) {
		if err != nil {
			s.PastLimit = s.PastLimit || strings.Contains(err.Error(), "nesting is deeper")
			if offset == 0 && !s.PastLimit {
				s.Unparsed = syntaxFault(err)
			}
			return
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			// Walk passes nil when it leaves a node. Only words add to the depth, as a long `a && b && …` is not real nesting.
			if node == nil {
				s.depth -= nests[len(nests)-1]
				nests = nests[:len(nests)-1]
				return true
			}
			step := 0
			if _, isWord := node.(*syntax.Word); isWord || len(nests) == 0 {
				step = 1
			}
			s.PastLimit = s.PastLimit || s.depth+step > maxNesting
			if s.PastLimit {
				return false
			}
			s.depth, nests = s.depth+step, append(nests, step)
			s.visit(node, offset)
			if offset == 0 {
				s.findFaults(node)
			}
			return true
		})
	}
}

func (s *Script) visit(node syntax.Node, offset int) {
	switch node := node.(type) {
	case *syntax.Stmt:
		if command, ok := node.Cmd.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			s.addCall(node, command, offset)
		}
	case *syntax.Subshell, *syntax.CmdSubst:
		if offset == 0 {
			s.subshellEnd = max(s.subshellEnd, node.End().Offset())
		}
	case *syntax.FuncDecl:
		if node.Name != nil && node.Body != nil && node.Pos().Offset() >= s.functionsEnd && offset == 0 {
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

func (s *Script) addCall(statement *syntax.Stmt, command *syntax.CallExpr, offset int) {
	call := Call{Line: offset + int(command.Args[0].Pos().Line()), Words: group.Map(command.Args, s.word), Env: map[string]Word{}}
	if offset == 0 {
		call.offset = command.Pos().Offset()
	}
	if offset == 0 && call.offset < s.subshellEnd {
		call.subshellEnd = s.subshellEnd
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
	if inner := call.innerScript(); inner.Text != "" && len(inner.Text) < len(s.source) && offset == 0 {
		s.read([]byte(inner.Text), []byte(inner.Text), max(call.Line-1, 1))
		// If the outer shell puts variables into the text, it is not known what the inner shell reads.
		if !inner.Variable {
			for _, fault := range ParseScript([]byte(inner.Text)).AllFaults() {
				s.Faults = append(s.Faults, Fault{fault.Kind, call.Line + fault.Line - 1, fault.Text})
			}
		}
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
