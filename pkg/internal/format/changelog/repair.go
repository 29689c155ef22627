package changelog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Loss is text that the author put among the old entries, and that a fix removes.
type Loss struct {
	Line int // at head
	// Base is "" for a comment that was added.
	Base, Head string
}

// keptText is what a fix keeps from one version of the head.
type keptText struct {
	parts
	corrections []Pair
	losses      []Loss
	notes       []string
	valid       bool // the head needs no fix
}

// repair rebuilds the changelog from the head's text. It uses the merges only to tell which entries are the change's own.
func (b Branch) repair() (Fixed, error) {
	known := historyOf(b.Merges)
	if change, err := Compare(b.Base, b.Head); err == nil {
		b.Head = withDashes(b.Head, change.Duplicates)
	}
	var all keptText
	for i, side := range conflictSides(b.Head) {
		s, err := b.readSide(side, known)
		switch {
		case err != nil:
			return Fixed{}, err
		case s.valid && !hasConflict(b.Head):
			return Fixed{Text: withFinalNewline(b.Head)}, nil
		case i == 0:
			all = s
		default:
			all.join(s, b.Base)
		}
	}
	history, err := setLinks(b.Base, group.Map(all.corrections, func(pair Pair) linkEdit { return linkEdit{pair.Base, pair.Head.Link()} }))
	if err != nil {
		return Fixed{}, err
	}
	text, err := appendBlocks(withFinalNewline(history), all.blocks, all.trailer)
	return Fixed{text, all.losses, all.notes}, err
}

// readSide reads the head, or one side of its conflict.
func (b Branch) readSide(head []byte, known mergeHistory) (keptText, error) {
	change, err := Compare(b.Base, head)
	parses := err == nil
	if !parses {
		head = outdentEntries(head)
		if change, err = Compare(b.Base, head); err != nil {
			return keptText{}, err
		}
	}
	var s keptText
	appended := change.Appended()
	reclassified := known.reclassify(change)
	for _, pair := range change.Relinked {
		// An old entry cannot belong to this open pull request, so such a link is an edit and not a correction.
		if lacksLink(pair.Head) || samePull(pair.Head.Link(), b.Link) {
			change.Rewrites = append(change.Rewrites, Rewrite{Edited, pair, pair.editLine()})
		} else {
			s.corrections = append(s.corrections, pair)
		}
	}
	s.losses = edits(b.Base, head, change.Rewrites)
	s.valid = parses && appended && !reclassified && len(s.losses) == 0
	if s.valid && !hasConflict(b.Head) && !slices.ContainsFunc(change.New, known.isStaleCopy) {
		return s, nil
	}
	if s.parts, err = splitHead(b.Base, head, change); err != nil {
		return s, err
	}
	if s.blocks, s.notes, err = known.withoutStaleCopies(s.blocks); err != nil {
		return s, err
	}
	s.valid = s.valid && len(s.notes) == 0
	for _, insertion := range s.inserted {
		switch {
		case known.isRemovedComment(insertion):
		case strings.HasPrefix(insertion.Head, "#") && len(s.blocks) > 0:
			s.trailer += insertion.Head
		default:
			s.losses = append(s.losses, insertion)
		}
	}
	return s, nil
}

// join adds the other side of a conflict. It keeps only the link corrections that both
// sides have, as a link on one side may belong to a new entry with the same words.
func (s *keptText) join(other keptText, base []byte) {
	has := group.Set(s.blocks, block.content)
	s.blocks = append(s.blocks, group.Filter(other.blocks, func(b block) bool { return !has[b.content()] })...)
	if !strings.Contains(s.trailer, other.trailer) {
		s.trailer += other.trailer
	}
	reported := group.Set(s.losses, func(l Loss) string { return l.Head })
	s.losses = append(s.losses, group.Filter(other.losses, func(l Loss) bool { return !reported[l.Head] })...)
	agreed := group.Filter(s.corrections, func(pair Pair) bool { return slices.ContainsFunc(other.corrections, pair.isSameCorrection) })
	for _, pair := range slices.Concat(s.corrections, other.corrections) {
		if !slices.ContainsFunc(agreed, pair.isSameCorrection) {
			old := textOf(linesOf(base), pair.Base)
			s.losses = append(s.losses, Loss{pair.editLine(), old, strings.Replace(old, pair.Base.Link(), pair.Head.Link(), 1)})
		}
	}
	s.corrections = agreed
}

// edits returns the old and new text of each edited entry.
func edits(base, head []byte, rewrites []Rewrite) []Loss {
	before, after := linesOf(base), linesOf(head)
	edited := group.Filter(rewrites, func(r Rewrite) bool { return r.Kind == Edited })
	return group.Map(edited, func(r Rewrite) Loss { return Loss{r.Line, textOf(before, r.Base), textOf(after, r.Head)} })
}

var indentedEntry = lazy.Regexp(`^ +- config-keys:`)

// outdentEntries fixes each entry that is indented as a whole, or in its first line only.
func outdentEntries(data []byte) []byte {
	lines := linesOf(data)
	for i, line := range lines {
		if !indentedEntry().MatchString(line) {
			continue
		}
		indent, end := indentOf(line), i+1
		for end < len(lines) && (strings.TrimSpace(lines[end]) == "" || indentOf(lines[end]) > 0 && !indentedEntry().MatchString(lines[end])) {
			end++
		}
		if slices.ContainsFunc(lines[i+1:end], func(l string) bool { return strings.TrimSpace(l) != "" && indentOf(l) <= indent }) {
			end = i + 1
		}
		copy(lines[i:end], strings.Split(outdent(lines[i:end], indent), "\n"))
	}
	return []byte(strings.Join(lines, lineEnd(data)))
}

// LinesWithoutDash returns the lines of the repeated keys that really start a new entry whose `- ` is missing.
func LinesWithoutDash(data []byte, repeats []yamlx.Duplicate) []int {
	lines, numbers := linesOf(data), group.Map(repeats, func(repeat yamlx.Duplicate) int { return repeat.Line })
	return group.Filter(numbers, func(number int) bool { return lacksDash(lines, number) })
}

// lacksDash reports whether a line is an indented `config-keys:` that follows a link, a comment or an empty line.
func lacksDash(lines []string, number int) bool {
	if number < 2 || number > len(lines) || !strings.HasPrefix(lines[number-1], "  config-keys:") {
		return false
	}
	for _, line := range slices.Backward(lines[:number-1]) {
		if !isCommentOrEmpty(line) {
			return strings.HasPrefix(line, "  pr-link:") || isCommentOrEmpty(lines[number-2])
		}
	}
	return false
}

// withDashes adds the missing `- ` to the entries at LinesWithoutDash.
func withDashes(data []byte, repeats []yamlx.Duplicate) []byte {
	lines := bytes.SplitAfter(bytes.Clone(data), newline)
	for _, number := range LinesWithoutDash(data, repeats) {
		lines[number-1][0] = '-'
	}
	return bytes.Join(lines, nil)
}
