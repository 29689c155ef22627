package changelog

import (
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// finalEntries are the entries in the last commit of a rebased branch: its own, and those inherited from a parent
// pull request. An earlier step cannot tell the two apart by itself, as the branch's own entries may not exist yet.
type finalEntries struct{ own, inherited []Entry }

func (f finalEntries) isOwn(e Entry) bool { return slices.ContainsFunc(f.own, sameButForLink(e)) }

func (f finalEntries) isInherited(e Entry) bool {
	return !f.isOwn(e) && slices.ContainsFunc(f.inherited, sameAs(e))
}

// Rebased turns one step of a rebase into a merge of the whole branch so far. Otherwise the entries of the branch's
// earlier commits would count as old, and the step could not edit them. fork, onto and last are the changelog at
// the branch's start, at its new base and at its end. If a person has edited an earlier step, s is returned unchanged.
func (s Sides) Rebased(fork, onto, last []byte) Sides {
	wide := Sides{Ancestor: fork, Target: onto, Change: last}
	if own, inherited, err := wide.newEntries(); err == nil {
		wide.final = finalEntries{own, inherited}
	}
	links := []string{""}
	if replayed, err := Compare(onto, s.Target); err == nil {
		// An earlier step may have filled a link in.
		links = append(links, group.Map(slices.DeleteFunc(replayed.New, lacksLink), Entry.Link)...)
	}
	for _, link := range group.Unique(links, group.Self) {
		wide.Change, wide.Link = s.Ancestor, link
		earlier, err := wide.Merge()
		if err == nil && slices.Equal(nonEmptyLines(earlier), nonEmptyLines(s.Target)) {
			wide.Change, wide.replayed = s.Change, s.Target
			return wide
		}
	}
	return s
}

func nonEmptyLines(data []byte) []string {
	return slices.DeleteFunc(linesOf(data), func(line string) bool { return strings.TrimSpace(line) == "" })
}
