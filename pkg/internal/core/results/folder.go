package results

import (
	"context"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/plan"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// ReadFolder reads a downloaded run: a folder for each artifact, or the JSON files themselves.
// If it has folders `bmk_ID`, the run was sent a plan, and only those are read. ReadFolder
// fails only if a folder cannot be listed.
func ReadFolder(settings config.Results, top fs.FS) (Set, error) {
	entries, err := fs.ReadDir(top, ".")
	if err != nil {
		return Set{}, err
	}
	// Folders have no age. A collected artifact goes first, because a job's own artifact may be newer.
	collected := slices.Concat(settings.Benchmarks, settings.Evals)
	rank := func(entry fs.DirEntry) int { return -slices.Index(collected, entry.Name()) }
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return rank(a) - rank(b) })
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	nested, _ := fs.Glob(top, "results_bmk/bmk_*") // the pattern is valid
	jobs := slices.DeleteFunc(append(nested, names...), func(name string) bool { return jobOf(path.Base(name)) == "" })
	c := newCollector(settings, ReadOptions{ByJob: len(jobs) > 0})
	if c.ByJob {
		names = jobs
	}
	for _, name := range names {
		isArtifact := !isJSON(name) && (c.ByJob || Wanted(settings, name))
		if c.full || !isArtifact && !isJSON(name) {
			continue
		}
		content, err := readTree(top, name)
		if err != nil {
			return Set{}, err
		}
		if isArtifact {
			c.add(Artifact{Name: path.Base(name)}, content)
		} else {
			c.set.Problems = append(c.set.Problems, content.Problems...)
			c.addRecords("", content.Records)
		}
	}
	return c.finish(), nil
}

// readTree reads a JSON file, or all those below a folder.
func readTree(top fs.FS, root string) (Content, error) {
	var files []file
	err := fs.WalkDir(top, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isJSON(name) {
			files = append(files, file{name, func() (io.ReadCloser, error) { return top.Open(name) }})
		}
		return err
	})
	return readFiles(root, files), err
}

// ReadJobFolder reads the files that one job wrote into the folder `name` of top, and matches them with the job's points.
func ReadJobFolder(job plan.Job, top fs.FS, name string) (Matching, error) {
	content, err := readTree(top, name)
	return MatchByJob([]plan.Job{job}, Set{Jobs: map[string]JobOutput{job.ID: {Content: content}}}), err
}

// ReadWorkloadFolder reads a build's `results` folder, or the folder that holds it.
// It fails only if a folder cannot be listed, or a file cannot be opened.
func ReadWorkloadFolder(ctx context.Context, settings config.Results, folder fs.FS) (Set, error) {
	if info, err := fs.Stat(folder, workloadsFolder); err == nil && info.IsDir() {
		folder, _ = fs.Sub(folder, workloadsFolder) // the name is valid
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
	return Read(ctx, settings, files, ReadOptions{})
}
