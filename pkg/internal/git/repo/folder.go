package repo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

const fileIDPrefix = "file:"

type folder struct{}

func (folder) ReadBlob(_ context.Context, id string) ([]byte, error) {
	file := strings.TrimPrefix(id, fileIDPrefix)
	if info, err := os.Stat(file); err == nil && info.Size() > MaxFileSize {
		return nil, ErrTooLarge
	}
	return os.ReadFile(file)
}

// Folder returns a view of the files in a plain folder, hidden folders aside.
// Its blob ids tell files apart, but not versions of one.
func Folder(dir string) (*Commit, error) {
	entries := map[string]Entry{}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular():
			entries[path] = Entry{ID: fileIDPrefix + filepath.Join(dir, path)}
		}
		return nil
	})
	return NewCommit("", entries, folder{}), err
}

type overlay struct {
	Blobs
	id      string
	content []byte
}

func (o overlay) ReadBlob(ctx context.Context, id string) ([]byte, error) {
	if id == o.id {
		return o.content, nil
	}
	return o.Blobs.ReadBlob(ctx, id)
}

// With returns the view with one file's content replaced.
func (c *Commit) With(path string, content []byte) *Commit {
	entries, id := maps.Clone(c.entries), fmt.Sprintf("%x", sha256.Sum256(content))
	entries[path] = Entry{ID: id}
	return NewCommit(c.SHA, entries, overlay{c.blobs, id, content})
}

// borrowed reads some blobs, by id, from another commit's source.
type borrowed struct {
	Blobs
	from map[string]Blobs
}

func (b borrowed) ReadBlob(ctx context.Context, id string) ([]byte, error) {
	if source, isBorrowed := b.from[id]; isBorrowed {
		return source.ReadBlob(ctx, id)
	}
	return b.Blobs.ReadBlob(ctx, id)
}

// Taking returns the view with some paths as other has them. Those that it lacks are deleted.
func (c *Commit) Taking(other *Commit, paths []string) *Commit {
	entries, from := maps.Clone(c.entries), map[string]Blobs{}
	for _, path := range paths {
		delete(entries, path)
		if entry, exists := other.entries[path]; exists {
			entries[path], from[entry.ID] = entry, other.blobs
		}
	}
	return NewCommit(c.SHA, entries, borrowed{c.blobs, from})
}
