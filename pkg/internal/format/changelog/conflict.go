package changelog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// markerOf returns '<', '|', '=' or '>' if a line is a conflict marker, and otherwise 0.
func markerOf(line []byte) byte {
	const width = 7
	if len(line) < width || strings.IndexByte("<|=>", line[0]) < 0 || bytes.Count(line[:width], line[:1]) != width {
		return 0
	}
	return line[0]
}

func hasConflict(data []byte) bool {
	return slices.ContainsFunc(bytes.Split(data, newline), func(line []byte) bool { return markerOf(line) != 0 })
}

// conflictSides splits a file with conflict markers into our version and theirs. A file without markers is returned alone.
func conflictSides(data []byte) [][]byte {
	var ours, theirs []byte
	section := byte(0)
	for line := range bytes.Lines(data) {
		marker := markerOf(line)
		switch {
		case marker == '>':
			section = 0
		case marker != 0:
			section = marker
		case section == 0:
			ours, theirs = append(ours, line...), append(theirs, line...)
		case section == '<':
			ours = append(ours, line...)
		case section == '=':
			theirs = append(theirs, line...)
		}
	}
	if bytes.Equal(ours, data) {
		return [][]byte{data}
	}
	return [][]byte{ours, theirs}
}

// manualEdits returns the text in head that neither side of the merge has. A person must have typed it.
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
	return group.Count(append(theirs, mine[shared:]...), strings.TrimSpace)
}

// manualLines returns the last copy of each line that head has more often than both sides together.
// Mere presence tells nothing, as a line like `config-keys:` is in the old entries too.
func (s Sides) manualLines(head []byte) []Loss {
	explained, surplus := s.linesOfBoth(), map[string]bool{}
	for _, side := range conflictSides(head) {
		for line, count := range group.Count(linesOf(side), strings.TrimSpace) {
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
