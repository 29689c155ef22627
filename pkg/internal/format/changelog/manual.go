package changelog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// manualEdits returns the text in head that neither side of the merge has. A person must have manual it.
func (s Sides) manualEdits(head []byte) []Loss {
	if lines := s.manualLines(head); len(lines) > 0 || !hasConflict(head) || !s.bothOnlyAppend() {
		return lines
	}
	return s.editedEntries(head)
}

// bothOnlyAppend reports whether each side only adds text at the end. Only then does a conflict
// hold both sides' entries whole. Otherwise git may have joined halves of two entries.
func (s Sides) bothOnlyAppend() bool {
	firstStep := s.replayed == nil || bytes.Equal(s.replayed, s.Target)
	return firstStep && bytes.HasPrefix(s.Target, s.Ancestor) && bytes.HasPrefix(s.Change, s.Ancestor)
}

func countLines(lines []string) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		counts[strings.TrimSpace(line)]++
	}
	return counts
}

// linesOfBoth counts the lines that git could put into a merge: the old lines that both sides start with, once, and the rest of each side.
func (s Sides) linesOfBoth() map[string]int {
	theirs, mine := linesOf(s.Target), linesOf(s.Change)
	if s.replayed != nil {
		theirs = linesOf(s.replayed)
	}
	shared, history := 0, len(linesOf(s.Ancestor))
	for shared < min(len(theirs), len(mine), history) && theirs[shared] == mine[shared] {
		shared++
	}
	return countLines(append(theirs, mine[shared:]...))
}

// manualLines returns the last copy of each line that head has more often than both sides together.
// It must count, as a line like `config-keys:` is in the old entries too.
func (s Sides) manualLines(head []byte) []Loss {
	explained, surplus := s.linesOfBoth(), map[string]bool{}
	for _, side := range conflictSides(head) {
		for line, count := range countLines(linesOf(side)) {
			surplus[line] = surplus[line] || line != "" && count > explained[line]
		}
	}
	var manual []Loss
	for i, line := range slices.Backward(linesOf(head)) {
		if text := strings.TrimSpace(line); surplus[text] {
			manual, surplus[text] = append(manual, Loss{Line: i + 1, Head: line + "\n"}), false
		}
	}
	slices.Reverse(manual)
	return manual
}

// editedEntries returns the entries in a conflict that neither side has, as when a person removed
// a line or copied one from the other side. They are reported at the first conflict marker.
func (s Sides) editedEntries(head []byte) []Loss {
	known := group.Set(slices.Concat(entriesIn(s.Target), entriesIn(s.Change)), withoutLink)
	marker := slices.IndexFunc(linesOf(head), func(line string) bool { return markerOf([]byte(line)) != 0 })
	var edited []Loss
	for _, side := range conflictSides(head) {
		for _, entry := range entriesIn(side) {
			if content := withoutLink(entry); !known[content] {
				edited, known[content] = append(edited, Loss{Line: marker + 1, Head: textOf(linesOf(side), entry)}), true
			}
		}
	}
	return edited
}

// entriesIn returns none for a text that does not parse.
func entriesIn(data []byte) []Entry {
	if file, err := Parse(data); err == nil {
		return file.Entries
	}
	return nil
}
