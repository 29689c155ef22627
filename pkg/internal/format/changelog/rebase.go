package changelog

import (
	"slices"
	"strings"
)

// foresight is how the last commit of a rebased branch divides its entries. An
// earlier commit alone cannot tell a parent's entry from a twin, as nothing follows it yet.
type foresight struct{ own, inherited []Entry }

func (f foresight) isOwn(e Entry) bool { return slices.ContainsFunc(f.own, twinOf(e)) }

func (f foresight) isInherited(e Entry) bool {
	return !f.isOwn(e) && slices.ContainsFunc(f.inherited, sameAs(e))
}

// Rebased widens one step of a rebase, in which the ancestor is the commit's parent,
// to the branch so far: from its fork, onto the new base. So the branch's earlier
// entries are its own, which the commit may reword or remove. The step stays as
// it is where its target is not just the earlier commits replayed. last is the
// changelog at the branch's end.
func (s Sides) Rebased(fork, onto, last []byte) Sides {
	wide := Sides{Ancestor: fork, Target: onto, Change: last}
	if own, inherited, err := wide.newEntries(); err == nil {
		wide.later = foresight{own, inherited}
	}
	links := []string{""}
	if replayed, err := Compare(onto, s.Target); err == nil {
		for _, entry := range replayed.New {
			if !lacksLink(entry) && !slices.Contains(links, entry.Link()) {
				links = append(links, entry.Link()) // it may have been filled in on the way
			}
		}
	}
	for _, link := range links {
		wide.Change, wide.Link = s.Ancestor, link
		earlier, err := wide.Merge()
		if err == nil && slices.Equal(filledLines(earlier), filledLines(s.Target)) {
			wide.Change, wide.replayed = s.Change, s.Target
			return wide
		}
	}
	return s
}

func filledLines(data []byte) []string {
	return slices.DeleteFunc(linesOf(data), func(line string) bool { return strings.TrimSpace(line) == "" })
}
