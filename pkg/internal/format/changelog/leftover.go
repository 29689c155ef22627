package changelog

import (
	"bytes"
	"slices"
	"strings"
)

// origins is what a branch's merges tell about the entries at its head.
type origins struct {
	own []Entry // the change's new entries, as they went into a merge
	// outdated are entries that the target branch had changed or removed, and inherited
	// those that it had gained itself, which a merge kept all the same.
	outdated, inherited []Entry
	gained              []Entry         // by the target branch while the change was open
	removedComments     map[string]bool // by the target branch
}

func originsOf(merges []Resolution) origins {
	o := origins{removedComments: map[string]bool{}}
	for _, merge := range slices.Backward(merges) {
		gained, err := Compare(merge.Ancestor, merge.Target)
		if err != nil {
			continue // it tells nothing
		}
		o.gained = append(o.gained, gained.New...)
		own, inherited, err := merge.newEntries()
		if err == nil {
			o.own = append(o.own, slices.DeleteFunc(own, o.isLeftover)...)
		}
		// After a sound merge, an old entry that comes back was put back on purpose.
		if kept, err := Compare(merge.Target, merge.Result); err == nil {
			o.outdated = append(o.outdated, among(kept.differing(), gained.superseded())...)
			o.inherited = append(o.inherited, among(kept.differing(), inherited)...)
		}
		if !bytes.HasPrefix(merge.Target, merge.Ancestor) {
			left := countComments(linesOf(merge.Target))
			for text, count := range countComments(linesOf(merge.Ancestor)) {
				o.removedComments[text] = o.removedComments[text] || count > left[text]
			}
		}
	}
	return o
}

// newEntries divides the change's new entries into its own, and those that the target has too.
func (s Sides) newEntries() (own, inherited []Entry, err error) {
	m, err := newMerge(s)
	if err != nil {
		return nil, nil, err
	}
	blocks, err := m.ownBlocks()
	for _, entry := range m.made.New {
		if slices.ContainsFunc(blocks, func(b block) bool { return b.entry.Line == entry.Line }) {
			own = append(own, entry)
		} else if err == nil {
			inherited = append(inherited, entry)
		}
	}
	return own, inherited, err
}

// superseded returns the base's entries that the head has no more, as they were.
func (c *Change) superseded() []Entry {
	var entries []Entry
	for _, pair := range c.Relinked {
		entries = append(entries, pair.Base)
	}
	for _, rewrite := range c.Rewrites {
		if rewrite.Kind != Moved {
			entries = append(entries, rewrite.Base)
		}
	}
	return entries
}

// differing returns the head's entries that the base lacks in that form.
func (c *Change) differing() []Entry {
	entries := slices.Clone(c.New)
	for _, pair := range c.Relinked {
		entries = append(entries, pair.Head)
	}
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

func (o origins) isLeftover(e Entry) bool {
	return slices.ContainsFunc(o.outdated, sameAs(e)) || slices.ContainsFunc(o.inherited, sameAs(e))
}

// reread corrects what two sides alone make of a change: an old entry that seems
// relinked or edited may be a leftover, or the change's own entry in its place.
// It reports whether it found any such.
func (o origins) reread(change *Change) bool {
	found := false
	var displaced []Rewrite
	settle := func(pair Pair) bool {
		isOwn := slices.ContainsFunc(o.gained, twinOf(pair.Base)) && o.lacksOwn(change.New, pair.Head)
		switch {
		case o.isLeftover(pair.Head):
		case isOwn:
			change.New = append(change.New, pair.Head)
			displaced = append(displaced, Rewrite{Deleted, Pair{Base: pair.Base}, pair.Head.Line})
		default:
			return false
		}
		found = true
		return true
	}
	change.Relinked = slices.DeleteFunc(change.Relinked, settle)
	change.Rewrites = slices.DeleteFunc(change.Rewrites, func(r Rewrite) bool { return r.Kind == Edited && settle(r.Pair) })
	change.Rewrites = append(change.Rewrites, displaced...)
	slices.SortFunc(change.New, func(a, b Entry) int { return a.Line - b.Line })
	return found
}

// lacksOwn reports whether the change had an entry like e that is not among entries.
func (o origins) lacksOwn(entries []Entry, e Entry) bool {
	return slices.ContainsFunc(o.own, twinOf(e)) && !slices.ContainsFunc(entries, twinOf(e))
}

// withoutLeftovers takes out the entries that only a merge made new.
func (o origins) withoutLeftovers(blocks []block) (own []block, notes []string, err error) {
	for _, b := range blocks {
		switch {
		case !o.isLeftover(b.entry) || slices.ContainsFunc(o.own, sameAs(b.entry)):
			own = append(own, b)
		case lacksLink(b.entry) && !slices.ContainsFunc(o.outdated, sameAs(b.entry)):
			return nil, nil, doubt(b.entry.Line, "The target branch has a twin of the %s, and no link tells whether they are one. Fill in its link if it is this change's, or else remove it.", b.entry.Name())
		default:
			notes = append(notes, "A merge left a copy of the "+b.entry.Name()+" behind, which is not this change's, so it is taken out.")
		}
	}
	return own, notes, nil
}

func (o origins) isRemovedComment(stray Loss) bool {
	comments := commentsIn([]string{strings.TrimSpace(stray.Head)})
	return len(comments) > 0 && o.removedComments[comments[0].text]
}
