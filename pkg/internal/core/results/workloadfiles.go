package results

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

const noWorkloadFiles = "The run has no workload's results under `results/`. Run the sweep again, or fix the step that uploads them."

const (
	workloadsFolder = "results"
	// The BFCL category `simple` has the folder `bfcl-simple`, and is the task `bfcl_simple`.
	categoryFolder, categoryTask = "bfcl-", "bfcl_"
)

var (
	benchmarkFile  = lazy.Regexp(`^bench-(.+)\.json$`)
	repetitionFile = lazy.Regexp(`-run-\d+\.json$`)
	scoresFile     = lazy.Regexp(`^results_.*\.json$`)
)

// Source says which benchmark run or eval a workload's file is from. A retry's file has the same Source.
type Source struct {
	// Folder is the file's folder, below `results/`.
	Folder string `json:"folder"`
	// Run names a benchmark run, and is "" for an eval's scores.
	Run string `json:"run,omitempty"`
}

// sourceOf returns the zero Source for a file that is of no use.
func sourceOf(file string) Source {
	below, isResult := strings.CutPrefix(file, workloadsFolder+"/")
	isScratch := strings.Contains(file, "/.bfcl_")
	if !isResult || storable(file) != file || isScratch {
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

func isWorkloadFile(a ci.Artifact) bool { return sourceOf(a.Name) != Source{} }

// newestOfEachSource returns the workloads' result files, the oldest first. Within a job, the time in a file's name decides.
func newestOfEachSource(artifacts []ci.Artifact) []ci.Artifact {
	byJobAndName := func(a, b ci.Artifact) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(path.Base(a.Name), path.Base(b.Name)), cmp.Compare(a.ID, b.ID))
	}
	bySource := group.By(group.Filter(artifacts, isWorkloadFile), func(a ci.Artifact) Source { return sourceOf(a.Name) })
	newest := group.Map(bySource, func(versions []ci.Artifact) ci.Artifact { return slices.MaxFunc(versions, byJobAndName) })
	slices.SortStableFunc(newest, byJobAndName)
	return newest
}

func decodeWorkloadFile(source Source, data []byte) WorkloadFile {
	var only object
	err := eachObject(data, func(o object) error {
		if only != nil {
			return errors.New("it holds more than one result")
		}
		only = o
		return nil
	})
	file := WorkloadFile{Source: source}
	switch {
	case err != nil:
		err = fmt.Errorf("its file cannot be read: %w", err)
	case source.Run != "":
		file.Speed, err = only.speed()
	default:
		file.Metrics, err = only.lmEval().workloadMetrics(source.Folder)
	}
	if err != nil {
		file.Failure = err.Error()
	}
	return file
}

// matchWorkloads gives each workload the files in the folder with its name.
func (m *Matching) matchWorkloads(points []plan.Point, set Set) {
	for _, named := range group.By(points, plan.Point.Config) {
		result := Result{problems: set.Problems}
		if set.Absent {
			result.problems = []string{noWorkloadFiles}
		}
		if len(named) > 1 {
			result.absence = "another workload has the same `name`, so it is not known which files are whose"
		} else {
			result.files = group.Filter(set.Files, func(f WorkloadFile) bool { return strings.HasPrefix(f.Folder+"/", named[0].Config()+"/") })
		}
		m.setAll(named, result)
	}
}
