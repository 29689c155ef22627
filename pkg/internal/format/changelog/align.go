package changelog

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// alignment finds each base entry's partner at head, from the surest likeness
// to the loosest.
type alignment struct {
	base, head []Entry
	partner    []int  // by base index: a head index, or -1
	taken      []bool // by head index
	change     Change
}

func align(base, head []Entry, headLines int) *alignment {
	a := alignment{base: base, head: head, partner: slices.Repeat([]int{-1}, len(base)), taken: make([]bool, len(head))}
	a.inPlace()
	a.inOrder(whole, nil)
	a.anywhere(whole, func(pair Pair) { a.rewrite(Moved, pair, pair.Head.Line) })
	a.inOrder(withoutLink, func(pair Pair) {
		if pair.Head.Link() == "" {
			a.rewrite(Edited, pair, pair.Head.Line)
		} else {
			a.change.Relinked = append(a.change.Relinked, pair)
		}
	})
	edited := func(pair Pair) { a.rewrite(Edited, pair, pair.editLine()) }
	for _, likeness := range []func(Entry) string{keysAndLink, pullNumber} {
		a.anywhere(likeness, edited)
	}
	a.inOrder(description, edited)
	a.collect(headLines)
	return &a
}

func whole(e Entry) string { return e.Source.Canonical() }

func withoutLink(e Entry) string {
	if !e.Source.Is(yamlx.Map) {
		return ""
	}
	rest := slices.DeleteFunc(slices.Clone(e.Source.Pairs), func(p yamlx.Pair) bool { return p.Key == "pr-link" })
	return (&yamlx.Node{Kind: yamlx.Map, Pairs: rest}).Canonical()
}

func keysAndLink(e Entry) string { return e.Source.Get("config-keys").Canonical() + e.Link() }

func description(e Entry) string { return e.Source.Get("description").Canonical() }

func pullNumber(e Entry) string {
	if number, ok := LinkNumber(e.Link()); ok {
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

// inPlace pairs the equal entries at the start of both files, past any corrected
// links. So an appended copy is not taken for the old entry.
func (a *alignment) inPlace() {
	for i := range min(len(a.base), len(a.head)) {
		if whole(a.base[i]) == whole(a.head[i]) {
			a.join(i, i, nil)
		} else if !twinOf(a.base[i])(a.head[i]) {
			return
		}
	}
}

// inOrder pairs free entries of equal likeness that keep their place among the
// entries paired so far.
func (a *alignment) inOrder(likeness func(Entry) string, note func(Pair)) {
	before, after := make([]string, len(a.base)), make([]string, len(a.head))
	for h, entry := range a.head {
		if !a.taken[h] {
			after[h] = "free " + likeness(entry)
		}
	}
	for b, entry := range a.base {
		if h := a.partner[b]; h >= 0 {
			before[b] = "paired " + strconv.Itoa(h)
			after[h] = before[b]
		} else {
			before[b] = "free " + likeness(entry)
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
	// Of an old entry and its appended copy, the first is the old one.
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

// anywhere pairs free entries of equal likeness, wherever they stand.
func (a *alignment) anywhere(likeness func(Entry) string, note func(Pair)) {
	free := map[string][]int{}
	for h, entry := range a.head {
		if !a.taken[h] {
			key := likeness(entry)
			free[key] = append(free[key], h)
		}
	}
	delete(free, "")
	for b, entry := range a.base {
		if a.partner[b] >= 0 {
			continue
		}
		if key := likeness(entry); len(free[key]) > 0 {
			a.join(b, free[key][0], note)
			free[key] = free[key][1:]
		}
	}
}

// collect files what has no partner as deleted or as new.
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

// Edit returns the first field of an edited entry that differs, and the value at
// head that is new in it. That value is nil where something was only removed.
func (p Pair) Edit() (field string, value *yamlx.Node) {
	for _, pair := range p.Head.Source.Fields() {
		old := p.Base.Source.Get(pair.Key)
		if old.Canonical() == pair.Value.Canonical() {
			continue
		}
		if !pair.Value.Is(yamlx.List) || !old.Is(yamlx.List) {
			return pair.Key, pair.Value
		}
		had := map[string]bool{}
		for _, item := range old.Items {
			had[item.Canonical()] = true
		}
		for _, item := range pair.Value.Items {
			if !had[item.Canonical()] {
				return pair.Key, item
			}
		}
		return pair.Key, nil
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
