package change

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// SweepKey is equal for two heads if a sweep of either is valid for both. It hashes the plan, the recipes
// and scripts that the plan runs, and all other changed files except Markdown and the changelog's text.
func (c *Change) SweepKey() string {
	// hashed holds the files whose effect is part of the key, so that their bytes need not be.
	hashed := c.Workloads.hashedFiles()
	for _, file := range group.FlatMap(matrix.RowsOf(append(c.Diff.New(), c.maybeTouched...)), c.Head.RecipeFiles) {
		hashed[file] = c.Head.Has(file)
	}
	lines := group.Map(c.Plan.Workloads, c.Workloads.keyLine)
	for _, point := range c.Plan.Points {
		lines = append(lines, "point "+point.ID().String())
	}
	// The points of an edited recipe count even if no entry selects them.
	changed := group.Set(c.Changed, group.Self)
	points := group.Filter(append(c.Diff.New(), c.Diff.Touched...), func(point matrix.Point) bool {
		return slices.ContainsFunc(c.Head.RecipeFiles(point.Row), func(file string) bool { return changed[file] })
	})
	for _, entry := range c.Log.New {
		options := group.Map(entry.EvalOptions(), func(option string) string { return option + "=" + entry.Source.Get(option).String() })
		for _, point := range c.PointsOf(entry) {
			points, lines = append(points, point), append(lines, fmt.Sprint("selected ", point.ID(), options))
		}
	}
	c.Head.prefetch(points)
	for _, point := range points {
		if len(point.Row.Recipes()) > 0 {
			lines = append(lines, fmt.Sprint("recipes ", point.ID(), c.Head.recipeDigest(point)))
		} else {
			lines = append(lines, fmt.Sprint("files ", point.Row.Config, c.Head.blobIDs(c.Head.Scripts(point.Row))))
		}
	}
	for _, file := range c.Changed {
		if !c.isPlanSource(file) && !isMarkdown(file) && !hashed[file] || c.Faults[file] != nil {
			lines = append(lines, fmt.Sprint("file ", file, c.Head.Entry(file)))
		}
	}
	return digest.Of(lines...)
}

// hashedFiles returns the files whose effect on a sweep keyLine covers.
func (w Workloads) hashedFiles() map[string]bool {
	hashed := map[string]bool{workload.ProfilesPath: w.Head.Profiles != nil}
	for _, file := range slices.Concat(w.Base.Paths, w.Head.Paths) {
		hashed[file] = workload.UnsafeCharacter(file) == ""
	}
	return hashed
}

func (w Workloads) keyLine(planned matrix.Workload) string {
	file := w.Head.File(planned.Path)
	return fmt.Sprintf("workload %q %s", file.Path, digest.Of(workload.Canonical(file.Root)+workload.Canonical(file.Profile())))
}

// isPlanSource reports whether a file is a master, the changelog or a new entry file. These affect a sweep only through the plan.
func (c *Change) isPlanSource(file string) bool {
	return slices.Contains(c.Log.AddedFiles, file) || file == c.Base.Changelog || file == c.Head.Changelog ||
		slices.Contains(c.Base.Masters, file) || slices.Contains(c.Head.Masters, file)
}

func isMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(file)))
}
