package change

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/recipe"
	"github.com/sweepgate/sweepgate/pkg/internal/format/shell"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// These limits apply to a whole change. Each file has limits of its own as well.
const (
	// GitHub lists no more files than this, so a reviewer could not see the rest.
	maxChangedFiles = 3000
	maxEntries      = 1000
	maxReadBytes    = 256 << 20
	// maxParsedBytes limits the memory of all parsed files.
	maxParsedBytes = 512 << 20
	// Only one review at a time may parse more than heavyBytes.
	heavyBytes = 64 << 20
	// maxSelectionWork limits the work of matching the new entries with configs and points.
	maxSelectionWork = 5_000_000
	// maxRecipeBytes limits the memory of all recipe variants. Each comparison counts as comparisonBytes too.
	maxRecipeBytes, comparisonBytes = 1 << 30, 256
)

// LimitError says that a change is too large to review.
type LimitError struct{ Path, Message string }

func (e *LimitError) Error() string { return e.Message }

// reader is the state that the trees of one review share: what was read, and what that cost.
type reader struct {
	ctx     context.Context //nolint:containedctx // a reader lives for one call
	cache   *Cache
	configs matrix.Reader

	lines       memo.Map[string, [][]byte]      // by blob id
	scripts     memo.Map[string, *shell.Script] // by blob id
	variants    memo.Map[variantsKey, []*recipe.Variant]
	recipeBytes int

	mu                     sync.Mutex // guards the fields below
	err                    error
	counted                map[string]bool
	readBytes, parsedBytes int
	holdsHeavy             bool
}

// fail records the first error. It ignores nil.
func (r *reader) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = cmp.Or(r.err, err)
}

// stop fails the review because it has passed a limit.
func (r *reader) stop(path, message string) { r.fail(&LimitError{path, message}) }

// count adds a file to the totals, once for each key. It reports whether the review may go on.
func (r *reader) count(path, key string, readBytes, parsedBytes int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.counted[key] {
		r.counted[key], r.readBytes, r.parsedBytes = true, r.readBytes+readBytes, r.parsedBytes+parsedBytes
	}
	switch {
	case r.err != nil:
	case r.readBytes > maxReadBytes || r.parsedBytes > maxParsedBytes:
		r.err = &LimitError{path, "The files that the review must read are together past the limit of 256 MiB, or of 512 MiB once parsed. " +
			"Make them smaller, or split the change."}
	case r.parsedBytes > heavyBytes && !r.holdsHeavy:
		select {
		case r.cache.heavy <- struct{}{}:
			r.holdsHeavy = true
		case <-r.ctx.Done():
			r.err = r.ctx.Err()
		}
	}
	return r.err == nil
}

const recipesTooLarge = "The recipes behind the changed points, with their overrides laid out for each row, are past the limit. " +
	"Give each row a selector, or split the file."

// spend counts work against maxRecipeBytes. It reports whether the review may go on.
func (r *reader) spend(path string, bytes int) bool {
	r.recipeBytes += bytes
	if r.recipeBytes > maxRecipeBytes {
		r.stop(path, recipesTooLarge)
	}
	return r.recipeBytes <= maxRecipeBytes
}

func tooLarge() *yamlx.Error {
	message := fmt.Sprintf("The file is past the size limit of %d MiB. Split it, or move its old parts elsewhere.", repo.MaxFileSize>>20)
	return &yamlx.Error{Line: 1, Limit: true, Message: message}
}

// checkFileCount counts a moved file once, as GitHub does.
func (c *Change) checkFileCount() {
	deleted := group.Filter(c.Changed, func(file string) bool { return !c.Head.HasEntry(file) })
	added := group.Filter(c.Changed, func(file string) bool { return !c.Base.HasEntry(file) })
	moved := len(added) - len(group.Introduced(group.Map(deleted, c.Base.Entry), group.Map(added, c.Head.Entry), group.Self))
	if count := len(c.Changed) - moved; count > maxChangedFiles {
		c.Head.reader.stop(c.Changed[0],
			"The change has "+wording.Plural(count, "file")+", which is past the limit of 3,000 that GitHub lists. Split it into several pull requests.")
	}
}

func (c *Change) checkSelection() {
	if len(c.Log.New) > maxEntries {
		c.Head.reader.stop(c.Head.Changelog, "The change has over 1,000 new changelog entries, which is past the limit. Split it into several pull requests.")
		return
	}
	work := 0
	for _, key := range group.FlatMap(c.Log.New, changelog.Entry.Keys) {
		configs := len(c.Head.Matrix.Configs) + len(c.Base.Matrix.Configs)
		if !strings.Contains(key.Text, "*") {
			configs /= 10
		}
		work += configs
		for _, cfg := range c.Head.Matrix.Match(key.Text) {
			work += 10 * len(cfg.Points())
		}
		if work > maxSelectionWork {
			c.Head.reader.stop(c.Head.Changelog,
				"The new entries name and select so many configs and points that matching them is past the limit. Name fewer, or split the change.")
			return
		}
	}
}
