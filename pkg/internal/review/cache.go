package review

import (
	"runtime"

	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Cache keeps parsed files between reviews, by their content. It is safe for
// concurrent use.
type Cache struct {
	files *memo.Cache[*parsed]
	// masters remembers the configs that pull requests leave alone.
	masters *yamlx.Parser
	// turns bounds how many files are parsed at once.
	turns chan struct{}
	// heavy is held by the one review that may go on past heavyBytes.
	heavy chan struct{}
}

// NewCache returns a cache that holds about the given number of bytes. The
// reviews that share it leave one processor free of parsing.
func NewCache(bytes int) *Cache {
	masters := &yamlx.Parser{Workers: 1, Memory: int64(bytes / 3 / parsedSizeFactor)}
	return newCache(bytes*2/3, masters, max(runtime.GOMAXPROCS(0)-1, 1))
}

// newPrivateCache is for a review that has the machine to itself.
func newPrivateCache() *Cache {
	const bytes, turns = 1 << 30, 4
	return newCache(bytes, &yamlx.Parser{}, turns)
}

func newCache(fileBytes int, masters *yamlx.Parser, turns int) *Cache {
	return &Cache{files: memo.New[*parsed](fileBytes), masters: masters, turns: make(chan struct{}, turns), heavy: make(chan struct{}, 1)}
}
