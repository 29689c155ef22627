package changelog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// mergeHistory records where the entries at a branch's head came from, according to the branch's merges.
type mergeHistory struct {
	own []Entry // the change's new entries, as they went into a merge
	// These are stale copies that a merge kept. The target branch had changed or
	// removed the outdated entries, and had its own copy of the inherited entries.
	outdated, inherited []Entry
	gained              []Entry         // by the target branch while the change was open
	removedComments     map[string]bool // by the target branch
}

func historyOf(merges []Resolution) mergeHistory {
	h := mergeHistory{removedComments: map[string]bool{}}
	for _, merge := range slices.Backward(merges) {
		gained, err := Compare(merge.Ancestor, merge.Target)
		if err != nil {
			continue
		}
		h.gained = append(h.gained, gained.New...)
		own, inherited, _ := merge.newEntries() // if that fails, both are empty
		h.own = append(h.own, slices.DeleteFunc(own, h.isStaleCopy)...)
		// Only what the merge's result holds is stale. An old entry that comes back in a later commit is intended.
		if kept, err := Compare(merge.Target, merge.Result); err == nil {
			h.outdated = append(h.outdated, among(kept.changedEntries(), gained.replacedEntries())...)
			h.inherited = append(h.inherited, among(kept.changedEntries(), inherited)...)
		}
		if !bytes.HasPrefix(merge.Target, merge.Ancestor) {
			left := countComments(linesOf(merge.Target))
			for text, count := range countComments(linesOf(merge.Ancestor)) {
				h.removedComments[text] = h.removedComments[text] || count > left[text]
			}
		}
	}
	return h
}

// newEntries divides the change's new entries into its own, and those that the target has too.
func (s Sides) newEntries() (own, inherited []Entry, err error) {
	m, err := newMerge(s)
	if err != nil {
		return nil, nil, err
	}
	blocks, err := m.ownBlocks()
	if err != nil {
		return nil, nil, err
	}
	own = group.Map(blocks, func(b block) Entry { return b.entry })
	return own, group.Introduced(own, m.made.New, group.Self), nil
}

// replacedEntries returns the base's version of the entries that are relinked, edited or deleted.
func (c *Change) replacedEntries() []Entry {
	entries := group.Map(c.Relinked, func(pair Pair) Entry { return pair.Base })
	for _, rewrite := range c.Rewrites {
		if rewrite.Kind != Moved {
			entries = append(entries, rewrite.Base)
		}
	}
	return entries
}

// changedEntries returns the head's version of the entries that are new, relinked or edited.
func (c *Change) changedEntries() []Entry {
	entries := slices.Concat(c.New, group.Map(c.Relinked, func(pair Pair) Entry { return pair.Head }))
	for _, rewrite := range c.Rewrites {
		if rewrite.Kind == Edited {
			entries = append(entries, rewrite.Head)
		}
	}
	return entries
}

func among(entries, wanted []Entry) []Entry {
	return slices.DeleteFunc(entries, func(e Entry) bool { return !slices.ContainsFunc(wanted, sameAs(e)) })
}

func (h mergeHistory) isStaleCopy(e Entry) bool {
	return slices.ContainsFunc(h.outdated, sameAs(e)) || slices.ContainsFunc(h.inherited, sameAs(e))
}

// reclassify corrects the result of Compare, and reports whether it changed anything. An old entry
// that looks relinked or edited may really be a stale copy, or the change's own entry in the old one's place.
func (h mergeHistory) reclassify(change *Change) bool {
	before := len(change.Relinked) + len(change.Rewrites)
	var displaced []Rewrite
	isMisread := func(pair Pair) bool {
		isStale := h.isStaleCopy(pair.Head)
		isOwn := !isStale && slices.ContainsFunc(h.gained, sameButForLink(pair.Base)) &&
			slices.ContainsFunc(h.own, sameButForLink(pair.Head)) && !slices.ContainsFunc(change.New, sameButForLink(pair.Head))
		if isOwn {
			change.New = append(change.New, pair.Head)
			displaced = append(displaced, Rewrite{Deleted, Pair{Base: pair.Base}, pair.Head.Line})
		}
		return isStale || isOwn
	}
	change.Relinked = slices.DeleteFunc(change.Relinked, isMisread)
	change.Rewrites = slices.DeleteFunc(change.Rewrites, func(r Rewrite) bool { return r.Kind == Edited && isMisread(r.Pair) })
	found := len(change.Relinked)+len(change.Rewrites) < before
	change.Rewrites = append(change.Rewrites, displaced...)
	slices.SortFunc(change.New, func(a, b Entry) int { return a.Line - b.Line })
	return found
}

// withoutStaleCopies removes the entries that look new only because a merge kept them.
func (h mergeHistory) withoutStaleCopies(blocks []block) (own []block, notes []string, err error) {
	for _, b := range blocks {
		switch {
		case !h.isStaleCopy(b.entry) || slices.ContainsFunc(h.own, sameAs(b.entry)):
			own = append(own, b)
		case lacksLink(b.entry) && !slices.ContainsFunc(h.outdated, sameAs(b.entry)):
			return nil, nil, b.entry.mergeError(ambiguousCopy)
		default:
			notes = append(notes, "A merge left the "+b.entry.Name()+" behind. It is not this change's entry, so it is removed.")
		}
	}
	return own, notes, nil
}

func (h mergeHistory) isRemovedComment(insertion Loss) bool {
	return h.removedComments[cmp.Or(commentsIn([]string{strings.TrimSpace(insertion.Head)})...).text]
}
