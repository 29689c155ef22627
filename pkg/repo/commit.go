// Package repo gives a read-only view of a commit's files, and reads such views
// from a local git repository.
package repo

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// MaxFileSize is the size in bytes of the largest file that can be read.
const MaxFileSize = 16 << 20

// ErrTooLarge is returned for a file of over MaxFileSize.
var ErrTooLarge = fmt.Errorf("the file is past the size limit of %d MiB", MaxFileSize>>20)

// Blobs gives the content behind a blob id. It must be safe for concurrent use.
type Blobs interface {
	ReadBlob(ctx context.Context, id string) ([]byte, error)
}

// Commit is the files of one commit.
type Commit struct {
	SHA   string
	ids   map[string]string
	paths []string
	blobs Blobs
}

// NewCommit makes a view from a map of path to blob id, which it keeps.
func NewCommit(sha string, ids map[string]string, blobs Blobs) *Commit {
	return &Commit{SHA: sha, ids: ids, paths: slices.Sorted(maps.Keys(ids)), blobs: blobs}
}

// Paths lists the files in order. The caller must not change the list.
func (c *Commit) Paths() []string { return c.paths }

// BlobID identifies a file's content. It is "" where there is no such file.
func (c *Commit) BlobID(path string) string { return c.ids[path] }

// Has reports whether the file exists.
func (c *Commit) Has(path string) bool { return c.ids[path] != "" }

// Read returns a file's content, which the caller must not change.
func (c *Commit) Read(ctx context.Context, path string) ([]byte, error) {
	if !c.Has(path) {
		return nil, fmt.Errorf("read %s: %w", path, fs.ErrNotExist)
	}
	data, err := c.blobs.ReadBlob(ctx, c.ids[path])
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return data, nil
}

// Changed lists, in order, the paths that were added, changed or deleted.
func Changed(base, head *Commit) []string {
	var changed []string
	for _, path := range head.paths {
		if base.ids[path] != head.ids[path] {
			changed = append(changed, path)
		}
	}
	for _, path := range base.paths {
		if !head.Has(path) {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}
