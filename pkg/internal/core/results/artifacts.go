package results

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// ErrExpired is what an artifact's Open wraps when the artifact is gone.
var ErrExpired = errors.New("the artifact has expired")

// Artifact is one upload of a run. A workload's is a single file, whose Name is its path.
type Artifact struct {
	ID        int64
	Name      string
	CreatedAt time.Time
	Size      int64
	Expired   bool
	// Open gives the zip, or one raw file. Those of several artifacts are called at once.
	Open func(context.Context) (io.ReadCloser, error)
}

const parallelDownloads = 4

var (
	errZippedSize = limitError(fmt.Sprintf("%d MiB for an artifact", maxZipped>>20))
	errTotalSize  = limitError(fmt.Sprintf("%d MiB for a run's artifacts", maxTotal>>20))
)

// Read downloads as few of a run's artifacts as will do. It fails only if a
// download does, which may pass. All else that is wrong is among the set's problems.
func Read(ctx context.Context, settings config.Results, artifacts []Artifact) (Set, error) {
	c := newCollector(settings)
	if err := c.workloadFiles(ctx, artifacts); err != nil {
		return Set{}, err
	}
	// A pattern such as `*` must not fit the single files, most of which are of no use.
	isSingleFile := func(a Artifact) bool { return strings.HasPrefix(a.Name, workloadsFolder+"/") }
	left := newestOfEachName(slices.DeleteFunc(slices.Clone(artifacts), isSingleFile))
	for _, patterns := range [][]string{settings.Benchmarks, settings.Evals} {
		var collected, single, others []Artifact
		for _, artifact := range left {
			switch {
			case slices.Contains(patterns, artifact.Name):
				collected = append(collected, artifact)
			case fitsAny(patterns, artifact.Name):
				single = append(single, artifact)
			default:
				others = append(others, artifact)
			}
		}
		before := c.records
		if err := c.artifacts(ctx, collected); err != nil {
			return Set{}, err
		}
		if c.records > before {
			// What was there when the rows were collected is among them.
			single = slices.DeleteFunc(single, func(a Artifact) bool { return byAge(a, collected[0]) < 0 })
		}
		if err := c.artifacts(ctx, single); err != nil {
			return Set{}, err
		}
		left = others
	}
	return c.finish(), nil
}

func byAge(a, b Artifact) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

// newestOfEachName prefers one that has not expired. The oldest comes first.
func newestOfEachName(artifacts []Artifact) []Artifact {
	var newest []Artifact
	for _, versions := range group.By(artifacts, func(a Artifact) string { return a.Name }) {
		if live := slices.DeleteFunc(slices.Clone(versions), func(a Artifact) bool { return a.Expired }); len(live) > 0 {
			versions = live
		}
		newest = append(newest, slices.MaxFunc(versions, byAge))
	}
	slices.SortStableFunc(newest, byAge)
	return newest
}

type download struct {
	data []byte
	err  error
}

func (c *collector) artifacts(ctx context.Context, artifacts []Artifact) error {
	if len(artifacts) > maxArtifacts {
		c.fail(artifacts[maxArtifacts].Name, limitError(wording.Plural(maxArtifacts, "artifact")))
	}
	return c.downloadEach(ctx, artifacts, c.unpack, func(name string) { c.fail(name, errZippedSize) })
}

// downloadEach hands each artifact to use, or to tooLarge, in order and until a limit is passed.
func (c *collector) downloadEach(ctx context.Context, artifacts []Artifact, use func(name string, data []byte), tooLarge func(name string)) error {
	downloader := iter.Mapper[Artifact, download]{MaxGoroutines: parallelDownloads}
	for batch := range slices.Chunk(artifacts, parallelDownloads) {
		if c.full {
			break
		}
		c.found = true
		for i, got := range downloader.Map(batch, func(a *Artifact) download { return a.download(ctx) }) {
			name := batch[i].Name
			c.zipped += int64(len(got.data))
			switch {
			case errors.Is(got.err, ErrExpired):
				c.fail(name, got.err)
			case errors.Is(got.err, errZippedSize):
				tooLarge(name)
			case got.err != nil:
				return fmt.Errorf("downloading the artifact %s: %w", quote(name), got.err)
			case c.zipped > maxTotal:
				c.fail(name, errTotalSize)
			default:
				use(name, got.data)
			}
		}
	}
	return nil
}

func (a Artifact) download(ctx context.Context) download {
	switch {
	case a.Expired:
		return download{err: ErrExpired}
	case a.Size > maxZipped:
		return download{err: errZippedSize}
	}
	stream, err := a.Open(ctx)
	if err != nil {
		return download{err: err}
	}
	defer stream.Close()
	data, err := io.ReadAll(&bounded{stream, maxZipped, errZippedSize})
	return download{data, err}
}

var errNoJSON = errors.New("it holds no JSON file")

func (c *collector) unpack(artifact string, data []byte) {
	if isZip := bytes.HasPrefix(data, []byte("PK")); !isZip {
		c.file(artifact, "", func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil })
		return
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil:
		c.fail(artifact, errors.New("it is no valid zip"))
	case len(archive.File) > maxFiles:
		c.fail(artifact, limitError(wording.Plural(maxFiles, "file")))
	case !slices.ContainsFunc(archive.File, func(file *zip.File) bool { return isJSON(file.Name) }):
		c.fail(artifact, errNoJSON)
	default:
		for _, file := range archive.File {
			if isJSON(file.Name) {
				c.file(artifact, file.Name, file.Open)
			}
		}
	}
}
