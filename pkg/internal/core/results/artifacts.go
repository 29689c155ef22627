package results

import (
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
)

// ErrExpired is what an artifact's Open wraps when the artifact is gone.
var ErrExpired = errors.New("the artifact has expired")

// Artifact is one upload of a run. A workload's artifact is a single file, whose Name is its path.
type Artifact struct {
	ID        int64
	Name      string
	CreatedAt time.Time
	Size      int64
	Expired   bool
	// Open returns the zip, or the single file. Several artifacts are opened at once.
	Open func(context.Context) (io.ReadCloser, error)
}

// ReadOptions adjust Read. Each field may be left out.
type ReadOptions struct {
	// ByJob is for a run that was sent a plan. Only its artifacts `bmk_ID` are read, each into Set.Jobs.
	ByJob bool
	// Known holds the contents that Save was given before, by artifact id. Those artifacts are not downloaded again.
	Known map[int64]Content
	// Save is called after each download, from several goroutines at once.
	Save func(ctx context.Context, artifactID int64, content Content) error
	// GiveUp reports whether a failed download is final. It then becomes a problem of its artifact, and Read goes on.
	GiveUp func(error) bool
}

const parallelDownloads = 4

// Read downloads as few of a run's artifacts as it needs. It fails only if a download
// or Save does. Everything else that is wrong is among the set's problems.
func Read(ctx context.Context, settings config.Results, artifacts []Artifact, options ReadOptions) (Set, error) {
	c := newCollector(settings, options)
	if err := c.read(ctx, newestOfEachSource(artifacts), maxWorkloadFiles); err != nil {
		return Set{}, err
	}
	// A pattern such as `*` must not fit the workloads' single files, most of which are of no use.
	isSingleFile := func(a Artifact) bool { return strings.HasPrefix(a.Name, workloadsFolder+"/") }
	left := c.newestOfEachName(slices.DeleteFunc(slices.Clone(artifacts), isSingleFile))
	var err error
	if options.ByJob {
		err = c.read(ctx, slices.DeleteFunc(left, func(a Artifact) bool { return jobOf(a.Name) == "" }), maxArtifacts)
	} else if left, err = c.readFitting(ctx, settings.Benchmarks, left); err == nil {
		_, err = c.readFitting(ctx, settings.Evals, left)
	}
	return c.finish(), err
}

// readFitting reads the artifacts that fit the patterns, and returns the others. A pattern
// without a * names a collected artifact, which holds the rows of all artifacts that are older.
func (c *collector) readFitting(ctx context.Context, patterns []string, artifacts []Artifact) (others []Artifact, err error) {
	var collected, single []Artifact
	for _, artifact := range artifacts {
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
	if err := c.read(ctx, collected, maxArtifacts); err != nil {
		return nil, err
	}
	if c.records > before {
		single = slices.DeleteFunc(single, func(a Artifact) bool { return byAge(a, collected[0]) < 0 })
	}
	return others, c.read(ctx, single, maxArtifacts)
}

func byAge(a, b Artifact) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

// newestOfEachName prefers an artifact that can still be read. It returns the oldest first.
func (c *collector) newestOfEachName(artifacts []Artifact) []Artifact {
	isLost := func(a Artifact) bool {
		_, isKnown := c.Known[a.ID]
		return a.Expired && !isKnown
	}
	var newest []Artifact
	for _, versions := range group.By(artifacts, func(a Artifact) string { return a.Name }) {
		if readable := slices.DeleteFunc(slices.Clone(versions), isLost); len(readable) > 0 {
			versions = readable
		}
		newest = append(newest, slices.MaxFunc(versions, byAge))
	}
	slices.SortStableFunc(newest, byAge)
	return newest
}

// read adds artifacts to the set in order, until a limit is passed.
func (c *collector) read(ctx context.Context, artifacts []Artifact, most int) error {
	if len(artifacts) > most {
		c.stop(artifacts[most].Name, tooMany(most, "artifact"))
	}
	// Each download of a batch is saved, even if another one fails.
	loader := iter.Mapper[Artifact, Content]{MaxGoroutines: parallelDownloads}
	for batch := range slices.Chunk(artifacts, parallelDownloads) {
		if c.full {
			break
		}
		contents, err := loader.MapErr(batch, func(a *Artifact) (Content, error) { return c.load(ctx, *a) })
		if err != nil {
			return err
		}
		for i, content := range contents {
			c.add(batch[i], content)
		}
	}
	return nil
}

func (c *collector) load(ctx context.Context, artifact Artifact) (Content, error) {
	if content, isKnown := c.Known[artifact.ID]; isKnown {
		return content, nil
	}
	data, err := artifact.download(ctx)
	switch {
	case errors.Is(err, errZippedSize) && isWorkloadFile(artifact):
		return Content{Workload: &WorkloadFile{Source: sourceOf(artifact.Name), Failure: "its file is past the limit of " + string(errZippedSize)}}, nil
	case errors.Is(err, errZippedSize), errors.Is(err, ErrExpired):
		return unreadable(artifact.Name, err), nil
	case err != nil && c.GiveUp != nil && c.GiveUp(err):
		return Content{Problems: []string{DownloadProblem("The artifact "+quote(artifact.Name), err)}}, nil
	case err != nil:
		return Content{}, fmt.Errorf("downloading the artifact %s: %w", quote(artifact.Name), err)
	}
	c.unpacking.Lock()
	content := contentOf(artifact.Name, data)
	c.unpacking.Unlock()
	if c.Save != nil {
		err = c.Save(ctx, artifact.ID, content)
	}
	return content, err
}

// DownloadProblem says that a download has failed for the last time.
func DownloadProblem(subject string, err error) string {
	return fmt.Sprintf("%s could not be downloaded: %s. `/sweep recheck` tries again.", subject, quote(err.Error()))
}

func (a Artifact) download(ctx context.Context) ([]byte, error) {
	switch {
	case a.Expired:
		return nil, ErrExpired
	case a.Size > maxZipped:
		return nil, errZippedSize
	}
	stream, err := a.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return readAtMost(stream, maxZipped, errZippedSize)
}
