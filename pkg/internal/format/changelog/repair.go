package changelog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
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
	fixed, err := Branch{Base: base, Head: head}.Fix()
	return fixed.Text, fixed.Losses, err
}

// salvage is what is worth keeping of one version of the head.
type salvage struct {
	parts
	corrections []Pair
	losses      []Loss
	notes       []string
	sound       bool // as it is
}

// repair works on the head's text. The merges only tell whose each entry is.
func (b Branch) repair() (Fixed, error) {
	known := originsOf(b.Merges)
	if change, err := Compare(b.Base, b.Head); err == nil {
		b.Head = withDashes(b.Head, change.Duplicates)
	}
	var all salvage
	for i, side := range conflictSides(b.Head) {
		s, err := b.salvage(side, known)
		switch {
		case err != nil:
			return Fixed{}, err
		case s.sound && !hasConflict(b.Head):
			return Fixed{Text: withFinalNewline(b.Head)}, nil
		case i == 0:
			all = s
		default:
			all.join(s, b.Base)
		}
	}
	var links []relinking
	for _, pair := range all.corrections {
		links = append(links, relinking{pair.Base, pair.Head.Link()})
	}
	history, err := setLinks(b.Base, links)
	if err != nil {
		return Fixed{}, err
	}
	text, err := appendBlocks(withFinalNewline(history), all.blocks, all.trailer)
	return Fixed{text, all.losses, all.notes}, err
}

func (b Branch) salvage(head []byte, known origins) (salvage, error) {
	change, err := Compare(b.Base, head)
	parses := err == nil
	if !parses {
		head = outdentEntries(head)
		if change, err = Compare(b.Base, head); err != nil {
			return salvage{}, err
		}
	}
	var s salvage
	appended := change.Appended()
	misread := known.reread(change)
	for _, pair := range change.Relinked {
		// No old entry belongs to a pull request that is still open.
		if lacksLink(pair.Head) || samePull(pair.Head.Link(), b.Link) {
			change.Rewrites = append(change.Rewrites, Rewrite{Edited, pair, pair.editLine()})
		} else {
			s.corrections = append(s.corrections, pair)
		}
	}
	s.losses = edits(b.Base, head, change.Rewrites)
	s.sound = parses && appended && !misread && len(s.losses) == 0
	if s.sound && !hasConflict(b.Head) && !slices.ContainsFunc(change.New, known.isLeftover) {
		return s, nil
	}
	if s.parts, err = takeApart(b.Base, head, change); err != nil {
		return s, err
	}
	if s.blocks, s.notes, err = known.withoutLeftovers(s.blocks); err != nil {
		return s, err
	}
	s.sound = s.sound && len(s.notes) == 0
	for _, stray := range s.strays {
		switch {
		case known.isRemovedComment(stray):
		case strings.HasPrefix(stray.Head, "#") && len(s.blocks) > 0:
			s.trailer += stray.Head
		default:
			s.losses = append(s.losses, stray)
		}
	}
	return s, nil
}

// join adds the other side of a conflict. A link on which the two disagree is no
// sure correction: it may be that of a twin.
func (s *salvage) join(other salvage, base []byte) {
	s.blocks = append(s.blocks, missingFrom(s.blocks, other.blocks)...)
	if !strings.Contains(s.trailer, other.trailer) {
		s.trailer += other.trailer
	}
	for _, loss := range other.losses {
		if !slices.ContainsFunc(s.losses, func(l Loss) bool { return l.Head == loss.Head }) {
			s.losses = append(s.losses, loss)
		}
	}
	var agreed []Pair
	for i, pair := range slices.Concat(s.corrections, other.corrections) {
		same := func(p Pair) bool { return p.Base.Line == pair.Base.Line && p.Head.Link() == pair.Head.Link() }
		if !slices.ContainsFunc(s.corrections, same) || !slices.ContainsFunc(other.corrections, same) {
			old := textOf(linesOf(base), pair.Base)
			s.losses = append(s.losses, Loss{pair.editLine(), old, strings.Replace(old, pair.Base.Link(), pair.Head.Link(), 1)})
		} else if i < len(s.corrections) {
			agreed = append(agreed, pair)
		}
	}
	s.corrections = agreed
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

var indentedEntry = lazy.Regexp(`^ +- config-keys:`)

// outdentEntries mends an entry that is indented as a whole, or in its first line only.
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

// LinesWithoutDash returns the lines of the repeated keys that really start an entry, whose `- ` was forgotten.
func LinesWithoutDash(data []byte, repeats []yamlx.Duplicate) []int {
	var found []int
	lines := linesOf(data)
	for _, repeat := range repeats {
		if lacksDash(lines, repeat.Line) {
			found = append(found, repeat.Line)
		}
	}
	return found
}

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

// withDashes gives the entries that lack a `- ` theirs.
func withDashes(data []byte, repeats []yamlx.Duplicate) []byte {
	lines := bytes.SplitAfter(bytes.Clone(data), newline)
	for _, number := range LinesWithoutDash(data, repeats) {
		lines[number-1][0] = '-'
	}
	return bytes.Join(lines, nil)
}
