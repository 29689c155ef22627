package example

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

type blobs map[string]string

func (b blobs) ReadBlob(_ context.Context, id string) ([]byte, error) {
	if len(b[id]) > repo.MaxFileSize {
		return nil, repo.ErrTooLarge
	}
	return []byte(b[id]), nil
}

// Commit returns a view of files that are held in memory.
func Commit(sha string, files map[string]string) *repo.Commit {
	entries, contents := map[string]repo.Entry{}, blobs{}
	for path, content := range files {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		entries[path], contents[id] = repo.Entry{ID: id}, content
	}
	return repo.NewCommit(sha, entries, contents)
}
