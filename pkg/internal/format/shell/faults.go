package shell

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
)

// FaultKind is a way in which a script is broken.
type FaultKind int

// The kinds of fault, and what a Fault's Text is for each.
const (
	BadSyntax           FaultKind = iota // the parser's message
	FlagAsCommand                        // the command
	SpaceAfterBackslash                  // the line
	MissingDollar                        // the variable
	BadSpacing                           // the command
	PastedCharacter                      // the word
	KeptQuotes                           // the argument
	NotExpanded                          // the argument
	BadJSON                              // the argument
	Contradiction                        // the two flags
	LacksFlag                            // the flag, and the flag that it needs
	JoinedWords                          // the argument
	BadYAML                              // the file
	JoinedCommand                        // the first word of the second command
	WindowsLineEnds                      // "CRLF"
	FirstItemOnly                        // the array
	LacksDPSize                          // the flag
	TooFewDevices                        // the variable and its value
	LacksValue                           // the flag
)

// Fault is a mistake that shows in a script's own text.
type Fault struct {
	Kind FaultKind
	Line int
	Text string
}

func syntaxFault(err error) Fault {
	if parse, ok := errors.AsType[syntax.ParseError](err); ok {
		return Fault{BadSyntax, int(parse.Pos.Line()), parse.Text}
	}
	if unsupported, ok := errors.AsType[syntax.LangError](err); ok {
		return Fault{BadSyntax, int(unsupported.Pos.Line()), "bash has no " + unsupported.Feature}
	}
	return Fault{BadSyntax, 1, err.Error()}
}

func (s *Script) findFaults(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		// A flag on the line after a broken continuation is the same mistake.
		isBrokenOff := func(f Fault) bool { return f.Kind == SpaceAfterBackslash && f.Line+1 == int(node.Pos().Line()) }
		for i, word := range node.Args {
			if first, ok := word.Parts[0].(*syntax.Lit); ok && i == 0 && strings.HasPrefix(first.Value, "-") && !slices.ContainsFunc(s.Faults, isBrokenOff) {
				s.Faults = append(s.Faults, Fault{FlagAsCommand, int(word.Pos().Line()), first.Value})
			}
			s.findWordFaults("", word)
		}
		if words := group.Map(node.Args, s.word); len(words) > 0 && hasBadSpacing(words) {
			s.Faults = append(s.Faults, Fault{BadSpacing, int(node.Pos().Line()), Call{Words: words}.String()})
		} else if len(words) > 1 {
			s.findJoinedCommand(node, words)
		}
		s.findSpacedAssignment(node)
	case *syntax.DeclClause:
		s.findSpacedAssignment(node)
	case *syntax.Stmt:
		// A line such as `> log 2>&1 &` has lost its command.
		if node.Cmd == nil && len(node.Redirs) > 0 && (node.Background || len(node.Redirs) > 1) {
			s.Faults = append(s.Faults, Fault{FlagAsCommand, int(node.Pos().Line()), s.text(node)})
		}
	case *syntax.Redirect:
		// Like bash, the parser lets a here-document run to the end of the script if its last line is indented.
		if end := s.word(node.Word).Text; node.Hdoc != nil && node.Op == syntax.Hdoc && strings.Contains(s.text(node.Hdoc), "  "+end+"\n") {
			s.Faults = append(s.Faults, Fault{BadSyntax, int(node.Pos().Line()), "the closing " + end + " is indented"})
		}
	case *syntax.Assign:
		s.findWordFaults("=", node.Value)
	case *syntax.ArrayElem:
		s.findWordFaults("", node.Value)
	}
}

// hasBadSpacing finds `[ a = b]`, `[a = b ]` and `A = b`.
func hasBadSpacing(words []Word) bool {
	first, last := words[0].Text, words[len(words)-1].Text
	isAssignment := len(words) > 1 && strings.HasPrefix(words[1].Text, "=") && syntax.ValidName(first) && first == strings.ToUpper(first)
	return isAssignment || strings.HasPrefix(first, "[") && (first != "[" || last != "]")
}

var (
	// spacedAssignment matches `export A =4`, `local A= $B`, `export A= true` and `A= 4`. `local a= b` and `A= command` are correct.
	spacedAssignment = anyOf(`^\w+( -\w+)* \w+( +=|= +[^\s\\A-Za-z_])`, `^export \w+= +[a-z][\w./-]*$`, `^\w+= +[\d.]+$`)
	// commandStart matches an assignment, a function's name such as run_eval, or a common command that starts no other.
	commandStart = anyOf(`^[A-Z_][A-Z\d_]*=`, `^[a-z]+(_[a-z]+)+$`, `^(export|echo|sleep|wait|set|source|cd|exit|kill)$`)
)

func (s *Script) findSpacedAssignment(node syntax.Node) {
	call, isCall := node.(*syntax.CallExpr)
	if text := s.text(node); (!isCall || len(call.Assigns) > 0) && spacedAssignment().MatchString(text) {
		s.Faults = append(s.Faults, Fault{BadSpacing, int(node.Pos().Line()), text})
	}
}

// findJoinedCommand looks among the flags of a server or a function for a line that is not indented, and that starts like a command.
// Other programs, such as docker and env, do take commands and assignments as arguments.
func (s *Script) findJoinedCommand(call *syntax.CallExpr, words []Word) {
	_, arguments := serverIn(words)
	if strings.Contains(call.Args[0].Lit(), "_") && flagForm().MatchString(words[1].Text) {
		arguments = words[1:]
	}
	for i := len(words) - len(arguments); i < len(words); i++ {
		if at := call.Args[i].Pos(); at.Col() <= call.Pos().Col() && at.Line() > call.Args[i-1].End().Line() && commandStart().MatchString(words[i].Text) {
			s.Faults = append(s.Faults, Fault{JoinedCommand, int(at.Line()) - 1, words[i].Text})
			return
		}
	}
}

var (
	// escapedBlank matches a word that ends with an escaped blank, perhaps followed by a comment.
	escapedBlank = lazy.Regexp(`(?:^|[^\\])(?:\\\\)*\\[ \t](#.*)?$`)
	restIsBlank  = lazy.Regexp(`^[ \t]*(\n|#|$)`)
	bareBraces   = lazy.Regexp(`=\{([A-Z_][A-Z0-9_]+)\}`)
	// In Python's format strings and sed's substitutions, braces without a `$` are intended.
	template = lazy.Regexp(`\bf\\?["']|\.format\(|^s[/|#@,]`)
)

// findWordFaults checks one word. before is "=" for the value of an assignment, and otherwise "".
func (s *Script) findWordFaults(before string, word *syntax.Word) {
	if word == nil || len(word.Parts) == 0 {
		return
	}
	if last, ok := word.Parts[len(word.Parts)-1].(*syntax.Lit); ok && strings.Contains(last.Value, `\`) {
		end := min(int(last.End().Offset()), len(s.source))
		if match := escapedBlank().FindStringSubmatch(last.Value); match != nil && (match[1] != "" || restIsBlank().Match(s.source[end:])) {
			const shown = 80
			line := s.source[max(end-shown, 0):end]
			line = line[bytes.LastIndexByte(line, '\n')+1:]
			s.Faults = append(s.Faults, Fault{SpaceAfterBackslash, int(last.End().Line()), strings.TrimSpace(strings.ToValidUTF8(string(line), ""))})
		}
	}
	if first, ok := word.Parts[0].(*syntax.Lit); ok && pasted.Hint(first.Value) != "" {
		s.Faults = append(s.Faults, Fault{PastedCharacter, int(word.Pos().Line()), first.Value})
	} else if ok && strings.HasPrefix(first.Value, `\ -`) { // YAML has folded a continued line
		s.Faults = append(s.Faults, Fault{SpaceAfterBackslash, int(word.Pos().Line()), first.Value})
	}
	text := before + expandableText(word.Parts)
	if strings.Contains(text, "={") && !template().MatchString(text) {
		for _, match := range bareBraces().FindAllStringSubmatch(text, -1) {
			s.Faults = append(s.Faults, Fault{MissingDollar, int(word.Pos().Line()), match[1]})
		}
	}
}

// expandableText returns the literal text in which a `$` would have had effect.
func expandableText(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(expandableText(part.Parts))
		default:
			text.WriteByte(' ')
		}
	}
	return text.String()
}
