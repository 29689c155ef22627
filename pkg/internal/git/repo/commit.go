// Package repo gives a read-only view of a commit's files, and reads such views
// from a local git repository.
package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// MaxFileSize is the size in bytes of the largest file that can be read.
const MaxFileSize = 16 << 20

// ErrTooLarge is returned for a file of over MaxFileSize.
var ErrTooLarge = fmt.Errorf("the file is past the size limit of %d MiB", MaxFileSize>>20)

// ErrUnreadable is returned for a file that is listed but cannot be read, even with a retry.
var ErrUnreadable = errors.New("the file cannot be read")

// IsBinary reports whether git would treat a file as binary, which it does if the first 8,000 bytes hold a zero.
func IsBinary(data []byte) bool { return slices.Contains(data[:min(len(data), 8000)], 0) }

// BlobReader gives the content behind a blob id. It must be safe for concurrent use.
type BlobReader func(ctx context.Context, id string) ([]byte, error)

// Entry is what a tree holds under a path.
type Entry struct {
	// ID is a blob's or, for a submodule, a commit's.
	ID string
	// Mode is git's, such as "100755". "" is a plain file.
	Mode string
}

func (e Entry) isFile() bool { return e.Mode == "" || strings.HasPrefix(e.Mode, "100") }

// Commit is the files of one commit. Paths, Has and Read leave out symbolic links and submodules.
type Commit struct {
	SHA      string
	entries  map[string]Entry
	paths    []string
	readBlob BlobReader
}

// NewCommit returns a view of entries, which are keyed by path. The caller must not modify them afterwards.
func NewCommit(sha string, entries map[string]Entry, readBlob BlobReader) *Commit {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(path string) bool { return !entries[path].isFile() })
	return &Commit{SHA: sha, entries: entries, paths: paths, readBlob: readBlob}
}

// Paths lists the files in order. The caller must not change the list.
func (c *Commit) Paths() []string { return c.paths }

// Entry returns what is at a path, or the zero value.
func (c *Commit) Entry(path string) Entry { return c.entries[path] }

// BlobID identifies a file's content. It is "" where there is no such file.
func (c *Commit) BlobID(path string) string {
	if entry := c.entries[path]; entry.isFile() {
		return entry.ID
	}
	return ""
}

// Has reports whether the file exists.
func (c *Commit) Has(path string) bool { return c.BlobID(path) != "" }

// HasEntry is Has, but is also true for a symbolic link or a submodule.
func (c *Commit) HasEntry(path string) bool { return c.entries[path].ID != "" }

// Read returns a file's content, which the caller must not change.
func (c *Commit) Read(ctx context.Context, path string) ([]byte, error) {
	if !c.Has(path) {
		return nil, fmt.Errorf("read %s: %w", path, fs.ErrNotExist)
	}
	data, err := c.readBlob(ctx, c.BlobID(path))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return data, nil
}

// IsLink reports whether the entry is a symbolic link.
func (e Entry) IsLink() bool { return e.Mode == "120000" }

// AllPaths is Paths with the symbolic links and submodules.
func (c *Commit) AllPaths() []string { return slices.Sorted(maps.Keys(c.entries)) }

// ReadLink returns a symbolic link's target, as it is written.
func (c *Commit) ReadLink(ctx context.Context, path string) (string, error) {
	target, err := c.readBlob(ctx, c.entries[path].ID)
	return string(target), err
}

// Changed lists, in order, the paths that were added, changed or deleted.
func Changed(base, head *Commit) []string {
	var changed []string
	for path, entry := range head.entries {
		if base.entries[path] != entry {
			changed = append(changed, path)
		}
	}
	for path := range base.entries {
		if _, kept := head.entries[path]; !kept {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}
