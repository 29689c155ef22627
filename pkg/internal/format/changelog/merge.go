package changelog

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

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
		return nil, yamlx.Errorf(1, "The changelog of the merge base does not parse, so this change's entries cannot be told from the old ones. "+
			"Merge the file by hand.")
	}
	m.parts, err = splitHead(s.Ancestor, s.Change, m.made)
	return m, err
}

// mergeError is a reason not to merge, at the entry's line. The entry's name fills the format's first %s.
func (e Entry) mergeError(format string, args ...any) error {
	return yamlx.Errorf(e.Line, format, append([]any{e.Name()}, args...)...)
}

// checkNoRewrites fails if the change edits old entries or comments in a way that the merge would lose.
func (m *merge) checkNoRewrites() error {
	const hint = "Undo that with `sweepgate fix --restore`, or merge the file by hand."
	for _, rewrite := range m.made.Rewrites {
		if !m.targetHasRewrite(rewrite) {
			return yamlx.Errorf(rewrite.Line, "The old %s is %s, and only new entries and corrected links can be merged. %s",
				rewrite.Base.Name(), rewrite.Kind, hint)
		}
	}
	theirs, _ := splitHead(m.Ancestor, m.Target, m.gained) // if that fails, the target shares no inserted line
	if inserted := group.Introduced(theirs.inserted, m.parts.inserted, func(l Loss) string { return l.Head }); len(inserted) > 0 {
		return yamlx.Errorf(inserted[0].Line, "The line %s is new among the old entries. %s", yamlx.Quote(strings.TrimSpace(inserted[0].Head)), hint)
	}
	inTarget, inChange := countComments(linesOf(m.Target)), countComments(linesOf(m.Change))
	for _, removed := range m.parts.removed {
		if inTarget[removed.text] > inChange[removed.text] {
			return yamlx.Errorf(removed.line, "The old comment %s is removed. %s", yamlx.Quote(removed.text), hint)
		}
	}
	return nil
}

// targetHasRewrite reports whether the target branch did the same to an old entry as the change.
func (m *merge) targetHasRewrite(ours Rewrite) bool {
	return slices.ContainsFunc(m.gained.Rewrites, func(theirs Rewrite) bool {
		return theirs.Kind == ours.Kind && theirs.Base.Line == ours.Base.Line &&
			(ours.Kind != Edited || textOf(linesOf(m.Target), theirs.Head) == textOf(linesOf(m.Change), ours.Head))
	})
}

// checkNotSwapped fails if a misplaced entry equals an old entry that had no link. The misplaced
// entry may then be the old one with its link filled in, and the later entry the new one.
func (m *merge) checkNotSwapped() error {
	for _, entry := range m.made.Misplaced {
		hasUnknownLink := !lacksLink(entry) && !samePull(entry.Link(), m.Link) && !slices.ContainsFunc(m.gained.New, sameAs(entry))
		if hasUnknownLink && slices.ContainsFunc(group.Filter(entriesIn(m.Ancestor), lacksLink), sameButForLink(entry)) {
			return entry.mergeError("The %s has the same words as an entry without a link, and either may be the old one. " +
				"Give both their links, and put the new one last.")
		}
	}
	return nil
}

func (m *merge) result() ([]byte, error) {
	history, linksErr := m.correctLinks()
	own, ownErr := m.ownBlocks()
	if err := cmp.Or(m.checkNoRewrites(), m.checkNotSwapped(), linksErr, ownErr); err != nil {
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
	if len(m.made.Relinked) == 0 {
		return m.Target, nil
	}
	// An entry that looks misplaced in the target may be an old entry that was moved.
	inTarget, changed := entriesIn(m.Target), slices.Concat(m.gained.replacedEntries(), m.gained.Misplaced)
	var corrections []linkEdit
	for _, pair := range m.made.Relinked {
		link, line, theirs := pair.Head.Link(), pair.Head.Source.Get("pr-link").Line, group.Filter(inTarget, sameAs(pair.Base))
		switch {
		case slices.ContainsFunc(m.gained.Relinked, pair.isSameCorrection):
		case IsPlaceholder(link) || samePull(link, m.Link):
			return nil, yamlx.Errorf(line, "The old %s now has the link %s, so it may be this change's entry in the old one's place. "+
				"Put the old link back, and add this change's entry at the end.", pair.Base.Name(), yamlx.Quote(link))
		case len(theirs) != 1 || slices.ContainsFunc(changed, sameButForLink(pair.Base)):
			return nil, yamlx.Errorf(line, "The link of the old %s is corrected here, but the target branch changed that entry too, or has it twice. "+
				"Put back %s, and correct it after the merge.", pair.Base.Name(), yamlx.Quote(pair.Base.Link()))
		default:
			corrections = append(corrections, linkEdit{theirs[0], link})
		}
	}
	return setLinks(m.Target, corrections)
}

// isSameCorrection reports whether two sides gave the same old entry the same link.
func (p Pair) isSameCorrection(other Pair) bool {
	return p.Base.Line == other.Base.Line && p.Head.Link() == other.Head.Link()
}
