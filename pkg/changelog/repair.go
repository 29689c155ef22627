package changelog

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Loss is text of the author's that a repair takes out of the history.
type Loss struct {
	Line int // at head
	// Base is "" for a comment that was added.
	Base, Head string
}

// Repair returns base's bytes with head's new entries after them. Corrected links
// are kept, and deleted entries come back. head may hold conflict markers, and
// entries that are indented by mistake. The caller decides whether the losses are acceptable.
func Repair(base, head []byte) (repaired []byte, losses []Loss, err error) {
	if _, err := Parse(base); err != nil {
		return nil, nil, fmt.Errorf("the base's changelog does not parse, so there is nothing sound to append to: %w", err)
	}
	if change, err := Compare(base, head); err == nil && change.Appended() && len(conflictSides(head)) == 1 {
		return withFinalNewline(head), nil, nil
	}
	repaired = base
	var added []block
	var trailer string
	for _, side := range conflictSides(head) {
		if _, err := Parse(side); err != nil {
			side = outdentEntries(side)
		}
		change, err := Compare(base, side)
		if err != nil {
			return nil, nil, err
		}
		parts, err := takeApart(base, side, change)
		if err != nil {
			return nil, nil, err
		}
		added = append(added, missingFrom(added, parts.blocks)...)
		if !strings.Contains(trailer, parts.trailer) {
			trailer += parts.trailer
		}
		lost := append(edits(base, side, change.Rewrites), parts.strays...)
		losses = append(losses, slices.DeleteFunc(lost, func(l Loss) bool {
			return slices.ContainsFunc(losses, func(o Loss) bool { return o.Head == l.Head })
		})...)
		repaired = relink(repaired, change.Relinked)
	}
	repaired, err = appendBlocks(withFinalNewline(repaired), added, trailer)
	return repaired, losses, err
}

// edits returns the edited entries among the rewrites, as they were and as they are.
func edits(base, head []byte, rewrites []Rewrite) []Loss {
	var losses []Loss
	before, after := linesOf(base), linesOf(head)
	for _, rewrite := range rewrites {
		if rewrite.Kind == Edited {
			losses = append(losses, Loss{rewrite.Line, textOf(before, rewrite.Base), textOf(after, rewrite.Head)})
		}
	}
	return losses
}

func missingFrom(present, blocks []block) []block {
	return slices.DeleteFunc(blocks, func(b block) bool {
		return slices.ContainsFunc(present, func(p block) bool { return whole(p.entry) == whole(b.entry) })
	})
}

// conflictSides returns the two files that conflict markers stand for, or just data.
func conflictSides(data []byte) [][]byte {
	var ours, theirs []byte
	section := byte(0)
	for line := range bytes.Lines(data) {
		marker := len(line) >= 7 && bytes.Count(line[:7], line[:1]) == 7
		switch {
		case marker && line[0] == '>':
			section = 0
		case marker && (line[0] == '<' || line[0] == '=' || line[0] == '|'):
			section = line[0]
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

var indentedEntry = regexp.MustCompile(`^ +- config-keys:`)

// outdentEntries mends an entry that is indented as a whole, or in its first line only.
func outdentEntries(data []byte) []byte {
	lines := linesOf(data)
	for i, line := range lines {
		if !indentedEntry.MatchString(line) {
			continue
		}
		indent, end := indentOf(line), i+1
		for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indentOf(lines[end]) > 0 && !indentedEntry.MatchString(lines[end])) {
			end++
		}
		if slices.ContainsFunc(lines[i+1:end], func(l string) bool { return strings.TrimSpace(l) != "" && indentOf(l) <= indent }) {
			end = i + 1
		}
		copy(lines[i:end], strings.Split(outdent(lines[i:end], indent), "\n"))
	}
	return []byte(strings.Join(lines, lineEnd(data)))
}
