package example

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// Commit returns a view of files that are held in memory.
func Commit(sha string, files map[string]string) *repo.Commit {
	entries, contents := map[string]repo.Entry{}, map[string]string{}
	for path, content := range files {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		entries[path], contents[id] = repo.Entry{ID: id}, content
	}
	return repo.NewCommit(sha, entries, func(_ context.Context, id string) ([]byte, error) {
		if len(contents[id]) > repo.MaxFileSize {
			return nil, repo.ErrTooLarge
		}
		return []byte(contents[id]), nil
	})
}
