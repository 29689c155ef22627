package yamlx

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc/iter"
)

// Parser speeds up parsing several versions of a large mapping. It parses each top-level key
// separately, and caches the result by its text. The zero value is ready, and safe for concurrent use.
type Parser struct {
	// Workers bounds the goroutines of one call. 0 is one for each processor.
	Workers int
	// Memory is how many bytes of text are cached before the cache is cleared. 0 is no limit.
	Memory int64

	sections    sync.Map
	cachedBytes atomic.Int64
}

// section is the text from one top-level key to the next.
type section struct {
	text        []byte
	linesBefore int
}

// Parse returns the same as the function Parse. It falls back to that function if a section cannot be parsed separately.
func (p *Parser) Parse(data []byte) (*Document, error) {
	sections := split(data)
	if len(sections) < 2 || checkSize(data) != nil {
		return Parse(data)
	}
	defer p.clearIfFull()
	whole := &Document{Root: &Node{Kind: Map}}
	keys := map[string]bool{}
	for _, doc := range (iter.Mapper[section, *Document]{MaxGoroutines: p.Workers}).Map(sections, p.parseSection) {
		if doc == nil || keys[doc.Root.Pairs[0].Key] {
			return Parse(data)
		}
		keys[doc.Root.Pairs[0].Key] = true
		whole.Root.Pairs, whole.Duplicates = append(whole.Root.Pairs, doc.Root.Pairs...), append(whole.Duplicates, doc.Duplicates...)
	}
	whole.Root.Line = whole.Root.Pairs[0].Line
	return whole, nil
}

func (p *Parser) clearIfFull() {
	if p.Memory > 0 && p.cachedBytes.Load() > p.Memory {
		p.cachedBytes.Store(0)
		p.sections.Clear()
	}
}

// split cuts before each line that opens with a letter. A cut inside quotes or
// brackets leaves a section that does not parse.
func split(data []byte) []section {
	// A document marker, a directive or an unusual line end can affect the text after a cut.
	for _, text := range []string{"\n...", "\n---", "%TAG", "%YAML", "\u0085", "\u2028", "\u2029", "\ufeff"} {
		if bytes.Contains(data, []byte(text)) {
			return nil
		}
	}
	if bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
		return nil
	}
	var sections []section
	start, startLine, at, lines, begun := 0, 0, 0, 0, false
	for line := range bytes.Lines(data) {
		if letter := line[0] | 0x20; 'a' <= letter && letter <= 'z' {
			if begun {
				sections = append(sections, section{data[start:at], startLine})
				start, startLine = at, lines
			}
			begun = true
		} else if content := bytes.TrimSpace(line); !begun && len(content) > 0 && content[0] != '#' && string(content) != "---" {
			return nil
		}
		at, lines = at+len(line), lines+1
	}
	// Starting a parser costs as much as parsing this many bytes, so tiny sections are not worth it.
	const worthwhile = 50
	if len(data) < worthwhile*len(sections) {
		return nil
	}
	return append(sections, section{data[start:], startLine})
}

// parseSection returns nil unless the section is one key, with no anchor.
func (p *Parser) parseSection(s *section) *Document {
	parse, _ := p.sections.LoadOrStore(sha256.Sum256(s.text), sync.OnceValues(func() (*Document, int) {
		p.cachedBytes.Add(int64(len(s.text)))
		doc, err := parseBelow(s.text, s.linesBefore)
		if err != nil || len(doc.Root.Fields()) != 1 || doc.anchored {
			return nil, 0
		}
		return doc, s.linesBefore
	}))
	doc, linesBefore := parse.(func() (*Document, int))() //nolint:errcheck // nothing else is stored
	if doc == nil || linesBefore == s.linesBefore {
		return doc
	}
	lines := s.linesBefore - linesBefore
	moved := &Document{Root: doc.Root.movedDown(lines), Duplicates: slices.Clone(doc.Duplicates)}
	for i := range moved.Duplicates {
		moved.Duplicates[i].Line += lines
		moved.Duplicates[i].FirstLine += lines
	}
	return moved
}

func (n *Node) movedDown(lines int) *Node {
	moved := &Node{Kind: n.Kind, Line: n.Line + lines, Text: n.Text, Items: slices.Clone(n.Items), Pairs: slices.Clone(n.Pairs)}
	for i, item := range n.Items {
		moved.Items[i] = item.movedDown(lines)
	}
	for i, pair := range n.Pairs {
		moved.Pairs[i] = Pair{pair.Key, pair.Line + lines, pair.Value.movedDown(lines)}
	}
	return moved
}
