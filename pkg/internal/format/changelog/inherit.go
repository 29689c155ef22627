package changelog

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// ownBlocks returns the change's new entries, except those that the target has too.
// That happens when this pull request is stacked on another, which has been squashed into the target.
func (m *merge) ownBlocks() ([]block, error) {
	blocks := m.parts.blocks
	c := copies{free: slices.Clone(m.gained.New), of: map[int]Entry{}}
	for i, b := range blocks {
		if !lacksLink(b.entry) {
			c.match(i, sameAs(b.entry))
		}
	}
	for i, b := range blocks {
		isCopy := sameButForLink(b.entry)
		if lacksLink(b.entry) {
			c.match(i, func(e Entry) bool { return samePull(e.Link(), m.Link) && isCopy(e) })
		}
		if _, paired := c.of[i]; !paired && lacksLink(b.entry) && m.final.isInherited(b.entry) {
			c.match(i, isCopy)
		}
	}
	if err := c.matchParents(blocks, m.final); err != nil {
		return nil, err
	}
	var own []block
	inTarget := countComments(linesOf(m.Target))
	for i, b := range blocks {
		_, shared := c.of[i]
		lostComments := group.Filter(commentsIn(linesOf([]byte(b.text))), func(c comment) bool { return inTarget[c.text] == 0 })
		switch {
		case shared && len(lostComments) > 0:
			return nil, b.entry.mergeError("The target branch has the %s too, but without the comment %s. "+
				"Remove the comment, or move it to this change's own entry.", yamlx.Quote(lostComments[0].text))
		case shared:
		case slices.ContainsFunc(c.free, func(e Entry) bool { return !lacksLink(e) && keysAndLink(e) == keysAndLink(b.entry) }):
			return nil, b.entry.mergeError("The target branch has another version of the %s. Remove this one if it is out of date, or else correct its link.")
		default:
			own = append(own, b)
		}
	}
	return own, nil
}

const ambiguousCopy = "The target branch has an entry with the same words as the %s, and no link tells whether it is the same entry. " +
	"If the entry is this change's, fill in its link. Otherwise remove it."

// copies pairs the change's new entries with the target's.
type copies struct {
	free []Entry       // the target's, not yet paired
	of   map[int]Entry // by the index of the change's entry
}

// match pairs the change's entry at index with the first free entry that matches, and reports whether there was one.
func (c *copies) match(index int, matches func(Entry) bool) bool {
	i := slices.IndexFunc(c.free, matches)
	if i >= 0 {
		c.of[index] = c.free[i]
		c.free = slices.Delete(c.free, i, i+1)
	}
	return i >= 0
}

// matchParents pairs the entries without a link that came from a parent pull request. Those come first, and the change's
// own entries follow. If no entry follows, another pull request has merely used the same words, and both entries are kept.
func (c *copies) matchParents(blocks []block, final finalEntries) error {
	var guessed []int
	ownFollows := false
	for i, b := range blocks {
		if _, paired := c.of[i]; paired {
			continue
		}
		surelyOwn := !lacksLink(b.entry) || final.isOwn(b.entry)
		if surelyOwn || !c.match(i, sameAs(b.entry)) && !c.match(i, sameButForLink(b.entry)) {
			ownFollows = true
			break
		}
		guessed = append(guessed, i)
	}
	for _, i := range guessed {
		theirs := c.of[i]
		unfilledParent := ownFollows && lacksLink(theirs) && len(c.free) > 0
		severalPulls := !ownFollows && theirs.Link() != c.of[guessed[0]].Link()
		if unfilledParent || severalPulls {
			return blocks[i].entry.mergeError(ambiguousCopy)
		}
	}
	if !ownFollows {
		for _, i := range guessed {
			delete(c.of, i)
		}
	}
	return nil
}
