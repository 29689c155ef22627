package conflict

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// maxDepth bounds how often a text is split.
const maxDepth = 4

// contentsConflict reports whether git is sure to fail at merging two versions of a file.
func contentsConflict(base, tip, head []byte) bool {
	if bytes.Equal(base, tip) || bytes.Equal(base, head) {
		return false
	}
	if repo.IsBinary(base) || repo.IsBinary(tip) || repo.IsBinary(head) {
		return true
	}
	lines := func(data []byte) []string { return slices.Collect(strings.Lines(string(data))) }
	return hunk{lines(base), lines(tip), lines(head)}.conflicts(0)
}

// hunk is the same stretch of lines in the three versions.
type hunk struct{ base, tip, head []string }

// split cuts a text at the lines that any diff would keep on both sides.
func split(text hunk) []hunk {
	inTip, inHead := anchors(text.base, text.tip), anchors(text.base, text.head)
	dropMoved(text.base, text.tip, inTip)
	dropMoved(text.base, text.head, inHead)
	var hunks []hunk
	var base, tip, head int
	for i := range text.base {
		if inTip[i] < 0 || inHead[i] < 0 {
			continue
		}
		if inTip[i] > tip || inHead[i] > head || i > base {
			hunks = append(hunks, hunk{text.base[base:i], text.tip[tip:inTip[i]], text.head[head:inHead[i]]})
		}
		base, tip, head = i+1, inTip[i]+1, inHead[i]+1
	}
	return append(hunks, hunk{text.base[base:], text.tip[tip:], text.head[head:]})
}

// anchors returns, for each line of base, its index in next. The index is -1
// unless the line occurs once in each text, and keeps its order among such lines.
func anchors(base, next []string) []int {
	places := uniqueMatches(base, next)
	anchored := slices.Clone(places)
	last := -1
	for i, place := range places {
		if place < last {
			anchored[i] = -1
		}
		last = max(last, place)
	}
	first := len(next)
	for i, place := range slices.Backward(places) {
		if place > first {
			anchored[i] = -1
		} else if place >= 0 {
			first = place
		}
	}
	return anchored
}

// dropMoved removes the anchors that have moved across repeated lines. It diffs each run of
// anchors separately, with the lines around it, as the library gives up on a text with many edits.
func dropMoved(base, next []string, places []int) {
	type run struct{ first, last, shift int }
	runs := []run{{-1, -1, 0}}
	for i, place := range places {
		if latest := &runs[len(runs)-1]; place >= 0 && place-i == latest.shift {
			latest.last = i
		} else if place >= 0 {
			runs = append(runs, run{i, i, place - i})
		}
	}
	runs = append(runs, run{len(base), len(base), len(next) - len(base)})
	for i := 1; i < len(runs)-1; i++ {
		before, after := runs[i-1], runs[i+1]
		from, to := before.last+1, after.first
		for _, edit := range lcs.DiffLines(base[from:to], next[from+before.shift:to+after.shift]) {
			for line := from + edit.Start; line < from+edit.End; line++ {
				places[line] = -1
			}
		}
	}
}

// uniqueMatches returns, for each line of base, its index in next. The index is -1 unless the line occurs once in each text.
func uniqueMatches(base, next []string) []int {
	type count struct{ inBase, inNext, place int }
	counts := make(map[string]count, len(base))
	for _, line := range base {
		counts[line] = count{inBase: counts[line].inBase + 1}
	}
	for i, line := range next {
		if c, found := counts[line]; found {
			counts[line] = count{c.inBase, c.inNext + 1, i}
		}
	}
	places := make([]int, len(base))
	for i, line := range base {
		places[i] = -1
		if c := counts[line]; c.inBase == 1 && c.inNext == 1 {
			places[i] = c.place
		}
	}
	return places
}

// conflicts reports whether the sides' edits collide however a diff lines them up.
// Trusting one diff is not enough: where lines repeat, git's diff often differs from the library's.
func (p hunk) conflicts(depth int) bool {
	if slices.Equal(p.base, p.tip) || slices.Equal(p.base, p.head) || slices.Equal(p.tip, p.head) {
		return false
	}
	// Git puts an insertion as late as it can.
	if hasPrefix(p.tip, p.base) && hasPrefix(p.head, p.base) {
		return true
	}
	// Git keeps two edits apart only by a line that both sides have kept.
	inTip, inHead := group.Set(p.tip, group.Self), group.Set(p.head, group.Self)
	if !slices.ContainsFunc(p.base, func(line string) bool { return inTip[line] && inHead[line] }) {
		return true
	}
	// A line that repeats in the file may occur only once in a hunk.
	return depth < maxDepth && slices.ContainsFunc(split(p), func(part hunk) bool {
		return len(part.base) < len(p.base) && part.conflicts(depth+1)
	})
}

func hasPrefix(lines, prefix []string) bool {
	return len(lines) >= len(prefix) && slices.Equal(lines[:len(prefix)], prefix)
}
