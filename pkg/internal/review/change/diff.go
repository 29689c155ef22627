package change

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// compare diffs the matrices. It compares the content of files and not their paths, so moving a file touches no point.
func (c *Change) compare() {
	c.Diff = matrix.Compare(c.Base.Matrix, c.Head.Matrix, c.mayRunEditedFiles())
	c.maybeTouched, c.NewRows = c.Diff.Touched, matrix.RowsOf(c.Diff.New())
	c.Head.prefetch(c.maybeTouched)
	c.Base.prefetch(c.maybeTouched)
	c.Diff.Touched = group.Filter(c.maybeTouched, func(point matrix.Point) bool {
		return c.EditsScripts(point.Row) || c.Base.recipeDigest(point) != c.Head.recipeDigest(point)
	})
}

// EditsScripts reports whether a row without a recipe runs scripts with other contents than at base.
func (c *Change) EditsScripts(row *matrix.Row) bool {
	return len(row.Recipes()) == 0 && !slices.Equal(c.Base.blobIDs(c.Base.FilesRun(row)), c.Head.blobIDs(c.Head.FilesRun(row)))
}

// mayRunEditedFiles returns a quick test that reads no file, and is false for most rows. It returns nil if no row can run an edited file.
func (c *Change) mayRunEditedFiles() func(*matrix.Row) bool {
	rootMoved := c.Base.Root != c.Head.Root
	if !rootMoved && group.CountIf(c.Changed, c.isPlanSource) == len(c.Changed) {
		return nil
	}
	scriptFolders := group.Set(group.Filter(c.Changed, func(file string) bool { return path.Ext(file) == ".sh" }), path.Dir)
	nearEditedScript := func(file string) bool { return scriptFolders[path.Dir(file)] }
	return func(row *matrix.Row) bool {
		if recipes := c.Head.RecipeFiles(row); len(recipes) > 0 {
			return !slices.Equal(group.Map(c.Base.RecipeFiles(row), c.Base.BlobID), group.Map(recipes, c.Head.BlobID))
		}
		return rootMoved || slices.ContainsFunc(slices.Concat(c.Base.Files.Of(row), c.Head.Files.Of(row), c.Head.Files.MultiNodeScripts(row)), nearEditedScript)
	}
}

// EditedFiles returns the edited files that a row runs, at head or at base.
func (c *Change) EditedFiles(row *matrix.Row) []string {
	return group.Filter(slices.Concat(c.Head.FilesRun(row), c.Base.FilesRun(row)), c.Edits)
}

// EditedConfigs returns the head's configs whose text or position may differ from the base's.
// The parser gives both sides the same *Config for every other config.
func (c *Change) EditedConfigs() []*matrix.Config {
	return group.Filter(c.Head.Matrix.Configs, func(cfg *matrix.Config) bool { return c.Base.Matrix.Config(cfg.Key) != cfg })
}

// RowsWithNew returns one row for each value that is new to its config. The value is made of the given settings, and the first must be set.
func (c *Change) RowsWithNew(settings ...string) []*matrix.Row {
	valueOf := func(row *matrix.Row) string {
		return row.Config + strings.Join(group.Map(settings, func(name string) string { return row.Settings.Get(name).Canonical() }), "")
	}
	return group.Filter(group.Unique(c.NewRows, valueOf), func(row *matrix.Row) bool {
		return row.Setting(settings[0]) != "" && !group.Set(c.Base.Matrix.Rows(row.Config), valueOf)[valueOf(row)]
	})
}

// EditedLine returns the line whose edit made a point new. GitHub shows inline comments only on lines of the diff.
func (c *Change) EditedLine(point matrix.Point) int {
	if c.Base.Matrix.Config(point.Row.Config) == nil {
		return c.Head.Matrix.Config(point.Row.Config).Line
	}
	if at := slices.IndexFunc(c.Diff.Changed, func(change matrix.Change) bool { return change.Head == point }); at >= 0 {
		for _, difference := range c.Diff.Changed[at].Differences {
			if difference.Head != nil {
				return difference.Head.Line
			}
		}
	}
	return point.Line
}

// RemovedRows returns the rows of the base's configs whose keys the head lacks.
func (c *Change) RemovedRows() []*matrix.Row {
	return matrix.RowsOf(group.FlatMap(c.removedConfigs(), (*matrix.Config).Points))
}

func (c *Change) removedConfigs() []*matrix.Config {
	return group.Filter(c.Base.Matrix.Configs, func(cfg *matrix.Config) bool { return c.Head.Matrix.Config(cfg.Key) == nil })
}

// BaseConfig returns the base's version of a head config, or nil. It follows a rename that changes no point.
func (c *Change) BaseConfig(key string) *matrix.Config {
	if cfg := c.Base.Matrix.Config(key); cfg != nil {
		return cfg
	}
	return c.renames()[key]
}

// findRenames pairs new keys with removed configs that have the same points. A second new key with those points is a copy, and not a rename.
func (c *Change) findRenames() map[string]*matrix.Config {
	removed, renames := c.removedConfigs(), map[string]*matrix.Config{}
	digests := group.Map(removed, pointsDigest)
	for _, cfg := range c.Head.Matrix.Configs {
		if len(removed) == 0 || c.Base.Matrix.Config(cfg.Key) != nil {
			continue
		}
		if at := slices.Index(digests, pointsDigest(cfg)); at >= 0 {
			renames[cfg.Key], digests[at] = removed[at], ""
		}
	}
	return renames
}

// pointsDigest is equal for two configs that differ only in their keys.
func pointsDigest(cfg *matrix.Config) string {
	return digest.Of(group.Map(cfg.Points(), func(p matrix.Point) string {
		return fmt.Sprintln(p.Row.Scenario, p.Row.ISL, p.Row.OSL, p.Conc, p.Row.Settings.Canonical())
	})...)
}
