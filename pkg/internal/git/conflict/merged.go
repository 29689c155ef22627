package conflict

import (
	"context"
	"errors"
	"slices"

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
	original := string(texts[0])
	edits := slices.Concat(udiff.Lines(original, string(texts[1])), udiff.Lines(original, string(texts[2])))
	udiff.SortEdits(edits)
	text, err := udiff.Apply(original, slices.Compact(edits))
	if err != nil { // the edits overlap
		return "", ErrNeedsGit
	}
	return text, nil
}
