package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

var errExpired = errors.New("the artifact has expired")

// ReadOptions tell Read how to get a run's artifacts. Only Open is required.
type ReadOptions struct {
	// Open returns an artifact's zip or single file, or nil if it has expired. It is called from several goroutines at once.
	Open func(context.Context, ci.Artifact) (io.ReadCloser, error)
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
func Read(ctx context.Context, settings config.Results, artifacts []ci.Artifact, options ReadOptions) (Set, error) {
	c := newCollector(settings, options)
	if err := c.read(ctx, newestOfEachSource(artifacts), maxWorkloadFiles); err != nil {
		return Set{}, err
	}
	// A pattern such as `*` must not fit the workloads' single files, most of which are of no use.
	left := c.newestOfEachName(group.Filter(artifacts, func(a ci.Artifact) bool { return !strings.HasPrefix(a.Name, workloadsFolder+"/") }))
	var err error
	if options.ByJob {
		err = c.read(ctx, group.Filter(left, func(a ci.Artifact) bool { return jobOf(a.Name) != "" }), maxArtifacts)
	} else if left, err = c.readFitting(ctx, settings.Benchmarks, left); err == nil {
		_, err = c.readFitting(ctx, settings.Evals, left)
	}
	return c.finish(), err
}

// readFitting reads the artifacts that fit the patterns, and returns the others. A pattern
// without a * names a collected artifact, which holds the rows of all artifacts that are older.
func (c *collector) readFitting(ctx context.Context, patterns []string, artifacts []ci.Artifact) (others []ci.Artifact, err error) {
	var collected, single []ci.Artifact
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
		single = slices.DeleteFunc(single, func(a ci.Artifact) bool { return byAge(a, collected[0]) < 0 })
	}
	return others, c.read(ctx, single, maxArtifacts)
}

func byAge(a, b ci.Artifact) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

// newestOfEachName prefers an artifact that can still be read. It returns the oldest first.
func (c *collector) newestOfEachName(artifacts []ci.Artifact) []ci.Artifact {
	isReadable := func(a ci.Artifact) bool {
		_, isKnown := c.Known[a.ID]
		return isKnown || !a.Expired
	}
	byName := group.By(artifacts, func(a ci.Artifact) string { return a.Name })
	newest := group.Map(byName, func(versions []ci.Artifact) ci.Artifact { return slices.MaxFunc(prefer(versions, isReadable), byAge) })
	slices.SortStableFunc(newest, byAge)
	return newest
}

// read adds artifacts to the set in order, until a limit is passed.
func (c *collector) read(ctx context.Context, artifacts []ci.Artifact, most int) error {
	if len(artifacts) > most {
		c.stop(artifacts[most].Name, tooMany(most, "artifact"))
	}
	// Each download of a batch is saved, even if another one fails.
	loader := iter.Mapper[ci.Artifact, Content]{MaxGoroutines: parallelDownloads}
	for batch := range slices.Chunk(artifacts, parallelDownloads) {
		if c.full {
			break
		}
		contents, err := loader.MapErr(batch, func(a *ci.Artifact) (Content, error) { return c.load(ctx, *a) })
		if err != nil {
			return err
		}
		for i, content := range contents {
			c.add(batch[i], content)
		}
	}
	return nil
}

func (c *collector) load(ctx context.Context, artifact ci.Artifact) (Content, error) {
	if content, isKnown := c.Known[artifact.ID]; isKnown {
		return content, nil
	}
	data, err := c.download(ctx, artifact)
	switch {
	case errors.Is(err, errZippedSize) && isWorkloadFile(artifact):
		return Content{Workload: &WorkloadFile{Source: sourceOf(artifact.Name), Failure: "its file cannot be read: " + err.Error()}}, nil
	case errors.Is(err, errZippedSize), errors.Is(err, errExpired):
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

func (c *collector) download(ctx context.Context, artifact ci.Artifact) ([]byte, error) {
	switch {
	case artifact.Expired:
		return nil, errExpired
	case artifact.Size > maxZipped:
		return nil, errZippedSize
	}
	stream, err := c.Open(ctx, artifact)
	if stream == nil || err != nil {
		return nil, cmp.Or(err, errExpired)
	}
	defer stream.Close()
	return readAtMost(stream, maxZipped, errZippedSize)
}
