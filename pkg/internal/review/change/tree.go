package change

import (
	"bytes"
	"context"
	"errors"
	"path"
	"runtime"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// parallelReads is how many files a review reads at once.
const parallelReads = 8

// A parsed file takes about this many times the bytes of its text.
const parsedSizeFactor = 12

// Cache keeps parsed files between reviews, by their content. It is safe for concurrent use.
type Cache struct {
	files *memo.Cache[*File]
	// masters caches each config of a master, as a pull request edits only a few.
	masters *yamlx.Parser
	// parsing is a semaphore that limits how many files are parsed at once.
	parsing chan struct{}
	// heavy is a lock that a review must hold to parse more than heavyBytes.
	heavy chan struct{}
}

// NewCache returns a cache of about the given number of bytes. The reviews that share it never parse on all processors at once.
func NewCache(bytes int) *Cache {
	return newCache(bytes*2/3, &yamlx.Parser{Workers: 1, Memory: int64(bytes / 3 / parsedSizeFactor)}, max(runtime.GOMAXPROCS(0)-1, 1))
}

func newCache(fileBytes int, masters *yamlx.Parser, parsers int) *Cache {
	return &Cache{memo.New[*File](fileBytes), masters, make(chan struct{}, parsers), make(chan struct{}, 1)}
}

// File is a parsed file. If it does not parse, Fault says why.
type File struct {
	yamlx.Document
	Fault *yamlx.Error

	master *matrix.Master // nil unless the file is a master
	size   int            // in memory, roughly
}

// Tree reads the files of one commit, within the limits of a review. Its methods return no errors:
// a file that is missing or cannot be read looks empty, and Err returns the first failure.
type Tree struct {
	*repo.Commit
	reader *reader
}

// OpenTree starts to read a commit. The caller must call Close. The cache may be nil.
func OpenTree(ctx context.Context, cache *Cache, commit *repo.Commit) Tree {
	if cache == nil {
		const bytes, parsers = 1 << 30, 4 // no other review shares the machine
		cache = newCache(bytes, &yamlx.Parser{}, parsers)
	}
	return Tree{commit, &reader{ctx: ctx, cache: cache, configs: matrix.Reader{Workers: cache.masters.Workers}, counted: map[string]bool{}}}
}

// Close lets other large reviews go on.
func (t Tree) Close() {
	if t.reader.holdsHeavy {
		<-t.reader.cache.heavy
	}
}

// Err returns the first failed read or passed limit. The trees of one Change share it.
func (t Tree) Err() error {
	t.reader.mu.Lock()
	defer t.reader.mu.Unlock()
	return t.reader.err
}

// read returns a file's content. Any error fails the review, except repo.ErrTooLarge and tolerated, which may be nil.
func (t Tree) read(path string, tolerated error) ([]byte, error) {
	if !t.Has(path) || t.Err() != nil {
		return nil, nil //nolint:nilerr // Err keeps the error
	}
	data, err := t.Read(t.reader.ctx, path)
	if !errors.Is(err, repo.ErrTooLarge) && !errors.Is(err, tolerated) {
		t.reader.fail(err)
	}
	t.reader.count(path, "bytes "+t.BlobID(path), len(data), 0)
	return data, err
}

// Text returns a file's content. A file that is too large looks empty.
func (t Tree) Text(path string) []byte {
	data, _ := t.read(path, nil)
	return data
}

// Lines returns a file's lines, with their line ends.
func (t Tree) Lines(path string) [][]byte {
	return t.reader.lines.Get(t.BlobID(path), func() [][]byte {
		data, _ := t.read(path, repo.ErrUnreadable)
		return slices.Collect(bytes.Lines(data))
	})
}

// Line returns one of Lines, counted from 1. It returns nil past the end.
func (t Tree) Line(path string, number int) []byte {
	if lines := t.Lines(path); number <= len(lines) {
		return lines[max(number, 1)-1]
	}
	return nil
}

// Glob returns the files that match a valid pattern, in the syntax of path.Match.
func (t Tree) Glob(pattern string) []string {
	return group.Filter(t.Paths(), func(file string) bool {
		matches, _ := path.Match(pattern, file)
		return matches
	})
}

// ReadEach is group.Map for a function that reads files. It makes several calls at once.
func ReadEach[T any](files []string, read func(file string) T) []T {
	return iter.Mapper[string, T]{MaxGoroutines: parallelReads}.Map(files, func(file *string) T { return read(*file) })
}

// YAML parses a file.
func (t Tree) YAML(path string) *File { return t.Parse(path, "yaml", yamlx.Parse) }

// Parse parses a file with the given function, whose errors must be *yamlx.Error. format names that function in the cache's key.
func (t Tree) Parse(path, format string, parse func([]byte) (*yamlx.Document, error)) *File {
	return t.load(path, format, parse, false)
}

func (t Tree) parseMaster(path string) *File {
	// Each row holds its path, so the path is part of the cache's key.
	return t.load(path, "master "+path, t.reader.cache.masters.Parse, true)
}

func (t Tree) load(path, format string, parse func([]byte) (*yamlx.Document, error), isMaster bool) *File {
	if !t.Has(path) || t.Err() != nil {
		return &File{}
	}
	key, cache := t.BlobID(path)+" "+format, t.reader.cache
	file, err := cache.files.Load(t.reader.ctx, key, func() (*File, int, error) {
		data, err := t.Read(t.reader.ctx, path)
		if errors.Is(err, repo.ErrTooLarge) {
			return &File{Fault: tooLarge()}, 0, nil
		}
		if err != nil {
			return nil, 0, err
		}
		cache.parsing <- struct{}{}
		defer func() { <-cache.parsing }()
		file := &File{}
		doc, err := parse(data)
		if err == nil && isMaster {
			file.master, err = t.reader.configs.Read(path, doc.Root)
		}
		if fault, ok := errors.AsType[*yamlx.Error](err); ok {
			// A failed parse takes no memory, but it took time, so it counts against the limit.
			return &File{Fault: fault, size: len(data) * parsedSizeFactor}, 0, nil
		}
		file.Document, file.size = *doc, doc.Size()+file.master.Size()
		return file, file.size, nil
	})
	t.reader.fail(err)
	if err != nil || !t.reader.count(path, key, 0, file.size) {
		return &File{}
	}
	return file
}
