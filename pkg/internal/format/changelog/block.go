package changelog

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// block is a new entry's text, with its comments and with LF line ends.
type block struct {
	entry Entry
	text  string
}

// parts is the text that a head has beyond its base, edited entries aside.
type parts struct {
	blocks  []block
	trailer string    // new comments after the last entry
	strays  []Loss    // new comments and repeated keys among the old entries
	removed []comment // the base's comments that head lacks
}

// comment is the end of a line from a # on. It may be part of a quoted text,
// which is harmless: such a text is the same on both sides, or an edit.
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
	counts := map[string]int{}
	for _, c := range commentsIn(lines) {
		counts[c.text]++
	}
	return counts
}

// place says what a line of head is part of.
type place int

const (
	inHistory place = iota
	inEditedEntry
	inNewEntry
	inGap // of comments and empty lines, before a new entry or at the end
	oldInGap
)

// takeApart cuts the new entries out of head, and finds what else of the author's is in it.
func takeApart(base, head []byte, change *Change) (parts, error) {
	lines := linesOf(head)
	places, err := placeLines(lines, change)
	if err != nil {
		return parts{}, err
	}
	var p parts
	p.strays, p.removed = matchComments(linesOf(base), lines, places, change.Rewrites)
	for _, duplicate := range change.Duplicates {
		for _, line := range []int{duplicate.FirstLine, duplicate.Line} {
			if line <= len(lines) && places[line-1] == inHistory {
				p.strays = append(p.strays, Loss{Line: line, Head: lines[line-1] + "\n"})
			}
		}
	}
	// gapBefore returns the new comments that end at an index, from the first one on.
	gapBefore := func(end int) []string {
		var gap []string
		for i := end - 1; i >= 0 && places[i] >= inGap; i-- {
			if places[i] == inGap {
				gap = append(gap, lines[i])
			}
		}
		for len(gap) > 0 && strings.TrimSpace(gap[len(gap)-1]) == "" {
			gap = gap[:len(gap)-1]
		}
		slices.Reverse(gap)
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
			return nil, &yamlx.Error{Line: entry.Line, Message: "The entry does not start a line with `-`, so it cannot be moved. Write it in block style."}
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

// matchComments finds each of the base's comments once at head: in the history
// if it is there, or else in a gap, where it marks the line as old.
func matchComments(baseLines, lines []string, places []place, rewrites []Rewrite) (strays []Loss, removed []comment) {
	unmatched, comments := countComments(baseLines), commentsIn(lines)
	for _, where := range []place{inHistory, inEditedEntry, inGap} {
		if where == inGap {
			// They went with their entries, so the same words above a new entry are its own.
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
				strays = append(strays, Loss{Line: c.line, Head: lines[c.line-1] + "\n"})
			}
		}
	}
	for _, c := range commentsIn(baseLines) {
		if unmatched[c.text] > 0 {
			removed = append(removed, c)
		}
	}
	return strays, removed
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

// appendBlocks proves its own result, so that a case it did not foresee loses nothing.
func appendBlocks(history []byte, blocks []block, trailer string) ([]byte, error) {
	var texts []string
	line := 1
	for _, b := range slices.Backward(blocks) {
		texts, line = append(texts, b.text), b.entry.Line
	}
	slices.Reverse(texts)
	out := history
	if text := strings.Join(texts, "\n") + trailer; text != "" {
		out = Append(history, text)
	}
	change, err := Compare(history, out)
	if err != nil || !change.Appended() || !slices.EqualFunc(change.New, blocks, func(e Entry, b block) bool { return whole(e) == whole(b.entry) }) {
		return nil, doubt(line, "The new entries would not mean the same at the end of the file. Move them by hand.")
	}
	return out, nil
}
