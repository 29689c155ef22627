package results

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

const (
	workloadsFolder = "results"
	// A BFCL category has a folder with the first prefix, and a task with the second.
	categoryFolder, categoryTask = "bfcl-", "bfcl_"
)

var (
	benchmarkFile  = lazy.Regexp(`^bench-(.+)\.json$`)
	repetitionFile = lazy.Regexp(`-run-\d+\.json$`)
	scoresFile     = lazy.Regexp(`^results_.*\.json$`)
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
	if run := benchmarkFile().FindStringSubmatch(name); run != nil && folder != "" && !repetitionFile().MatchString(name) {
		return Source{folder, run[1]}
	}
	if scoresFile().MatchString(name) && strings.Contains(folder, "/") {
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
	decode := func(name string, data []byte) {
		c.set.Files = append(c.set.Files, decodeWorkloadFile(sourceOf(name), data))
	}
	tooLarge := func(name string) {
		c.set.Files = append(c.set.Files, WorkloadFile{Source: sourceOf(name), Failure: "its file is past the limit of " + string(errZippedSize)})
	}
	return c.downloadEach(ctx, files, decode, tooLarge)
}
