package pull

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// markdown parses a comment, and returns the text that the tree's positions refer to.
func markdown(body string) (ast.Node, []byte) {
	body = strings.TrimPrefix(body[:min(len(body), MaxCommentBytes)], "\ufeff")
	source := []byte(strings.ReplaceAll(body, "\r\n", "\n"))
	// Parse only blocks. They are all that is needed, and crafted text can make inline parsing slow.
	return blockParser().Parse(text.NewReader(source)), source
}

// OwnLines returns the lines that a comment's author says themselves: not those
// that are quoted, code, or inside an HTML comment.
func OwnLines(body string) []string {
	root, source := markdown(body)
	var lines []string
	// The visitor returns no error.
	_ = ast.Walk(root, func(block ast.Node, entering bool) (ast.WalkStatus, error) {
		kind := block.Kind()
		quotedOrCode := kind == ast.KindBlockquote || kind == ast.KindCodeBlock || kind == ast.KindFencedCodeBlock
		if !entering || block.Type() == ast.TypeInline || quotedOrCode || isHiddenOrQuoted(block, source) {
			return ast.WalkSkipChildren, nil
		}
		for _, line := range block.Lines().Sliced(0, block.Lines().Len()) {
			start := bytes.LastIndexByte(source[:line.Start], '\n') + 1 // with its bullet, if it has one
			lines = append(lines, strings.TrimRight(string(source[start:line.Stop]), "\n"))
		}
		return ast.WalkContinue, nil
	})
	return lines
}

// FirstFencedBlock returns the content of a document's first fenced code block.
func FirstFencedBlock(document string) (content string, found bool) {
	root, source := markdown(document)
	// The visitor returns no error.
	_ = ast.Walk(root, func(block ast.Node, _ bool) (ast.WalkStatus, error) {
		if block.Kind() != ast.KindFencedCodeBlock {
			return ast.WalkContinue, nil
		}
		content, found = string(block.Lines().Value(source)), true
		return ast.WalkStop, nil
	})
	return content, found
}

var quotingTag = lazy.Regexp(`(?im)<(blockquote|pre)\b|<code\b[^>]*>\s*$`)

func isHiddenOrQuoted(block ast.Node, source []byte) bool {
	html, isHTML := block.(*ast.HTMLBlock)
	return isHTML && (html.HTMLBlockType < ast.HTMLBlockType6 || quotingTag().Match(html.Lines().Value(source)))
}

func blockParser() parser.Parser {
	parsers := parser.DefaultBlockParsers()
	for i, one := range parsers {
		if breaks := parser.NewThematicBreakParser(); one.Value == breaks {
			parsers[i].Value = shortBreaks{breaks}
		}
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...))
}

// shortBreaks takes no long line for a thematic break. In "- - - - … x", goldmark would scan the rest of the line for each bullet.
type shortBreaks struct{ parser.BlockParser }

func (b shortBreaks) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); len(line) > 1000 {
		return nil, parser.NoChildren
	}
	return b.BlockParser.Open(parent, reader, context)
}
