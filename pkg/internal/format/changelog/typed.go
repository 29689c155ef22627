package changelog

import (
	"bytes"
	"slices"
	"strings"
)

// typedInto returns what head has beyond the sides of the merge, and so from a person.
func (s Sides) typedInto(head []byte) []Loss {
	if lines := s.typedLines(head); len(lines) > 0 || !hasConflict(head) || !s.bothOnlyAppend() {
		return lines
	}
	return s.editedEntries(head)
}

// bothOnlyAppend reports whether each side is one addition at the end. Only then does a
// conflict hold both sides' entries whole; otherwise git may join the halves of two.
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

// linesOfBoth counts all that git could put into a merge: the old lines that both sides start with, and the rest of each.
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

// typedLines goes by counts, as an option or a config key is also somewhere in the history.
// Of a line that head has too often, it returns the last.
func (s Sides) typedLines(head []byte) []Loss {
	explained, surplus := s.linesOfBoth(), map[string]bool{}
	for _, side := range conflictSides(head) {
		for line, count := range countLines(linesOf(side)) {
			surplus[line] = surplus[line] || line != "" && count > explained[line]
		}
	}
	var typed []Loss
	for i, line := range slices.Backward(linesOf(head)) {
		if text := strings.TrimSpace(line); surplus[text] {
			typed, surplus[text] = append(typed, Loss{Line: i + 1, Head: line + "\n"}), false
		}
	}
	slices.Reverse(typed)
	return typed
}

// editedEntries returns the entries in a conflict that no side has, as when a line
// was taken out, or copied from the other side. It puts them at the first marker.
func (s Sides) editedEntries(head []byte) []Loss {
	known := map[string]bool{}
	for _, version := range [][]byte{s.Target, s.Change} {
		for _, entry := range entriesIn(version) {
			known[withoutLink(entry)] = true
		}
	}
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
