package results

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// ReadFolder reads a folder that has a folder for each artifact, or the JSON
// files themselves. It fails only if a folder cannot be listed.
func ReadFolder(settings config.Results, folder fs.FS) (Set, error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return Set{}, err
	}
	c := newCollector(settings)
	// Folders tell no age. A collected artifact goes first, as a job's own may be newer.
	collected := slices.Concat(settings.Benchmarks, settings.Evals)
	rank := func(entry fs.DirEntry) int { return -slices.Index(collected, entry.Name()) }
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return rank(a) - rank(b) })
	for _, entry := range entries {
		name := entry.Name()
		info, err := fs.Stat(folder, name) // follows a link
		switch {
		case err != nil && (isJSON(name) || Wanted(settings, name)):
			return Set{}, err
		case err != nil:
			continue // a broken link that holds no results
		case info.Mode().IsRegular() && isJSON(name):
			c.file("", name, func() (io.ReadCloser, error) { return folder.Open(name) })
		case info.IsDir() && Wanted(settings, name):
			if err := c.folder(folder, name); err != nil {
				return Set{}, err
			}
		}
	}
	return c.finish(), nil
}

func (c *collector) folder(top fs.FS, artifact string) error {
	c.found = true
	before := c.files
	err := fs.WalkDir(top, artifact, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isJSON(path) {
			c.file(artifact, strings.TrimPrefix(path, artifact+"/"), func() (io.ReadCloser, error) { return top.Open(path) })
		}
		return err
	})
	if c.files == before && !c.full {
		c.fail(artifact, errNoJSON)
	}
	return err
}

// ReadWorkloadFolder reads a build's `results` folder, or the folder that holds it.
// It fails only if a folder cannot be listed, or a file cannot be opened.
func ReadWorkloadFolder(ctx context.Context, settings config.Results, folder fs.FS) (Set, error) {
	if info, err := fs.Stat(folder, workloadsFolder); err == nil && info.IsDir() {
		folder, err = fs.Sub(folder, workloadsFolder)
		if err != nil {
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
