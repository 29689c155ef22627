package changelog

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Sides are the three versions of a changelog in a merge.
type Sides struct {
	Ancestor, Target, Change []byte
	// Link is the pull request's address, or "".
	Link string
	// MovesEntries asks to move the change's entries to the end, even if the target has not changed.
	MovesEntries bool

	// These are set only for a step of a rebase.
	final    finalEntries
	replayed []byte // the result of the earlier steps
}

// Merge returns the target's bytes with the change's link corrections, followed by the change's own entries and their comments.
// Own entries with no link or a placeholder get Link. If the right result is not certain, the error says why and what to do.
func (s Sides) Merge() ([]byte, error) {
	switch {
	case bytes.Equal(s.Change, s.Ancestor):
		return s.Target, nil
	case bytes.Equal(s.Target, s.Ancestor) && !s.MovesEntries:
		return fillPlaceholders(s.Target, s.Change, s.Link)
	}
	m, err := newMerge(s)
	if err != nil {
		return nil, err
	}
	return m.result()
}

// merge is what two sides did to their ancestor.
type merge struct {
	Sides
	gained *Change // by the target
	made   *Change // by the change
	parts  parts   // of the change
	// inTarget maps the line of each of the ancestor's entries to the target's version. It is nil unless the change edits an old entry.
	inTarget       map[int]Entry
	targetComments func() map[string]int
}

func newMerge(s Sides) (m *merge, err error) {
	m = &merge{Sides: s, targetComments: sync.OnceValue(func() map[string]int { return countComments(linesOf(s.Target)) })}
	if m.gained, err = Compare(s.Ancestor, s.Target); err != nil {
		return nil, fmt.Errorf("the target branch's changelog does not parse, so repair that first: %w", err)
	}
	if m.made, err = Compare(s.Ancestor, s.Change); err != nil {
		return nil, err
	}
	if m.made.BaseUnreadable {
		return nil, mergeError(1, "The changelog of the merge base does not parse, so this change's entries cannot be told from the old ones. "+
			"Merge the file by hand.")
	}
	if m.parts, err = splitHead(s.Ancestor, s.Change, m.made); err != nil {
		return nil, err
	}
	if len(m.made.Relinked)+len(m.made.Rewrites) > 0 {
		m.inTarget, err = partners(s.Ancestor, s.Target)
	}
	return m, err
}

// mergeError is a reason not to merge, at a line of the change.
func mergeError(line int, format string, args ...any) error {
	return &yamlx.Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// mergeError is a reason not to merge, at the entry's line. The entry's name fills the format's first %s.
func (e Entry) mergeError(format string, args ...any) error {
	return mergeError(e.Line, format, append([]any{e.Name()}, args...)...)
}

// partners maps the line of each base entry to its version at head.
func partners(base, head []byte) (map[int]Entry, error) {
	before, baseErr := Parse(base)
	after, headErr := Parse(head)
	if err := cmp.Or(baseErr, headErr); err != nil {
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

// checkNoRewrites fails if the change edits old entries or comments in a way that the merge would lose.
func (m *merge) checkNoRewrites() error {
	const hint = "Undo that with `sweepgate fix --restore`, or merge the file by hand."
	for _, rewrite := range m.made.Rewrites {
		if !m.targetHasRewrite(rewrite) {
			return mergeError(rewrite.Line, "The old %s is %s, and only new entries and corrected links can be merged. %s",
				rewrite.Base.Name(), rewrite.Kind, hint)
		}
	}
	if inserted := m.inserted(); len(inserted) > 0 {
		return mergeError(inserted[0].Line, "The line %s is new among the old entries. %s", yamlx.Quote(strings.TrimSpace(inserted[0].Head)), hint)
	}
	if len(m.parts.removed) == 0 {
		return nil
	}
	inChange := countComments(linesOf(m.Change))
	for _, removed := range m.parts.removed {
		if m.targetComments()[removed.text] > inChange[removed.text] {
			return mergeError(removed.line, "The old comment %s is removed. %s", yamlx.Quote(removed.text), hint)
		}
	}
	return nil
}

func (m *merge) targetHasRewrite(rewrite Rewrite) bool {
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

// inserted returns the change's new lines among the old entries, unless the target has them too.
func (m *merge) inserted() []Loss {
	if len(m.parts.inserted) == 0 {
		return nil
	}
	theirs, _ := splitHead(m.Ancestor, m.Target, m.gained) // if it fails, none is shared
	return group.Introduced(theirs.inserted, m.parts.inserted, func(l Loss) string { return l.Head })
}

func (m *merge) result() ([]byte, error) {
	if err := m.checkNoRewrites(); err != nil {
		return nil, err
	}
	history, err := m.correctLinks()
	if err != nil {
		return nil, err
	}
	own, err := m.ownBlocks()
	if err != nil {
		return nil, err
	}
	trailer := m.parts.trailer
	if len(own) == 0 && endsWith(m.Target, trailer) {
		trailer = "" // these comments came with an entry that the target has
	}
	merged, err := appendBlocks(history, own, trailer)
	if err != nil {
		return nil, err
	}
	return fillPlaceholders(history, merged, m.Link)
}

// correctLinks returns the target with the links that the change corrected.
func (m *merge) correctLinks() ([]byte, error) {
	for _, entry := range m.made.Misplaced {
		if err := m.checkNotSwapped(entry); err != nil {
			return nil, err
		}
	}
	var corrections []linkEdit
	for _, pair := range m.made.Relinked {
		theirs, kept := m.inTarget[pair.Base.Line]
		link, line := pair.Head.Link(), pair.Head.Source.Get("pr-link").Line
		switch {
		case kept && theirs.Link() == link:
		case IsPlaceholder(link) || samePull(link, m.Link):
			return nil, mergeError(line, "The old %s now has the link %s, so it may be this change's entry in the old one's place. "+
				"Put the old link back, and add this change's entry at the end.", pair.Base.Name(), yamlx.Quote(link))
		case !kept || theirs.Link() != pair.Base.Link() || m.targetMayHaveMoved(pair.Base):
			return nil, mergeError(line, "The link of the old %s is corrected here, but the target branch changed that entry too. "+
				"Put back %s, and correct it after the merge.", pair.Base.Name(), yamlx.Quote(pair.Base.Link()))
		default:
			corrections = append(corrections, linkEdit{theirs, link})
		}
	}
	return setLinks(m.Target, corrections)
}

// targetMayHaveMoved reports whether an entry that looks new in the target may be the old entry, moved.
func (m *merge) targetMayHaveMoved(old Entry) bool {
	return slices.ContainsFunc(m.gained.Misplaced, sameButForLink(old)) || slices.ContainsFunc(m.gained.New, sameAs(old))
}

// checkNotSwapped fails if a misplaced entry equals an old entry that had no link. The misplaced
// entry may then be the old one with its link filled in, and the later entry the new one.
func (m *merge) checkNotSwapped(misplaced Entry) error {
	if lacksLink(misplaced) || samePull(misplaced.Link(), m.Link) || slices.ContainsFunc(m.gained.New, sameAs(misplaced)) {
		return nil
	}
	old, err := Parse(m.Ancestor)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(old.Entries, func(e Entry) bool { return lacksLink(e) && sameButForLink(misplaced)(e) }) {
		return misplaced.mergeError("The %s has a twin without a link, and either may be the old one. Give both their links, and put the new one last.")
	}
	return nil
}
