// Package approval tells whether what a person approved is still what would land.
package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/aymanbagabas/go-udiff"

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
	for _, path := range Paths(approved, now) {
		synced, err := OnlySynced(ctx, approved, now, path)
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

// Paths lists, in order, the files that either version changes.
func Paths(a, b Version) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(repo.Changed(a.Base, a.Head), repo.Changed(b.Base, b.Head)...))))
}

// OnlySynced reports whether a file is now what a three-way merge makes of the approved
// file and the target branch's. A conflict that a person resolved cannot be proved so.
func OnlySynced(ctx context.Context, approved, now Version, path string) (bool, error) {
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
	texts, readable, err := readAll(ctx, path, approved.Base, approved.Head, now.Base, now.Head)
	if !readable || got.Mode != wantedMode {
		return false, err
	}
	edits, clean := udiff.Merge(udiff.Lines(texts[0], texts[2]), udiff.Lines(texts[0], texts[1]))
	merged, applyErr := udiff.Apply(texts[0], edits)
	return clean && applyErr == nil && merged == texts[3], nil
}

// readAll returns a file's text at each commit. readable is false if the file
// is missing, too large or no regular file at any of them.
func readAll(ctx context.Context, path string, commits ...*repo.Commit) (texts []string, readable bool, err error) {
	for _, commit := range commits {
		if !commit.Has(path) {
			return nil, false, nil
		}
		data, err := commit.Read(ctx, path)
		if errors.Is(err, repo.ErrTooLarge) {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		texts = append(texts, string(data))
	}
	return texts, true, nil
}
