package review

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/memo"
	"github.com/sweepgate/sweepgate/pkg/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	parallelReads = 8
	// A parsed file takes about this many times the bytes of its text.
	parsedSizeFactor = 12
	// What a review without a shared cache may keep.
	privateCacheBytes = 1 << 30
)

// Cache keeps parsed files between reviews, by their content. It is safe for
// concurrent use.
type Cache struct{ files *memo.Cache[*parsed] }

// NewCache returns a cache that holds about the given number of bytes.
func NewCache(bytes int) *Cache { return &Cache{memo.New[*parsed](bytes)} }

// parsed is a YAML file, or the fault that keeps it from being one.
type parsed struct {
	yamlx.Document
	master *matrix.Master // for a master
	fault  *yamlx.Error
}

// reader reads files for one review. It keeps the first error for the end, so
// that rules need not handle any: a file that failed reads as empty until then.
type reader struct {
	ctx   context.Context //nolint:containedctx // a reader lives for one call
	cache *Cache
	mu    sync.Mutex
	first error
}

func newReader(ctx context.Context, cache *Cache) *reader {
	if cache == nil {
		cache = NewCache(privateCacheBytes)
	}
	return &reader{ctx: ctx, cache: cache}
}

func (r *reader) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.first == nil {
		r.first = err
	}
}

func (r *reader) err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.first
}

func tooLarge() *yamlx.Error {
	return &yamlx.Error{Line: 1, Limit: true, Message: fmt.Sprintf("The file is past the size limit of %d MiB. Split it, or move its old parts elsewhere.", repo.MaxFileSize>>20)}
}

// bytes returns a file's content: none for one that is missing or too large.
func (r *reader) bytes(commit *repo.Commit, path string) (data []byte, oversized bool) {
	if !commit.Has(path) {
		return nil, false
	}
	data, err := commit.Read(r.ctx, path)
	if oversized = errors.Is(err, repo.ErrTooLarge); err != nil && !oversized {
		r.fail(err)
	}
	return data, oversized
}

// text is bytes for a file that is only searched, so that its size is no fault.
func (r *reader) text(commit *repo.Commit, path string) []byte {
	data, _ := r.bytes(commit, path)
	return data
}

func (r *reader) yaml(commit *repo.Commit, path string) *parsed {
	return r.parse(commit, path, commit.BlobID(path), nil)
}

func (r *reader) master(commit *repo.Commit, path string) *parsed {
	// Rows know their path, so that is part of the key.
	return r.parse(commit, path, commit.BlobID(path)+path, func(file *parsed) (err error) {
		file.master, err = matrix.ReadMaster(path, file.Root)
		return err
	})
}

func (r *reader) parse(commit *repo.Commit, path, key string, expand func(*parsed) error) *parsed {
	if !commit.Has(path) {
		return &parsed{}
	}
	file, err := r.cache.files.Load(key, func() (*parsed, int, error) {
		data, err := commit.Read(r.ctx, path)
		if errors.Is(err, repo.ErrTooLarge) {
			return &parsed{fault: tooLarge()}, 0, nil
		}
		if err != nil {
			return nil, 0, err
		}
		return parseFile(data, expand), len(data) * parsedSizeFactor, nil
	})
	if err != nil {
		r.fail(err)
		return &parsed{master: &matrix.Master{}}
	}
	return file
}

func parseFile(data []byte, expand func(*parsed) error) *parsed {
	file := &parsed{}
	doc, err := yamlx.Parse(data)
	if err == nil {
		file.Document = *doc
		if expand != nil {
			err = expand(file)
		}
	}
	if fault, ok := errors.AsType[*yamlx.Error](err); ok {
		return &parsed{fault: fault}
	}
	return file
}
