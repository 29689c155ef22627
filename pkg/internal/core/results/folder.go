package results

import (
	"context"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	names, collected := group.Map(entries, fs.DirEntry.Name), slices.Concat(settings.Benchmarks, settings.Evals)
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(collected, b) - slices.Index(collected, a) })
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
			c.add(ci.Artifact{Name: path.Base(name)}, content)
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

// ReadWorkloadFolder reads a build's `results` folder, or the folder that holds it.
// It fails only if a folder cannot be listed, or a file cannot be opened.
func ReadWorkloadFolder(ctx context.Context, settings config.Results, folder fs.FS) (Set, error) {
	if info, err := fs.Stat(folder, workloadsFolder); err == nil && info.IsDir() {
		folder, _ = fs.Sub(folder, workloadsFolder) // the name is valid
	}
	var files []ci.Artifact
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, ci.Artifact{Name: workloadsFolder + "/" + name, Ref: name})
		}
		return err
	})
	if err != nil {
		return Set{}, err
	}
	return Read(ctx, settings, files, ReadOptions{Open: func(_ context.Context, a ci.Artifact) (io.ReadCloser, error) { return folder.Open(a.Ref) }})
}
