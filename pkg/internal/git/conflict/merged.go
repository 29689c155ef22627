package conflict

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// ErrNeedsGit means that only git can tell what a merge gives, as after a rename.
var ErrNeedsGit = errors.New("only git can merge the files that both sides changed")

// Merged returns the files that a merge of head into tip would give. base is their merge base.
// Among repeated lines, it may place an edit elsewhere than git would.
func Merged(ctx context.Context, base, tip, head *repo.Commit) (*repo.Commit, error) {
	var onlyHead, both []string
	for _, name := range repo.Changed(base, head) {
		if tip.Entry(name) == base.Entry(name) {
			onlyHead = append(onlyHead, name)
		} else if tip.Entry(name) != head.Entry(name) {
			both = append(both, name)
		}
	}
	if len(both) > maxExamined {
		return nil, ErrNeedsGit
	}
	merged := tip.Taking(head, onlyHead)
	for _, name := range both {
		text, err := mergeFile(ctx, name, base, tip, head)
		if err != nil {
			return nil, err
		}
		merged = merged.With(name, []byte(text))
	}
	return merged, nil
}

func mergeFile(ctx context.Context, name string, base, tip, head *repo.Commit) (string, error) {
	texts, err := readVersions(ctx, name, base, tip, head)
	if !base.Has(name) || !tip.Has(name) || !head.Has(name) || errors.Is(err, repo.ErrTooLarge) {
		return "", ErrNeedsGit
	}
	if err != nil {
		return "", err
	}
	if text, clean := MergeText(string(texts[0]), string(texts[1]), string(texts[2])); clean {
		return text, nil
	}
	return "", ErrNeedsGit
}

// MergeText applies both sides' edits to base. clean is false if they overlap.
func MergeText(base, tip, head string) (text string, clean bool) {
	edits := slices.Concat(lineEdits(base, tip), lineEdits(base, head))
	udiff.SortEdits(edits)
	text, err := udiff.Apply(base, slices.Compact(edits))
	return text, err == nil
}

// lineEdits diffs the lines between each two anchors separately, as the library gives up on a text with many edits.
func lineEdits(base, next string) (edits []udiff.Edit) {
	before, after := slices.Collect(strings.Lines(base)), slices.Collect(strings.Lines(next))
	offset, from, nextFrom := 0, 0, 0
	for to, nextTo := range append(anchors(before, after), len(after)) {
		if nextTo < 0 {
			continue
		}
		old := strings.Join(before[from:to], "")
		for _, edit := range udiff.Lines(old, strings.Join(after[nextFrom:nextTo], "")) {
			edits = append(edits, udiff.Edit{Start: offset + edit.Start, End: offset + edit.End, New: edit.New})
		}
		offset, from, nextFrom = offset+len(old), to, nextTo
	}
	return edits
}
