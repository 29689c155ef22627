package changelog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Change is what happened to the changelog between two commits.
type Change struct {
	// New holds the entries that the base lacks, wherever they stand. An edited
	// old entry is not among them.
	New []Entry
	// Misplaced holds the new entries that stand before an old one.
	Misplaced []Entry
	// Rewrites are the old entries that were deleted, edited or moved.
	Rewrites []Rewrite
	// Relinked are the old entries of which only the link changed.
	Relinked []Pair
	// ReformattedAt is set if the old entries mean the same but their bytes differ. It is the first such line.
	ReformattedAt int
	// Duplicates are the repeated keys that the change brings.
	Duplicates []yamlx.Duplicate
	// BaseUnreadable is set when the base does not parse, so that nothing is proved.
	BaseUnreadable bool
}

// Pair is the two versions of an old entry.
type Pair struct{ Base, Head Entry }

// RewriteKind says what was done to an old entry.
type RewriteKind string

// The ways to rewrite history.
const (
	Deleted RewriteKind = "deleted"
	Edited  RewriteKind = "edited"
	Moved   RewriteKind = "moved"
)

// Rewrite is an old entry that did not stay as it was.
type Rewrite struct {
	Kind RewriteKind
	Pair     // Head is zero for a deleted entry
	Line int // at head: the edit, or the place that a deleted entry left
}

// Appended reports whether the head is the base's bytes followed by new entries. Corrected links are allowed.
func (c *Change) Appended() bool {
	return len(c.Misplaced)+len(c.Rewrites)+c.ReformattedAt == 0 && !c.BaseUnreadable
}

// Compare works out how head differs from base. It fails, with a *yamlx.Error, only if head is edited and does not parse.
func Compare(base, head []byte) (*Change, error) {
	if change, ok := compareAppended(base, head); ok {
		return change, nil
	}
	after, err := Parse(head)
	if err != nil {
		return nil, err
	}
	before, err := Parse(base)
	if err != nil {
		return compareRepaired(base, after), nil //nolint:nilerr // a broken base must not block its repair
	}
	change := align(before.Entries, after.Entries, bytes.Count(head, newline))
	change.Duplicates = yamlx.NewDuplicates(before.Duplicates, after.Duplicates)
	if change.Appended() {
		change.ReformattedAt = firstDifference(base, head, change.Relinked)
	}
	return change, nil
}

var newline = []byte("\n")

// compareAppended is a fast path for the usual change, which only appends entries. It does not parse the old entries.
func compareAppended(base, head []byte) (*Change, bool) {
	tail, isPrefix := bytes.CutPrefix(head, base)
	if isPrefix && len(tail) == 0 {
		return &Change{}, true
	}
	onNewLine := bytes.HasSuffix(base, newline) || bytes.HasPrefix(tail, newline)
	if !isPrefix || !onNewLine || !isPlainList(base) || !isPlainList(tail) ||
		bytes.Contains(head, []byte("\n...")) || bytes.Contains(head, []byte("\n---")) || bytes.HasPrefix(tail, []byte("---")) {
		return nil, false
	}
	// Blank lines in place of the history keep the line numbers right.
	file, err := Parse(append(bytes.Repeat(newline, bytes.Count(base, newline)), tail...))
	if err != nil {
		return nil, false // the tail may use an anchor in an old entry
	}
	return &Change{New: file.Entries, Duplicates: file.Duplicates}, true
}

// isPlainList reports whether text opens with a list item in the first column.
func isPlainList(text []byte) bool {
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		if len(content) > 0 && line[0] != '#' && string(content) != "---" {
			return bytes.HasPrefix(line, []byte("- "))
		}
	}
	return false
}

// compareRepaired finds the new entries when the base does not parse. An entry
// counts as old if the base's text contains its link, or all its keys and description.
func compareRepaired(base []byte, head *File) *Change {
	words := map[string]bool{}
	for word := range bytes.FieldsSeq(base) {
		words[string(bytes.Trim(word, `"',[]{}`))] = true
	}
	change := &Change{BaseUnreadable: true}
	for _, entry := range head.Entries {
		if _, isLink := LinkNumber(entry.Link()); isLink && words[entry.Link()] {
			continue
		}
		texts := append(entry.Keys(), entry.Description()...)
		hasNewText := slices.ContainsFunc(texts, func(text *yamlx.Node) bool { return !containsText(base, text.Text) })
		if hasNewText || entry.Link() != "" && !words[entry.Link()] {
			change.New = append(change.New, entry)
		}
	}
	return change
}

// containsText searches for text, up to its first character that YAML may escape or fold.
func containsText(file []byte, text string) bool {
	end := strings.IndexAny(text+"\n", "\"'\\\n")
	return bytes.Contains(file, []byte(text[:end]))
}

// firstDifference returns the first line of head that differs from base, or 0. It skips the lines of corrected links.
func firstDifference(base, head []byte, relinked []Pair) int {
	baseLinks, headLinks := map[int]bool{}, map[int]bool{}
	for _, pair := range relinked {
		pair.Base.markLinkLines(baseLinks)
		pair.Head.markLinkLines(headLinks)
	}
	headLines := slices.Collect(bytes.Lines(head))
	baseAt, headAt := 0, 0
	for line := range bytes.Lines(base) {
		baseAt++
		if baseLinks[baseAt] {
			continue
		}
		for headAt++; headLinks[headAt]; {
			headAt++
		}
		if headAt > len(headLines) {
			return max(len(headLines), 1)
		}
		if !bytes.HasPrefix(headLines[headAt-1], line) {
			return headAt
		}
	}
	return 0
}

func (e Entry) markLinkLines(lines map[int]bool) {
	if link, has := e.Source.Field("pr-link"); has {
		lines[link.Line], lines[link.Value.Line] = true, true
	}
}
