package repo

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
)

// Commit returns the files of the commit with the given SHA. It reads the trees level
// by level, which is faster than a process of `git ls-tree` for each commit.
func (g *Git) Commit(ctx context.Context, sha string) (*Commit, error) {
	root, err := g.object(ctx, sha+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("read the commit %q: %w", sha, err)
	}
	entries := map[string]Entry{}
	for folders, ids := []string{""}, []string{root.id}; len(ids) > 0; {
		trees, err := g.objects.read(ctx, ids...)
		if err != nil {
			return nil, err
		}
		var nextFolders, nextIDs []string
		for i, tree := range trees {
			if tree.kind != "tree" || tree.err != nil {
				return nil, fmt.Errorf("the repository lacks tree %s; run `git fetch`", ids[i])
			}
			for name, entry := range tree.entries {
				if entry.Mode == treeMode {
					nextFolders, nextIDs = append(nextFolders, folders[i]+name+"/"), append(nextIDs, entry.ID)
				} else {
					entries[folders[i]+name] = entry
				}
			}
		}
		folders, ids = nextFolders, nextIDs
	}
	return NewCommit(sha, entries, g.ReadBlob), nil
}

const treeMode = "40000"

// entries yields a tree's entries. Each is stored as "MODE NAME", a zero byte, and its id in binary.
func (o object) entries(yield func(name string, entry Entry) bool) {
	idSize := hex.DecodedLen(len(o.id))
	for rest := o.data; ; rest = rest[idSize:] {
		var header []byte
		header, rest, _ = bytes.Cut(rest, []byte{0})
		mode, name, _ := bytes.Cut(header, []byte(" "))
		// Some tools have written modes with a leading zero.
		if len(rest) < idSize || !yield(string(name), Entry{ID: hex.EncodeToString(rest[:idSize]), Mode: string(bytes.TrimLeft(mode, "0"))}) {
			return
		}
	}
}
