package changelog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// alignment pairs each base entry with its version at head. It compares entries by several keys in turn, the strictest first.
type alignment struct {
	base, head []Entry
	partner    []int  // by base index: a head index, or -1
	taken      []bool // by head index
	change     Change
}

// align works out what happened to each entry. headLines is the head's length in lines.
func align(base, head []Entry, headLines int) *Change {
	a := alignment{base: base, head: head, partner: slices.Repeat([]int{-1}, len(base)), taken: make([]bool, len(head))}
	a.inPlace()
	a.inOrder(contentOf, nil)
	a.anywhere(contentOf, func(pair Pair) { a.rewrite(Moved, pair, pair.Head.Line) })
	a.inOrder(withoutLink, func(pair Pair) {
		if pair.Head.Link() == "" {
			a.rewrite(Edited, pair, pair.Head.Line)
		} else {
			a.change.Relinked = append(a.change.Relinked, pair)
		}
	})
	edited := func(pair Pair) { a.rewrite(Edited, pair, pair.editLine()) }
	a.anywhere(keysAndLink, edited)
	a.anywhere(pullNumber, edited)
	a.inOrder(description, edited)
	a.collect(headLines)
	return &a.change
}

func contentOf(e Entry) string { return e.Source.Canonical() }

func withoutLink(e Entry) string {
	if !e.Source.Is(yamlx.Map) {
		return ""
	}
	return e.Source.Without("pr-link").Canonical()
}

// sameAs returns a test for the entries that equal e.
func sameAs(e Entry) func(Entry) bool {
	key := contentOf(e)
	return func(other Entry) bool { return contentOf(other) == key }
}

// sameButForLink returns a test for the entries that equal e, except perhaps in their link.
func sameButForLink(e Entry) func(Entry) bool {
	key := withoutLink(e)
	return func(other Entry) bool { return key != "" && withoutLink(other) == key }
}

func keysAndLink(e Entry) string { return e.Source.Get("config-keys").Canonical() + e.Link() }

func description(e Entry) string { return e.Source.Get("description").Canonical() }

var linkAtEnd = lazy.Regexp(`https://\S+$`)

// pullNumber also knows the oldest form of entry, which has no `pr-link`, and ends its description with the link.
func pullNumber(e Entry) string {
	link := cmp.Or(e.Link(), linkAtEnd().FindString(strings.TrimSpace(e.Source.Get("description").Str())))
	if number, ok := LinkNumber(link); ok {
		return strconv.Itoa(number)
	}
	return ""
}

func (a *alignment) join(b, h int, note func(Pair)) {
	a.partner[b], a.taken[h] = h, true
	if note != nil {
		note(Pair{a.base[b], a.head[h]})
	}
}

func (a *alignment) rewrite(kind RewriteKind, pair Pair, line int) {
	a.change.Rewrites = append(a.change.Rewrites, Rewrite{kind, pair, line})
}

// inPlace pairs the equal entries at the start of both files, skipping those with a corrected link.
// It runs first, so that an appended copy of an old entry counts as new.
func (a *alignment) inPlace() {
	for i := range min(len(a.base), len(a.head)) {
		if contentOf(a.base[i]) == contentOf(a.head[i]) {
			a.join(i, i, nil)
		} else if !sameButForLink(a.base[i])(a.head[i]) {
			return
		}
	}
}

// inOrder pairs the unpaired entries that have equal keys and keep their order among the entries paired so far.
func (a *alignment) inOrder(key func(Entry) string, note func(Pair)) {
	before, after := make([]string, len(a.base)), make([]string, len(a.head))
	for h, entry := range a.head {
		if !a.taken[h] {
			after[h] = "free " + key(entry)
		}
	}
	for b, entry := range a.base {
		if h := a.partner[b]; h >= 0 {
			before[b] = "paired " + strconv.Itoa(h)
			after[h] = before[b]
		} else {
			before[b] = "free " + key(entry)
		}
	}
	b, h := 0, 0
	joinUpTo := func(end int) {
		for ; b < end; b, h = b+1, h+1 {
			if a.partner[b] < 0 {
				a.join(b, h, note)
			}
		}
	}
	// Skip the common prefix, or the diff could pair an old entry with its appended copy.
	common := 0
	for common < min(len(before), len(after)) && before[common] == after[common] {
		common++
	}
	for _, edit := range lcs.DiffLines(before[common:], after[common:]) {
		joinUpTo(common + edit.Start)
		b, h = common+edit.End, common+edit.ReplEnd
	}
	joinUpTo(len(before))
}

// anywhere pairs the unpaired entries that have equal keys, in any order.
func (a *alignment) anywhere(key func(Entry) string, note func(Pair)) {
	free := map[string][]int{} // head indexes, by key
	for h, entry := range a.head {
		if !a.taken[h] {
			free[key(entry)] = append(free[key(entry)], h)
		}
	}
	delete(free, "")
	for b, entry := range a.base {
		if a.partner[b] >= 0 {
			continue
		}
		if k := key(entry); len(free[k]) > 0 {
			a.join(b, free[k][0], note)
			free[k] = free[k][1:]
		}
	}
}

// collect records the unpaired base entries as deleted, and the unpaired head entries as new.
func (a *alignment) collect(headLines int) {
	lastOld, next := -1, 0
	for b, h := range a.partner {
		switch {
		case h >= 0:
			lastOld, next = max(lastOld, h), h+1
		case next < len(a.head):
			a.rewrite(Deleted, Pair{Base: a.base[b]}, a.head[next].Line)
		default:
			a.rewrite(Deleted, Pair{Base: a.base[b]}, max(headLines, 1))
		}
	}
	for h, entry := range a.head {
		if a.taken[h] {
			continue
		}
		a.change.New = append(a.change.New, entry)
		if h < lastOld {
			a.change.Misplaced = append(a.change.Misplaced, entry)
		}
	}
	slices.SortStableFunc(a.change.Rewrites, func(x, y Rewrite) int { return cmp.Compare(x.Line, y.Line) })
}

// Edit returns the first field that differs in an edited entry, with its new value or first new item.
// The value is nil if something was only removed.
func (p Pair) Edit() (field string, value *yamlx.Node) {
	for _, pair := range p.Head.Source.Fields() {
		old := p.Base.Source.Get(pair.Key)
		if old.Canonical() == pair.Value.Canonical() {
			continue
		}
		if !pair.Value.Is(yamlx.List) || !old.Is(yamlx.List) {
			return pair.Key, pair.Value
		}
		had := group.Set(old.Items, (*yamlx.Node).Canonical)
		return pair.Key, cmp.Or(group.Filter(pair.Value.Items, func(item *yamlx.Node) bool { return !had[item.Canonical()] })...)
	}
	for _, pair := range p.Base.Source.Fields() {
		if _, kept := p.Head.Source.Field(pair.Key); !kept {
			return pair.Key, nil
		}
	}
	return "", nil
}

func (p Pair) editLine() int {
	field, value := p.Edit()
	if value != nil {
		return value.Line
	}
	if pair, has := p.Head.Source.Field(field); has {
		return pair.Line
	}
	return p.Head.Line
}
