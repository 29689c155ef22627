// Package approval tells whether what a person approved is still what would land.
package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// Version is a pull request at one head, with its merge base and its review.
type Version struct {
	Base, Head *repo.Commit
	Report     *review.Report
}

// Edits returns the files that differ between two versions of a pull request for another
// reason than a sync with the target branch, or the repair of the changelog.
// link is the pull request's address, which a repair may write into its entries.
func Edits(ctx context.Context, approved, now Version, link string) ([]string, error) {
	var edited, entryFiles []string
	paths := append(repo.Changed(approved.Base, approved.Head), repo.Changed(now.Base, now.Head)...)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		synced, err := onlySynced(ctx, approved, now, path)
		switch {
		case err != nil:
			return nil, err
		case synced:
			continue
		case approved.holdsEntries(path) || now.holdsEntries(path):
			entryFiles = append(entryFiles, path)
		default:
			edited = append(edited, path)
		}
	}
	if len(entryFiles) == 0 {
		return edited, nil
	}
	repaired, err := onlyRepaired(ctx, approved, now, entryFiles, link)
	if !repaired {
		edited = append(edited, entryFiles...)
	}
	return edited, err
}

// onlySynced reports whether a file is now what a three-way merge makes of the approved
// file and the target branch's. It is false if both changed the same lines.
func onlySynced(ctx context.Context, approved, now Version, path string) (bool, error) {
	ancestor, ours, theirs, got := approved.Base.Entry(path), approved.Head.Entry(path), now.Base.Entry(path), now.Head.Entry(path)
	switch {
	case ours == ancestor:
		return got == theirs, nil
	case theirs == ancestor, theirs == ours:
		return got == ours, nil
	}
	wantedMode := ours.Mode
	if ours.Mode == ancestor.Mode {
		wantedMode = theirs.Mode
	}
	texts, allRead, err := Texts(ctx, path, approved.Base, approved.Head, now.Base, now.Head)
	if !allRead || got.Mode != wantedMode {
		return false, err
	}
	merged, clean := conflict.MergeText(texts[0], texts[2], texts[1])
	return clean && merged == texts[3], nil
}

// Texts returns a file's text at each commit, which is "" where the file is missing. A link, a submodule and a file
// that is too large have their id in place of a text. allRead reports whether every commit has a real text.
func Texts(ctx context.Context, path string, commits ...*repo.Commit) (texts []string, allRead bool, err error) {
	allRead = true
	for _, commit := range commits {
		data, err := commit.Read(ctx, path)
		if !commit.Has(path) || errors.Is(err, repo.ErrTooLarge) {
			data, allRead = []byte(commit.Entry(path).ID), false
		} else if err != nil {
			return nil, false, err
		}
		texts = append(texts, string(data))
	}
	return texts, allRead, nil
}
