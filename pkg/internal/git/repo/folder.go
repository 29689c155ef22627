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

// Folder returns a view of the files in a plain folder, except those in hidden folders.
// Its blob ids are made from paths, so they do not change with the content.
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

// oneBlob is a source that has a single file.
type oneBlob []byte

func (b oneBlob) ReadBlob(context.Context, string) ([]byte, error) { return b, nil }

// With returns the view with one file's content replaced.
func (c *Commit) With(path string, content []byte) *Commit {
	return c.Taking(NewCommit("", map[string]Entry{path: {ID: fmt.Sprintf("%x", sha256.Sum256(content))}}, oneBlob(content)), []string{path})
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

// Taking returns the view with some paths replaced by other's version. A path that other lacks is deleted.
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
