package changelog

import (
	"bytes"
	"fmt"
	"slices"
)

// Branch is a change's changelog, with what its history tells about it.
type Branch struct {
	Base, Head []byte
	// Tip is the target branch's latest changelog, which may be ahead of Base.
	Tip []byte
	// Merges are those that brought the target branch in, the latest first.
	Merges []Resolution
	// Link is the pull request's address, if it is known.
	Link string
}

// Resolution is a merge, and what a person or git made of it.
type Resolution struct {
	Sides
	Result     []byte
	Unfinished bool
}

// Fixed is a repaired changelog.
type Fixed struct {
	Text   []byte
	Losses []Loss   // the caller decides whether they are acceptable
	Notes  []string // on what the author may not expect
}

// Fix is Repair with the knowledge of the branch's merges, and fills in the link.
func (b Branch) Fix() (Fixed, error) {
	if _, err := Parse(b.Base); err != nil {
		return Fixed{}, fmt.Errorf("the base's changelog does not parse, so there is nothing sound to append to: %w", err)
	}
	fixed, err := b.mend()
	if err != nil || b.Link == "" {
		return fixed, err
	}
	return b.linkOwn(fixed)
}

func (b Branch) mend() (Fixed, error) {
	if !b.mergeWentWrong() {
		return b.repair()
	}
	typed := b.Merges[0].typedInto(b.Head)
	conflicted := hasConflict(b.Head)
	if len(typed) > 0 && !conflicted {
		return b.repair()
	}
	fixed, err := b.mergeAgain()
	if err != nil && !conflicted {
		return b.repair() // a person has settled the doubt
	}
	fixed.Losses = append(fixed.Losses, typed...)
	return fixed, err
}

// mergeWentWrong reports whether the head is the latest merge's conflict, or its
// result with the history harmed or with none of the change's entries.
func (b Branch) mergeWentWrong() bool {
	if len(b.Merges) == 0 {
		return false
	}
	last := b.Merges[0]
	switch {
	case !last.Unfinished && !bytes.Equal(last.Target, b.Base):
		return false
	case hasConflict(b.Head):
		return hasConflict(last.Result)
	case !bytes.Equal(b.Head, last.Result):
		return false
	case bytes.Equal(b.Head, last.Target) || bytes.Equal(b.Head, last.replayed):
		return true
	}
	change, err := Compare(b.Base, b.Head)
	return err != nil || !change.Appended() || len(change.Duplicates) > 0 || len(change.New) == 0
}

// mergeAgain makes the latest merge afresh from its sides.
func (b Branch) mergeAgain() (Fixed, error) {
	const where = "this change's version from before the merge cannot be merged: %w"
	sides := b.Merges[0].Sides
	var before Fixed
	// Otherwise the ancestor holds entries of the change's, which are no history to restore.
	if bytes.Equal(sides.Target, b.Base) {
		var err error
		if before, err = (Branch{Base: sides.Ancestor, Head: sides.Change, Merges: b.Merges[1:], Link: b.Link}).mend(); err != nil {
			return Fixed{}, fmt.Errorf(where, err)
		}
		sides.Change = before.Text
	}
	merged, err := sides.Merge()
	if err != nil {
		return Fixed{}, fmt.Errorf(where, err)
	}
	fixed, err := Branch{Base: b.Base, Head: merged, Link: b.Link}.repair()
	fixed.Losses, fixed.Notes = append(before.Losses, fixed.Losses...), before.Notes
	if len(fixed.Notes) == 0 && !hasConflict(b.Head) && !slices.Equal(filledLines(fixed.Text), filledLines(b.Head)) {
		fixed.Notes = []string{"A merge left the changelog without some of its two sides, or out of order, so it is merged again."}
	}
	return fixed, err
}

// linkOwn gives the link to the change's own entries, also in place of a wrong one.
func (b Branch) linkOwn(fixed Fixed) (Fixed, error) {
	entries, err := b.entriesNotAtTip(fixed.Text)
	if err != nil {
		return fixed, err
	}
	// Those of a pull request that this one is stacked on come first, under their own link.
	parents := 0
	for parents < len(entries) && !lacksLink(entries[parents]) && !samePull(entries[parents].Link(), b.Link) &&
		entries[parents].Link() != entries[len(entries)-1].Link() {
		if _, isLink := LinkNumber(entries[parents].Link()); !isLink {
			break
		}
		fixed.Notes = append(fixed.Notes, fmt.Sprintf("The %s keeps its link, as it seems to be another pull request's. If it is this one's, make the link `XXX` and run this again.", entries[parents].Name()))
		parents++
	}
	for _, entry := range slices.Backward(entries[parents:]) {
		if samePull(entry.Link(), b.Link) {
			continue
		}
		linked, err := setLinks(fixed.Text, []relinking{{entry, b.Link}})
		if err != nil {
			fixed.Notes = append(fixed.Notes, fmt.Sprintf("The link of the %s is written in an unusual way. Fill it in by hand.", entry.Name()))
			continue
		}
		fixed.Text = linked
	}
	return fixed, nil
}

// entriesNotAtTip returns head's new entries, without those that the target branch has by now.
func (b Branch) entriesNotAtTip(head []byte) ([]Entry, error) {
	if b.Tip != nil {
		if own, _, err := (Sides{Ancestor: b.Base, Target: b.Tip, Change: head, Link: b.Link}).newEntries(); err == nil {
			return own, nil
		}
	}
	change, err := Compare(b.Base, head)
	if err != nil {
		return nil, err
	}
	return change.New, nil
}
