package changelog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// block is a new entry's text, with its comments and with LF line ends.
type block struct {
	entry Entry
	text  string
}

func (b block) content() string { return contentOf(b.entry) }

// parts is the text that a head adds to its base, apart from edits to old entries.
type parts struct {
	blocks   []block
	trailer  string    // new comments after the last entry
	inserted []Loss    // new comments and repeated keys among the old entries
	removed  []comment // the base's comments that head lacks
}

// comment is the end of a line, from a # on. A # inside a quoted text matches too.
// That does no harm, as such a text is either equal on both sides or part of an edited entry.
type comment struct {
	line int
	text string
}

var commentForm = lazy.Regexp(`(?:^|\s)(#.*?)["'\s]*$`)

func commentsIn(lines []string) []comment {
	var comments []comment
	for i, line := range lines {
		if !strings.Contains(line, "#") {
			continue
		}
		if match := commentForm().FindStringSubmatch(line); match != nil {
			comments = append(comments, comment{i + 1, match[1]})
		}
	}
	return comments
}

func countComments(lines []string) map[string]int {
	return group.Count(commentsIn(lines), func(c comment) string { return c.text })
}

// place says what a line of head is part of.
type place int

const (
	inHistory place = iota
	inEditedEntry
	inNewEntry
	inGap    // a gap is the comments and empty lines before a new entry, or at the end
	oldInGap // a comment in a gap that the base has too
)

// splitHead finds the new entries' text in head, and the comments that head adds or removes.
func splitHead(base, head []byte, change *Change) (parts, error) {
	lines := linesOf(head)
	places, err := placeLines(lines, change)
	if err != nil {
		return parts{}, err
	}
	var p parts
	p.inserted, p.removed = matchComments(linesOf(base), lines, places, change.Rewrites)
	for _, duplicate := range change.Duplicates {
		for _, line := range []int{duplicate.FirstLine, duplicate.Line} {
			if line <= len(lines) && places[line-1] == inHistory {
				p.inserted = append(p.inserted, Loss{Line: line, Head: lines[line-1] + "\n"})
			}
		}
	}
	// gapBefore returns the new comments right above a line, without the empty lines before them.
	gapBefore := func(end int) []string {
		var gap []string
		for i := end - 1; i >= 0 && places[i] >= inGap; i-- {
			if places[i] == inGap {
				gap = append(gap, lines[i])
			}
		}
		slices.Reverse(gap)
		for len(gap) > 0 && strings.TrimSpace(gap[0]) == "" {
			gap = gap[1:]
		}
		return gap
	}
	for _, entry := range change.New {
		start, end, indent := span(lines, entry)
		p.blocks = append(p.blocks, block{entry, outdent(append(gapBefore(start), lines[start:end]...), indent)})
	}
	if gap := gapBefore(len(lines)); len(gap) > 0 {
		p.trailer = strings.TrimRight(strings.Join(gap, "\n"), "\n") + "\n"
	}
	return p, nil
}

func placeLines(lines []string, change *Change) ([]place, error) {
	places := make([]place, len(lines))
	mark := func(start, end int, as place) { copy(places[start:end], slices.Repeat([]place{as}, end-start)) }
	markGap := func(end int) {
		for i := end - 1; i >= 0 && places[i] == inHistory && isCommentOrEmpty(lines[i]); i-- {
			places[i] = inGap
		}
	}
	for _, rewrite := range change.Rewrites {
		if rewrite.Kind == Edited {
			start, end, _ := span(lines, rewrite.Head)
			mark(start, end, inEditedEntry)
		}
	}
	for _, entry := range change.New {
		start, end, _ := span(lines, entry)
		if !strings.HasPrefix(strings.TrimSpace(lines[start]), "-") || places[start] != inHistory {
			return nil, yamlx.Errorf(entry.Line, "The entry does not start a line with `-`, so it cannot be moved. Write it in block style.")
		}
		mark(start, end, inNewEntry)
		markGap(start)
	}
	markGap(len(lines))
	return places, nil
}

func isCommentOrEmpty(line string) bool {
	content := strings.TrimSpace(line)
	return content == "" || content[0] == '#'
}

// matchComments pairs the base's comments with the head's, and returns those that are left on each side.
// It searches the old entries first, and then the gaps. A match in a gap is marked oldInGap.
func matchComments(baseLines, lines []string, places []place, rewrites []Rewrite) (inserted []Loss, removed []comment) {
	unmatched, comments := countComments(baseLines), commentsIn(lines)
	for _, where := range []place{inHistory, inEditedEntry, inGap} {
		if where == inGap {
			// The comments of deleted entries are gone, so the same words above a new entry belong to that entry.
			for _, c := range commentsIn(deletedLines(baseLines, rewrites)) {
				unmatched[c.text]--
			}
		}
		for _, c := range comments {
			if places[c.line-1] != where {
				continue
			}
			isOld := unmatched[c.text] > 0
			unmatched[c.text]--
			if isOld && where == inGap {
				places[c.line-1] = oldInGap
			} else if !isOld && where == inHistory {
				inserted = append(inserted, Loss{Line: c.line, Head: lines[c.line-1] + "\n"})
			}
		}
	}
	return inserted, group.Filter(commentsIn(baseLines), func(c comment) bool { return unmatched[c.text] > 0 })
}

// deletedLines returns the lines of the deleted entries, with the comments right above them.
func deletedLines(baseLines []string, rewrites []Rewrite) []string {
	var lines []string
	for _, rewrite := range rewrites {
		if rewrite.Kind != Deleted {
			continue
		}
		start, end, _ := span(baseLines, rewrite.Base)
		for start > 0 && strings.HasPrefix(baseLines[start-1], "#") {
			start--
		}
		lines = append(lines, baseLines[start:end]...)
	}
	return lines
}

// appendBlocks appends entries to a changelog. It parses the result, and fails if any entry has changed its meaning.
func appendBlocks(history []byte, blocks []block, trailer string) ([]byte, error) {
	out, texts := history, group.Map(blocks, func(b block) string { return b.text })
	if text := strings.Join(texts, "\n") + trailer; text != "" {
		out = Append(history, text)
	}
	change, err := Compare(history, out)
	if err != nil || !change.Appended() || !slices.Equal(group.Map(change.New, contentOf), group.Map(blocks, block.content)) {
		return nil, yamlx.Errorf(max(cmp.Or(blocks...).entry.Line, 1), "The new entries would not mean the same at the end of the file. Move them by hand.")
	}
	return out, nil
}
