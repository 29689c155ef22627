package repo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Staged returns the files as `git commit` would record them, under the SHA of
// HEAD. In a hook, git names the index of that commit in GIT_INDEX_FILE.
func (g *Git) Staged(ctx context.Context) (*Commit, error) {
	sha, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	head, err := g.Commit(ctx, sha)
	if err != nil {
		return nil, err
	}
	// A listing of the index would also have the files of `git add --intent-to-add`.
	changes, err := g.run(ctx, "diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=none", sha, "--")
	if err != nil {
		return nil, err
	}
	entries := maps.Clone(head.entries)
	// A change is ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", and then its path.
	for change := range slices.Chunk(strings.FieldsFunc(changes, func(r rune) bool { return r == 0 }), 2) {
		fields, path := strings.Fields(change[0]), change[1]
		switch fields[4] {
		case "U":
			return nil, fmt.Errorf("%q is still in conflict; resolve it, and stage it with `git add`", path)
		case "D":
			delete(entries, path)
		default:
			entries[path] = Entry{ID: fields[3], Mode: fields[1]}
		}
	}
	return NewCommit(sha, entries, g), nil
}
