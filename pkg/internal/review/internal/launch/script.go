// Package launch reads how a server is launched: from shell scripts, and from
// lists of arguments.
package launch

import (
	"bytes"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Script is what a shell script may run, whichever branches it takes.
type Script struct {
	Calls []Call
	// PastLimit is set when it is too long or too deep to be read.
	PastLimit bool
	// Unparsed is why its end was not reached, and Slips are the mistakes that do parse.
	Unparsed *Fault
	Slips    []Fault
	// stored are the server commands that are written into an array.
	stored   []Call
	assigned assignments
	exported map[string]bool
	// functions holds each function's text, and options what those that check their flags accept.
	functions map[string]string
	options   map[string]*Options
	// functionsEnd is where the last function ends. Those within another are not recorded.
	functionsEnd uint
	// subshellEnd is where the last subshell that is within no other ends.
	subshellEnd uint
	// standIn is what the parser is given for the source.
	source, standIn []byte
	depth           int
}

// The parser recurses, and each nested command keeps its own text.
const maxScriptBytes, maxNesting = 256 << 10, 100

// ParseScript reads as much of a script as parses.
func ParseScript(source []byte) *Script {
	if len(source) > maxScriptBytes {
		return &Script{PastLimit: true}
	}
	source = bytes.ReplaceAll(bytes.TrimPrefix(source, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	source = continuedComment().ReplaceAll(source, []byte("$1 "))
	s := parseAs(source, source)
	if s.Unparsed != nil {
		return parseAs(source, maskKeys(source))
	}
	return s
}

var (
	// Bash ends a comment at its line's end. The parser goes on after a backslash.
	continuedComment = lazy.Regexp(`(?m)(^[ \t]*#.*|[ \t]#[^"'\n]*)\\$`)
	arrayKey         = lazy.Regexp(`\[([^\[\]\n]+)\]\+?=|\$\{[#!]?\w+\[([^\[\]\n]+)\]`)
)

// maskKeys overwrites the keys of arrays, which the parser takes for arithmetic.
func maskKeys(source []byte) []byte {
	masked := bytes.Clone(source)
	for _, at := range arrayKey().FindAllSubmatchIndex(source, -1) {
		for i := max(at[2], at[4]); i < max(at[3], at[5]); i++ {
			masked[i] = '_'
		}
	}
	return masked
}

// parseAs gives the parser a stand-in of the same length as the source.
func parseAs(source, standIn []byte) *Script {
	s := &Script{assigned: assignments{}, exported: map[string]bool{}, functions: map[string]string{}, options: map[string]*Options{}, source: source, standIn: standIn}
	s.read(source, standIn, 0)
	return s
}

// read takes the line that a nested script starts after, or 0.
func (s *Script) read(source, standIn []byte, offset int) {
	outer := s.source
	s.source = source
	defer func() { s.source = outer }()
	var nests []int // what each open node added to the depth
	for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(standIn)) {
		if err != nil {
			s.PastLimit = s.PastLimit || strings.Contains(err.Error(), "nesting is deeper")
			if offset == 0 && !s.PastLimit {
				s.Unparsed = syntaxFault(err)
			}
			return
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			// Walk leaves a node with nil, and a long `a && b && …` is deep without being nested.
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
				s.noteSlips(node)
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
			s.functions[node.Name.Value], s.options[node.Name.Value] = s.text(node.Body), s.optionsOf(node.Body)
			s.functionsEnd = node.End().Offset()
		}
	case *syntax.DeclClause:
		for _, assign := range node.Args {
			if assign.Name != nil && node.Variant.Value == "export" {
				s.exported[assign.Name.Value] = true
			}
		}
	case *syntax.Assign:
		if node.Name == nil || node.Naked {
			return
		}
		words := s.assignedWords(node)
		s.assigned[node.Name.Value] = append(s.assigned[node.Name.Value], words...)
		// A command is often built in an array, which may grow before it is run.
		if node.Array != nil && startsServer(words) {
			s.stored = append(s.stored, Call{Line: offset + int(node.Pos().Line()), Words: append(words, unknownItems(node.Name.Value))})
		}
	}
}

func (s *Script) assignedWords(assign *syntax.Assign) []Word {
	if assign.Array == nil {
		return []Word{s.word(assign.Value)}
	}
	var words []Word
	for _, element := range assign.Array.Elems {
		words = append(words, s.word(element.Value))
	}
	return words
}

func (s *Script) addCall(statement *syntax.Stmt, command *syntax.CallExpr, offset int) {
	call := Call{Line: offset + int(command.Args[0].Pos().Line()), Env: map[string]Word{}}
	if offset == 0 {
		call.offset = command.Pos().Offset()
	}
	if offset == 0 && call.offset < s.subshellEnd {
		call.subshellEnd = s.subshellEnd
	}
	for _, assign := range command.Assigns {
		call.Env[assign.Name.Value] = s.word(assign.Value)
	}
	for _, argument := range command.Args {
		call.Words = append(call.Words, s.word(argument))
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
	if inner := call.innerScript(); inner != "" && len(inner) < len(s.source) && offset == 0 {
		s.read([]byte(inner), []byte(inner), max(call.Line-1, 1))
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
