// Package conflict tells, without git, where a merge of two commits would stop, and what it would give.
// Like GitHub, it knows no merge drivers.
package conflict

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

const (
	// On the server, each file costs up to three calls. The files past this limit are reported as Possible.
	maxExamined   = 64
	parallelReads = 4
)

// Files are the paths that may block a merge. The lists are sorted and disjoint.
type Files struct {
	// Sure holds the paths where git conflicts.
	Sure []string
	// Possible holds the other paths that both sides changed, to different results.
	// Most of them merge cleanly.
	Possible []string
}

// side is what one commit did since the merge base.
type side struct {
	*repo.Commit
	changed []string
	// adds is true if there is a new path, which a deleted file may have moved to.
	adds bool
}

func newSide(base, commit *repo.Commit) side {
	changed := repo.Changed(base, commit)
	return side{commit, changed, slices.ContainsFunc(changed, func(name string) bool { return !base.HasEntry(name) })}
}

func (s side) changes(name string) bool {
	_, found := slices.BinarySearch(s.changed, name)
	return found
}

type merge struct {
	base      *repo.Commit
	tip, head side
	// mayRename is true if a path that both sides changed is gone from either.
	mayRename bool
}

// Find compares what tip and head did since base, their merge base. It reads only
// files that both changed.
func Find(ctx context.Context, base, tip, head *repo.Commit) (Files, error) {
	m := merge{base: base, tip: newSide(base, tip)}
	if len(m.tip.changed) == 0 {
		return Files{}, nil
	}
	m.head = newSide(base, head)
	shared := slices.DeleteFunc(slices.Clone(m.head.changed), func(name string) bool { return !m.tip.changes(name) })
	m.mayRename = slices.ContainsFunc(shared, func(name string) bool { return !tip.HasEntry(name) || !head.HasEntry(name) })
	shared = LikeliestFirst(slices.DeleteFunc(shared, m.sameOnBothSides))

	sure := make([]bool, len(shared))
	reads := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(parallelReads)
	for i, name := range shared[:min(len(shared), maxExamined)] {
		reads.Go(func() (err error) {
			sure[i], err = m.conflicts(ctx, name)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return Files{}, err
	}
	var certain []string
	for i, name := range shared {
		if sure[i] {
			certain = append(certain, name)
		}
	}
	possible := slices.Concat(shared, fileFolderClashes(m.tip, m.head), fileFolderClashes(m.head, m.tip))
	possible = slices.DeleteFunc(possible, func(name string) bool { return slices.Contains(certain, name) })
	return Files{Sure: slices.Sorted(slices.Values(certain)), Possible: slices.Compact(slices.Sorted(slices.Values(possible)))}, nil
}

// LikeliestFirst sorts paths by depth, as the files that everyone edits are near the top.
func LikeliestFirst(paths []string) []string {
	return slices.SortedStableFunc(slices.Values(paths), func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
}

// sameOnBothSides reports whether both sides did the same to a path.
func (m merge) sameOnBothSides(name string) bool {
	if m.tip.Entry(name) != m.head.Entry(name) {
		return false
	}
	// A file that is gone from both may have moved to different places.
	return m.tip.HasEntry(name) || !m.tip.adds && !m.head.adds
}

// conflicts reports whether git is sure to stop at a path that the sides changed differently.
func (m merge) conflicts(ctx context.Context, name string) (bool, error) {
	inBase, inTip, inHead := m.base.HasEntry(name), m.tip.HasEntry(name), m.head.HasEntry(name)
	switch {
	case !inTip && !inHead:
		return false, nil
	case !inTip:
		return !m.tip.adds, nil
	case !inHead:
		return !m.head.adds, nil
	case !inBase && m.mayRename:
		// Git would merge the two from the file's old name.
		return false, nil
	case !m.tip.Has(name) || !m.head.Has(name) || inBase && !m.base.Has(name):
		// A link or a submodule.
		return false, nil
	}
	base, tip, head := m.base.BlobID(name), m.tip.BlobID(name), m.head.BlobID(name)
	if base == tip || base == head || tip == head {
		return false, nil
	}
	texts, err := readVersions(ctx, name, m.base, m.tip.Commit, m.head.Commit)
	if errors.Is(err, repo.ErrTooLarge) {
		return false, nil
	}
	return err == nil && contentsConflict(texts[0], texts[1], texts[2]), err
}

// readVersions reads a file in each commit. It is empty in a commit that lacks it.
func readVersions(ctx context.Context, name string, commits ...*repo.Commit) (texts [][]byte, err error) {
	texts = make([][]byte, len(commits))
	for i, commit := range commits {
		if err == nil && commit.Has(name) {
			texts[i], err = commit.Read(ctx, name)
		}
	}
	return texts, err
}

// fileFolderClashes lists the files that one side wrote where the other needs a folder.
func fileFolderClashes(files, folders side) []string {
	var names []string
	for _, name := range folders.changed {
		if !folders.HasEntry(name) {
			continue
		}
		for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
			if files.HasEntry(folder) && files.changes(folder) {
				names = append(names, folder)
			}
		}
	}
	return names
}
