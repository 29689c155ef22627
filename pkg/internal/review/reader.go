package review

import (
	"context"
	"errors"
	"sync"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const (
	parallelReads = 8
	// A parsed file takes about this many times the bytes of its text.
	parsedSizeFactor = 12
)

// parsed is a YAML file, or the fault that keeps it from being one.
type parsed struct {
	yamlx.Document
	master *matrix.Master // for a master
	fault  *yamlx.Error
	// weight is about how much memory it takes.
	weight int
}

// reader reads files for one review. It keeps the first error for the end, so
// that rules need not handle any: a file that failed reads as empty until then.
type reader struct {
	ctx     context.Context //nolint:containedctx // a reader lives for one call
	cache   *Cache
	configs matrix.Reader

	mu    sync.Mutex
	first error
	// spent holds what each file has been charged for, so that it is charged once.
	spent        map[string]bool
	read, parsed int
	heavy        bool
}

func newReader(ctx context.Context, cache *Cache) *reader {
	if cache == nil {
		cache = newPrivateCache()
	}
	return &reader{ctx: ctx, cache: cache, configs: matrix.Reader{Workers: cache.masters.Workers}, spent: map[string]bool{}}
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

// bytes returns a file's content: none for one that is missing or too large.
func (r *reader) bytes(commit *repo.Commit, path string) (data []byte, oversized bool) {
	if !commit.Has(path) || r.err() != nil {
		return nil, false
	}
	data, err := commit.Read(r.ctx, path)
	oversized = errors.Is(err, repo.ErrTooLarge)
	if err != nil && !oversized {
		r.fail(err)
	}
	r.charge(path, "bytes "+commit.BlobID(path), len(data), 0)
	return data, oversized
}

// text is bytes for a file that is only searched, so that its size is no fault.
func (r *reader) text(commit *repo.Commit, path string) []byte {
	data, _ := r.bytes(commit, path)
	return data
}

// textIfReadable is text for a file that the review can do without. A failure that may pass still ends it.
func (r *reader) textIfReadable(commit *repo.Commit, path string) (data []byte, readable bool) {
	if !commit.Has(path) || r.err() != nil {
		return nil, true
	}
	data, err := commit.Read(r.ctx, path)
	if errors.Is(err, repo.ErrUnreadable) {
		return nil, false
	}
	if err != nil && !errors.Is(err, repo.ErrTooLarge) {
		r.fail(err)
	}
	r.charge(path, "bytes "+commit.BlobID(path), len(data), 0)
	return data, true
}

func (r *reader) yaml(commit *repo.Commit, path string) *parsed {
	return r.parse(commit, path, commit.BlobID(path), func(data []byte) (*parsed, error) {
		doc, err := yamlx.Parse(data)
		if err != nil {
			return nil, err
		}
		return &parsed{Document: *doc}, nil
	})
}

func (r *reader) master(commit *repo.Commit, path string) *parsed {
	// Rows know their path, so that is part of the key.
	return r.parse(commit, path, commit.BlobID(path)+path, func(data []byte) (*parsed, error) {
		doc, err := r.cache.masters.Parse(data)
		if err != nil {
			return nil, err
		}
		master, err := r.configs.Read(path, doc.Root)
		if err != nil {
			return nil, err
		}
		return &parsed{Document: *doc, master: master, weight: master.Size()}, nil
	})
}

func (r *reader) parse(commit *repo.Commit, path, key string, build func([]byte) (*parsed, error)) *parsed {
	failed := &parsed{master: &matrix.Master{}}
	if !commit.Has(path) {
		return &parsed{}
	}
	if r.err() != nil {
		return failed
	}
	file, err := r.cache.files.Load(key, func() (*parsed, int, error) {
		data, err := commit.Read(r.ctx, path)
		if errors.Is(err, repo.ErrTooLarge) {
			return &parsed{fault: tooLarge()}, 0, nil
		}
		if err != nil {
			return nil, 0, err
		}
		r.cache.turns <- struct{}{}
		defer func() { <-r.cache.turns }()
		file, err := build(data)
		if fault, ok := errors.AsType[*yamlx.Error](err); ok {
			// It keeps nothing, but took as long as one that does.
			return &parsed{fault: fault, weight: len(data) * parsedSizeFactor}, 0, nil
		}
		file.weight += file.Size()
		return file, file.weight, nil
	})
	if err != nil {
		r.fail(err)
	}
	if err != nil || !r.charge(path, key, 0, file.weight) {
		return failed
	}
	return file
}
