package changelog

import (
	"bytes"
	"fmt"
	"slices"
)

// Branch is a pull request's changelog, with the merges in its history.
type Branch struct {
	Base, Head []byte
	// Tip is the target branch's latest changelog, which may be ahead of Base.
	Tip []byte
	// Merges are the merges of the target branch into this one, the latest first.
	Merges []Resolution
	// Link is the pull request's address, if it is known.
	Link string
}

// Resolution is a merge with its result, which git or a person wrote.
type Resolution struct {
	Sides
	Result     []byte
	Unfinished bool
}

// Fixed is a repaired changelog.
type Fixed struct {
	Text   []byte
	Losses []Loss   // the caller decides whether they are acceptable
	Notes  []string // about changes that the author may not expect
}

// Fix returns the base's bytes followed by the head's new entries, with the link filled in. Corrected links are kept,
// and deleted entries come back. The head may hold conflict markers, and entries that are indented by mistake.
func (b Branch) Fix() (Fixed, error) {
	if _, err := Parse(b.Base); err != nil {
		return Fixed{}, fmt.Errorf("the base's changelog does not parse, so repair that first: %w", err)
	}
	fixed, err := b.fixText()
	if err != nil || b.Link == "" {
		return fixed, err
	}
	return b.linkOwn(fixed)
}

// fixText redoes a broken merge, unless a person has edited its result. Otherwise it repairs the text of the head.
func (b Branch) fixText() (Fixed, error) {
	if !b.lastMergeIsBroken() {
		return b.repair()
	}
	manual, conflicted := b.Merges[0].manualEdits(b.Head), hasConflict(b.Head)
	if len(manual) > 0 && !conflicted {
		return b.repair()
	}
	fixed, err := b.mergeAgain()
	if err != nil && !conflicted {
		return b.repair() // a person has resolved what cannot be merged here
	}
	fixed.Losses = append(fixed.Losses, manual...)
	return fixed, err
}

// lastMergeIsBroken reports whether the head still has the latest merge's conflict,
// or is a result of that merge which damages old entries or loses all new ones.
func (b Branch) lastMergeIsBroken() bool {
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

// mergeAgain redoes the latest merge from its sides.
func (b Branch) mergeAgain() (Fixed, error) {
	const failure = "this change's changelog, as it was before the merge, cannot be merged: %w"
	sides := b.Merges[0].Sides
	var before Fixed
	// Fix the change's side first, but only if the target is the base. Otherwise the ancestor holds the change's own entries, which may be edited.
	if bytes.Equal(sides.Target, b.Base) {
		var err error
		if before, err = (Branch{Base: sides.Ancestor, Head: sides.Change, Merges: b.Merges[1:], Link: b.Link}).fixText(); err != nil {
			return Fixed{}, fmt.Errorf(failure, err)
		}
		sides.Change = before.Text
	}
	merged, err := sides.Merge()
	if err != nil {
		return Fixed{}, fmt.Errorf(failure, err)
	}
	fixed, err := Branch{Base: b.Base, Head: merged, Link: b.Link}.repair()
	fixed.Losses, fixed.Notes = append(before.Losses, fixed.Losses...), before.Notes
	if len(fixed.Notes) == 0 && !hasConflict(b.Head) && !slices.Equal(nonEmptyLines(fixed.Text), nonEmptyLines(b.Head)) {
		fixed.Notes = []string{"A merge lost some of the changelog's text, or put it out of order, so it is merged again."}
	}
	return fixed, err
}

// linkOwn sets the link of the change's own entries, and replaces a wrong link.
func (b Branch) linkOwn(fixed Fixed) (Fixed, error) {
	entries, err := b.entriesNotAtTip(fixed.Text)
	if err != nil {
		return fixed, err
	}
	// If this pull request is stacked on another, the entries of that parent come first, and keep their link.
	for ; len(entries) > 0; entries = entries[1:] {
		link := entries[0].Link()
		if _, isLink := LinkNumber(link); !isLink || samePull(link, b.Link) || link == entries[len(entries)-1].Link() {
			break
		}
		fixed.Notes = append(fixed.Notes, "The "+entries[0].Name()+" keeps its link, as it seems to be another pull request's. "+
			"If it is this one's, make the link `XXX` and run this again.")
	}
	for _, entry := range slices.Backward(entries) {
		if samePull(entry.Link(), b.Link) {
			continue
		}
		linked, err := setLinks(fixed.Text, []linkEdit{{entry, b.Link}})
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
