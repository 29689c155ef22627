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

func readFile(_ context.Context, file string) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && info.Size() > MaxFileSize {
		return nil, ErrTooLarge
	}
	return os.ReadFile(file)
}

// Folder returns a view of the files in a plain folder, except those in hidden folders.
// Its blob ids are paths, so they do not change with the content.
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
			entries[path] = Entry{ID: filepath.Join(dir, path)}
		}
		return nil
	})
	return NewCommit("", entries, readFile), err
}

// With returns the view with one file's content replaced.
func (c *Commit) With(path string, content []byte) *Commit {
	entries := map[string]Entry{path: {ID: fmt.Sprintf("%x", sha256.Sum256(content))}}
	return c.Taking(NewCommit("", entries, func(context.Context, string) ([]byte, error) { return content, nil }), []string{path})
}

// Taking returns the view with some paths replaced by other's version. A path that other lacks is deleted.
func (c *Commit) Taking(other *Commit, paths []string) *Commit {
	entries, sources := maps.Clone(c.entries), map[string]BlobReader{}
	for _, path := range paths {
		delete(entries, path)
		if entry, exists := other.entries[path]; exists {
			entries[path], sources[entry.ID] = entry, other.readBlob
		}
	}
	return NewCommit(c.SHA, entries, func(ctx context.Context, id string) ([]byte, error) {
		if read, isTaken := sources[id]; isTaken {
			return read(ctx, id)
		}
		return c.readBlob(ctx, id)
	})
}
