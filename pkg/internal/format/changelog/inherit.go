package changelog

import (
	"slices"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// twinOf returns a test for the entries that differ from e in their link at most.
func twinOf(e Entry) func(Entry) bool {
	likeness := withoutLink(e)
	return func(other Entry) bool { return likeness != "" && withoutLink(other) == likeness }
}

func sameAs(e Entry) func(Entry) bool {
	likeness := whole(e)
	return func(other Entry) bool { return whole(other) == likeness }
}

// ownBlocks returns the change's new entries without those that the target has too,
// as it does once the pull request that this one is stacked on was squashed.
func (m *merge) ownBlocks() ([]block, error) {
	blocks := m.parts.blocks
	c := copies{free: slices.Clone(m.gained.New), of: map[int]Entry{}}
	for i, b := range blocks {
		if !lacksLink(b.entry) {
			c.claim(i, sameAs(b.entry))
		}
	}
	for i, b := range blocks {
		isTwin := twinOf(b.entry)
		if lacksLink(b.entry) {
			c.claim(i, func(e Entry) bool { return samePull(e.Link(), m.Link) && isTwin(e) })
		}
		if _, paired := c.of[i]; !paired && lacksLink(b.entry) && m.later.isInherited(b.entry) {
			c.claim(i, isTwin)
		}
	}
	if err := c.claimParents(blocks, m.later); err != nil {
		return nil, err
	}
	var own []block
	for i, b := range blocks {
		if _, shared := c.of[i]; shared {
			if err := m.refuseLostComment(b); err != nil {
				return nil, err
			}
			continue
		}
		if slices.ContainsFunc(c.free, func(e Entry) bool { return !lacksLink(e) && keysAndLink(e) == keysAndLink(b.entry) }) {
			return nil, doubt(b.entry.Line, "The target branch has another version of the %s. Remove this one if it is out of date, or else correct its link.", b.entry.Name())
		}
		own = append(own, b)
	}
	return own, nil
}

// copies pairs the change's new entries with the target's.
type copies struct {
	free []Entry       // the target's, not yet paired
	of   map[int]Entry // by the index of the change's
}

func (c *copies) claim(index int, matches func(Entry) bool) bool {
	i := slices.IndexFunc(c.free, matches)
	if i >= 0 {
		c.of[index] = c.free[i]
		c.free = slices.Delete(c.free, i, i+1)
	}
	return i >= 0
}

// claimParents pairs entries that have no link to tell by. A parent's entries stand
// first, and the change's own follow. Where none follows, the twins are those of
// another pull request with the same words, and both are kept.
func (c *copies) claimParents(blocks []block, later foresight) error {
	var guessed []int
	ownFollows := false
	for i, b := range blocks {
		if _, paired := c.of[i]; paired {
			continue
		}
		surelyOwn := !lacksLink(b.entry) || later.isOwn(b.entry)
		if surelyOwn || !c.claim(i, sameAs(b.entry)) && !c.claim(i, twinOf(b.entry)) {
			ownFollows = true
			break
		}
		guessed = append(guessed, i)
	}
	for _, i := range guessed {
		twin := c.of[i]
		unfilledParent := ownFollows && lacksLink(twin) && len(c.free) > 0
		severalPulls := !ownFollows && twin.Link() != c.of[guessed[0]].Link()
		if unfilledParent || severalPulls {
			return doubt(blocks[i].entry.Line, "The target branch gained a twin of the %s, and no link tells whether they are one. Fill in its link if it is this change's, or else remove it.", blocks[i].entry.Name())
		}
	}
	if !ownFollows {
		for _, i := range guessed {
			delete(c.of, i)
		}
	}
	return nil
}

// refuseLostComment fails if a block that the target has too holds a comment that the target lacks.
func (m *merge) refuseLostComment(b block) error {
	comments := commentsIn(linesOf([]byte(b.text)))
	if len(comments) == 0 {
		return nil
	}
	inTarget := countComments(linesOf(m.Target))
	for _, comment := range comments {
		if inTarget[comment.text] == 0 {
			return doubt(b.entry.Line, "The target branch has the %s too, but without the comment %s. Remove the comment, or move it to this change's own entry.", b.entry.Name(), yamlx.Quote(comment.text))
		}
	}
	return nil
}
