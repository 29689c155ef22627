package changelog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// MergeSides merges what a change did to ancestor into target: target's bytes, with
// the change's corrected links, then the change's own entries (one empty line before
// each, comments kept). With link != "", the change's own new entries that have a
// placeholder or no link get it; an entry that names another pull request is never
// relinked here. Where it cannot be sure, the error says why, and what to do.
func MergeSides(ancestor, target, change []byte, link string) ([]byte, error) {
	return Sides{Ancestor: ancestor, Target: target, Change: change, Link: link}.Merge()
}

// Sides are the arguments of MergeSides.
type Sides struct {
	Ancestor, Target, Change []byte
	Link                     string
	// Only for a step of a rebase:
	later    foresight
	replayed []byte // the earlier commits, on the target
}

// Merge is MergeSides on s.
func (s Sides) Merge() ([]byte, error) {
	switch {
	case bytes.Equal(s.Change, s.Ancestor):
		return s.Target, nil
	case bytes.Equal(s.Target, s.Ancestor):
		return fillPlaceholders(s.Target, s.Change, s.Link)
	}
	m, err := newMerge(s)
	if err != nil {
		return nil, err
	}
	if err := m.refuseRewrites(); err != nil {
		return nil, err
	}
	return m.result()
}

// Merge returns first with the entries that second added to ancestor. It is false
// when second did more to the history than that and correcting links.
func Merge(ancestor, first, second []byte) (merged []byte, ok bool) {
	merged, err := MergeSides(ancestor, first, second, "")
	return merged, err == nil
}

// merge is what two sides did to their ancestor.
type merge struct {
	Sides
	gained *Change // by the target
	made   *Change // by the change
	parts  parts   // of the change
	// inTarget has what became of the ancestor's entries, by their line. It is
	// filled only if the change touches one of them.
	inTarget map[int]Entry
}

func newMerge(s Sides) (m *merge, err error) {
	m = &merge{Sides: s}
	if m.gained, err = Compare(s.Ancestor, s.Target); err != nil {
		return nil, fmt.Errorf("the target branch's changelog does not parse, so repair that first: %w", err)
	}
	if m.made, err = Compare(s.Ancestor, s.Change); err != nil {
		return nil, err
	}
	if m.made.BaseUnreadable {
		return nil, doubt(1, "The changelog of the merge base does not parse, so this change's entries cannot be told from the old ones. Merge the file by hand.")
	}
	if m.parts, err = takeApart(s.Ancestor, s.Change, m.made); err != nil {
		return nil, err
	}
	if len(m.made.Relinked)+len(m.made.Rewrites) > 0 {
		m.inTarget, err = partners(s.Ancestor, s.Target)
	}
	return m, err
}

// doubt is a reason not to merge, at a line of the change.
func doubt(line int, format string, args ...any) error {
	return &yamlx.Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// partners finds each of base's entries at head, and files it under its line at base.
func partners(base, head []byte) (map[int]Entry, error) {
	before, err := Parse(base)
	if err != nil {
		return nil, err
	}
	after, err := Parse(head)
	if err != nil {
		return nil, err
	}
	found := map[int]Entry{}
	for b, h := range align(before.Entries, after.Entries, 0).partner {
		if h >= 0 {
			found[before.Entries[b].Line] = after.Entries[h]
		}
	}
	return found, nil
}

// refuseRewrites fails if the change did something to the history that the result would lack.
func (m *merge) refuseRewrites() error {
	const cure = "Undo that with `sweepgate fix --restore`, or merge the file by hand."
	for _, rewrite := range m.made.Rewrites {
		if !m.targetDidToo(rewrite) {
			return doubt(rewrite.Line, "The old %s is %s, and only new entries and corrected links can be merged. %s", rewrite.Base.Name(), rewrite.Kind, cure)
		}
	}
	if strays := m.strays(); len(strays) > 0 {
		return doubt(strays[0].Line, "The line %s is new among the old entries. %s", yamlx.Quote(strings.TrimSpace(strays[0].Head)), cure)
	}
	if len(m.parts.removed) == 0 {
		return nil
	}
	inTarget, inChange := countComments(linesOf(m.Target)), countComments(linesOf(m.Change))
	for _, removed := range m.parts.removed {
		if inTarget[removed.text] > inChange[removed.text] {
			return doubt(removed.line, "The old comment %s is removed. %s", yamlx.Quote(removed.text), cure)
		}
	}
	return nil
}

func (m *merge) targetDidToo(rewrite Rewrite) bool {
	theirs, kept := m.inTarget[rewrite.Base.Line]
	switch rewrite.Kind {
	case Deleted:
		return !kept
	case Edited:
		return kept && textOf(linesOf(m.Target), theirs) == textOf(linesOf(m.Change), rewrite.Head)
	default:
		return slices.ContainsFunc(m.gained.Rewrites, func(r Rewrite) bool { return r.Kind == Moved && r.Base.Line == rewrite.Base.Line })
	}
}

// strays returns the change's new lines among the old entries, unless the target has them too.
func (m *merge) strays() []Loss {
	if len(m.parts.strays) == 0 {
		return nil
	}
	theirs, _ := takeApart(m.Ancestor, m.Target, m.gained) // if it fails, none is shared
	var own []Loss
	for _, stray := range m.parts.strays {
		if i := slices.IndexFunc(theirs.strays, func(l Loss) bool { return l.Head == stray.Head }); i >= 0 {
			theirs.strays = slices.Delete(theirs.strays, i, i+1)
		} else {
			own = append(own, stray)
		}
	}
	return own
}

func (m *merge) result() ([]byte, error) {
	history, err := m.correctLinks()
	if err != nil {
		return nil, err
	}
	own, err := m.ownBlocks()
	if err != nil {
		return nil, err
	}
	merged, err := appendBlocks(history, own, m.ownTrailer(own))
	if err != nil {
		return nil, err
	}
	return fillPlaceholders(history, merged, m.Link)
}

// ownTrailer returns the comments at the end of the change, unless they came with an entry that the target has.
func (m *merge) ownTrailer(own []block) string {
	if len(own) == 0 && endsWith(m.Target, m.parts.trailer) {
		return ""
	}
	return m.parts.trailer
}

// correctLinks returns the target with the links that the change corrected.
func (m *merge) correctLinks() ([]byte, error) {
	for _, entry := range m.made.Misplaced {
		if err := m.refuseSwap(entry); err != nil {
			return nil, err
		}
	}
	var corrections []relinking
	for _, pair := range m.made.Relinked {
		theirs, kept := m.inTarget[pair.Base.Line]
		link, line := pair.Head.Link(), pair.Head.Source.Get("pr-link").Line
		switch {
		case kept && theirs.Link() == link:
		case IsPlaceholder(link) || samePull(link, m.Link):
			return nil, doubt(line, "The old %s now has the link %s, so it may be this change's entry in the old one's place. Put the old link back, and add this change's entry at the end.", pair.Base.Name(), yamlx.Quote(link))
		case !kept || theirs.Link() != pair.Base.Link() || m.targetHasDouble(pair.Base):
			return nil, doubt(line, "The link of the old %s is corrected here, but the target branch changed that entry too. Put back %s, and correct it after the merge.", pair.Base.Name(), yamlx.Quote(pair.Base.Link()))
		default:
			corrections = append(corrections, relinking{theirs, link})
		}
	}
	return setLinks(m.Target, corrections)
}

// targetHasDouble reports whether an entry that seems new in the target may be the old one.
func (m *merge) targetHasDouble(old Entry) bool {
	return slices.ContainsFunc(m.gained.Misplaced, twinOf(old)) || slices.ContainsFunc(m.gained.New, sameAs(old))
}

// refuseSwap fails if a misplaced entry may as well be an old one with its link
// filled in, whose twin further down is the new one.
func (m *merge) refuseSwap(misplaced Entry) error {
	if lacksLink(misplaced) || samePull(misplaced.Link(), m.Link) || slices.ContainsFunc(m.gained.New, sameAs(misplaced)) {
		return nil
	}
	old, err := Parse(m.Ancestor)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(old.Entries, func(e Entry) bool { return lacksLink(e) && twinOf(misplaced)(e) }) {
		return doubt(misplaced.Line, "The %s has a twin without a link, and either may be the old one. Give both their links, and put the new one last.", misplaced.Name())
	}
	return nil
}
