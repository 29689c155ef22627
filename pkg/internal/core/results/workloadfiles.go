package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

const (
	workloadsFolder = "results"
	// A BFCL category has a folder with the first prefix, and a task with the second.
	categoryFolder, categoryTask = "bfcl-", "bfcl_"
)

var (
	benchmarkFile  = regexp.MustCompile(`^bench-(.+)\.json$`)
	repetitionFile = regexp.MustCompile(`-run-\d+\.json$`)
	scoresFile     = regexp.MustCompile(`^results_.*\.json$`)
)

// Source is what a workload's file holds the results of. A retry's file has the same one.
type Source struct {
	// Folder is the file's, below `results/`.
	Folder string `json:"folder"`
	// Run names a benchmark run, and is "" for an eval's scores.
	Run string `json:"run,omitempty"`
}

// sourceOf returns the zero Source for a file that is of no use.
func sourceOf(file string) Source {
	below, isResult := strings.CutPrefix(file, workloadsFolder+"/")
	storable := len(file) <= maxText && utf8.ValidString(file) && !strings.Contains(file, "\x00")
	isScratch := strings.Contains(file, "/.bfcl_")
	if !isResult || !storable || isScratch {
		return Source{}
	}
	folder, name := path.Split(below)
	folder = strings.TrimSuffix(folder, "/")
	if run := benchmarkFile.FindStringSubmatch(name); run != nil && folder != "" && !repetitionFile.MatchString(name) {
		return Source{folder, run[1]}
	}
	if scoresFile.MatchString(name) && strings.Contains(folder, "/") {
		return Source{Folder: folder}
	}
	return Source{}
}

func isWorkloadFile(a Artifact) bool { return sourceOf(a.Name) != Source{} }

// newestOfEachSource puts the oldest first. Within a job, the time in a file's name decides.
func newestOfEachSource(artifacts []Artifact) []Artifact {
	byJobAndName := func(a, b Artifact) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(path.Base(a.Name), path.Base(b.Name)), cmp.Compare(a.ID, b.ID))
	}
	var newest []Artifact
	for _, versions := range group.By(artifacts, func(a Artifact) Source { return sourceOf(a.Name) }) {
		if isWorkloadFile(versions[0]) {
			newest = append(newest, slices.MaxFunc(versions, byJobAndName))
		}
	}
	slices.SortStableFunc(newest, byJobAndName)
	return newest
}

// workloadFiles reads those of the artifacts that are a workload's results, and opens no other.
func (c *collector) workloadFiles(ctx context.Context, artifacts []Artifact) error {
	files := newestOfEachSource(artifacts)
	if len(files) > maxWorkloadFiles {
		c.fail(workloadsFolder+"/", limitError(wording.Plural(maxWorkloadFiles, "file")))
	}
	downloader := iter.Mapper[Artifact, download]{MaxGoroutines: parallelDownloads}
	for batch := range slices.Chunk(files, parallelDownloads) {
		if c.full {
			break
		}
		c.found = true
		for i, got := range downloader.Map(batch, func(a *Artifact) download { return a.download(ctx) }) {
			name := batch[i].Name
			switch c.zipped += int64(len(got.data)); {
			case errors.Is(got.err, ErrExpired):
				c.fail(name, got.err)
			case errors.Is(got.err, errZippedSize):
				c.set.Files = append(c.set.Files, WorkloadFile{Source: sourceOf(name), Failure: "its file is past the limit of " + string(errZippedSize)})
			case got.err != nil:
				return fmt.Errorf("reading the artifact %s: %w", quote(name), got.err)
			case c.zipped > maxTotal:
				c.fail(name, errTotalSize)
			default:
				c.set.Files = append(c.set.Files, decodeWorkloadFile(sourceOf(name), got.data))
			}
		}
	}
	return nil
}

// ReadWorkloadFolder reads a build's `results` folder, or the folder that holds it.
// It fails only if a folder cannot be listed, or a file cannot be opened.
func ReadWorkloadFolder(ctx context.Context, settings config.Results, folder fs.FS) (Set, error) {
	if info, err := fs.Stat(folder, workloadsFolder); err == nil && info.IsDir() {
		if folder, err = fs.Sub(folder, workloadsFolder); err != nil {
			return Set{}, err
		}
	}
	var files []Artifact
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			open := func(context.Context) (io.ReadCloser, error) { return folder.Open(name) }
			files = append(files, Artifact{Name: workloadsFolder + "/" + name, Open: open})
		}
		return err
	})
	if err != nil {
		return Set{}, err
	}
	c := newCollector(settings)
	if err := c.workloadFiles(ctx, files); err != nil {
		return Set{}, err
	}
	return c.finish(), nil
}
