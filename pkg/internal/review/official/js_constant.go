package official

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/sweepgate/sweepgate/pkg/internal/util/pasted"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// These limits protect the JavaScript parser, which recurses and looks names up in a list.
const (
	maxBytes   = 1 << 20
	maxNesting = 64
	maxNames   = 2000
)

// parseConstant returns the object of the first `const NAME = {…}`, or nil if there is
// none. Only that object is parsed, so the file may go on with JSX. An error is a *yamlx.Error.
func parseConstant(source []byte, name string) (*yamlx.Node, error) {
	if len(source) > maxBytes {
		return nil, &yamlx.Error{Line: 1, Limit: true, Message: "The file is past the limit of 1 MiB."}
	}
	if slices.Contains(source[:min(len(source), 4)], 0) {
		return nil, &yamlx.Error{Line: 1, Message: "The file is saved as UTF-16. Save it as UTF-8."}
	}
	// The lexer writes past the end of what it is given.
	s := &scanner{source: source, lexer: js.NewLexer(parse.NewInputBytes(slices.Clip(source)))}
	if !s.skipTo("const", name, "=", "{") {
		return nil, nil
	}
	start := s.offset - len("{")
	if problem := s.skipObject(); problem != "" {
		return nil, yamlx.Errorf(s.lineAt(s.offset), "The value of `%s` %s.%s", name, problem, pasted.Hint(string(s.lastText)))
	}
	tree, err := js.Parse(parse.NewInputString("("+string(source[start:s.offset])+")"), js.Options{})
	if err != nil {
		fault := yamlx.Errorf(s.lineAt(start), "The value of `%s` is not JavaScript.", name)
		if placed, is := errors.AsType[*parse.Error](err); is {
			fault.Line += placed.Line - 1
		}
		return nil, fault
	}
	for _, statement := range tree.List {
		if expression, is := statement.(*js.ExprStmt); is {
			return nodeOf(expression.Value), nil
		}
	}
	return nil, nil
}

// scanner reads tokens, and skips white space and comments.
type scanner struct {
	source   []byte
	lexer    *js.Lexer
	last     js.TokenType
	lastText []byte
	// offset is where the last token ends.
	offset int
}

func (s *scanner) lineAt(offset int) int {
	return 1 + bytes.Count(s.source[:min(offset, len(s.source))], []byte("\n"))
}

func (s *scanner) next() (js.TokenType, []byte) {
	for {
		kind, text := s.lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && !endsValue(s.last) {
			kind, text = s.lexer.RegExp()
		}
		s.offset += len(text)
		isBlank := kind == js.WhitespaceToken || kind == js.LineTerminatorToken
		isComment := kind == js.CommentToken || kind == js.CommentLineTerminatorToken
		if !isBlank && !isComment {
			s.last, s.lastText = kind, text
			return kind, text
		}
	}
}

// endsValue reports whether a `/` after this token is a division. Otherwise it starts a regular expression.
func endsValue(kind js.TokenType) bool {
	closers := []js.TokenType{js.CloseParenToken, js.CloseBracketToken, js.StringToken, js.TemplateToken, js.TemplateEndToken, js.IncrToken, js.DecrToken}
	return js.IsIdentifier(kind) || js.IsNumeric(kind) || slices.Contains(closers, kind)
}

// skipTo reads past the given tokens, and reports whether the file has them.
func (s *scanner) skipTo(tokens ...string) bool {
	for matched := 0; matched < len(tokens); matched++ {
		kind, text := s.next()
		if kind == js.ErrorToken {
			return false
		}
		if string(text) != tokens[matched] {
			matched = -1
		}
	}
	return true
}

// skipObject reads to the end of the object that has just been opened, or says why it cannot.
func (s *scanner) skipObject() (problem string) {
	names := map[string]bool{}
	for depth := 1; depth > 0; {
		switch kind, text := s.next(); kind {
		case js.ErrorToken:
			return "does not end"
		case js.OpenBraceToken, js.OpenBracketToken, js.OpenParenToken, js.TemplateStartToken:
			depth++
		case js.CloseBraceToken, js.CloseBracketToken, js.CloseParenToken, js.TemplateEndToken:
			depth--
		case js.IdentifierToken:
			names[string(text)] = true
		}
		if depth > maxNesting || len(names) > maxNames {
			return "is past the limit of 64 levels of nesting, or of 2,000 names"
		}
	}
	return ""
}
