package review

import (
	"path"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/review/internal/launch"
)

// runMemo keeps what has been worked out about what points run.
type runMemo struct {
	candidates map[candidatesKey][]*variant
	siblings   map[string][]string       // by blob id
	edits      map[string][]string       // by config
	renamed    map[string]*matrix.Config // the base's, by the new key
	// edited are the points that both sides have, and behind which a file differs.
	edited []matrix.Point
	// work is counted against maxRecipeBytes.
	work int
}

// compare diffs the matrices. It goes by contents and not paths, so that moving files is no change.
func (c *change) compare() matrix.Diff {
	c.memo = runMemo{candidates: map[candidatesKey][]*variant{}, siblings: map[string][]string{}}
	diff := matrix.Compare(c.base.matrix, c.head.matrix, c.mayRunEditedFiles())
	c.memo.edited, diff.Touched = diff.Touched, []matrix.Point{}
	c.readAhead(c.head, rowsOf(c.memo.edited))
	c.readAhead(c.base, rowsOf(c.memo.edited))
	for _, point := range c.memo.edited {
		sameScripts := slices.Equal(c.base.blobsOf(c.scriptsRun(c.base, point.Row)), c.head.blobsOf(c.scriptsRun(c.head, point.Row)))
		if !sameScripts || c.resolvedDigest(c.base, point) != c.resolvedDigest(c.head, point) {
			diff.Touched = append(diff.Touched, point)
		}
	}
	return diff
}

// mayRunEditedFiles returns a test that rules most rows out by names and ids alone, so
// that their files need not be read. It is nil where it would rule out all.
func (c *change) mayRunEditedFiles() func(*matrix.Row) bool {
	rootMoved := c.base.layout.Root != c.head.layout.Root
	editsOtherFiles, scriptFolders := false, map[string]bool{}
	for _, file := range c.changed {
		editsOtherFiles = editsOtherFiles || !c.isPlanSource(file)
		if path.Ext(file) == ".sh" {
			scriptFolders[path.Dir(file)] = true
		}
	}
	if !editsOtherFiles && !rootMoved {
		return nil
	}
	sameContent := func(before, after string) bool { return c.Base.BlobID(before) == c.Head.BlobID(after) }
	besideEditedScript := func(file string) bool { return scriptFolders[path.Dir(file)] }
	return func(row *matrix.Row) bool {
		if recipes := c.head.recipeFiles(row); len(recipes) > 0 {
			return !slices.EqualFunc(c.base.recipeFiles(row), recipes, sameContent)
		}
		return rootMoved || slices.ContainsFunc(slices.Concat(c.base.files.Of(row), c.head.files.Of(row)), besideEditedScript)
	}
}

// readAhead reads the rows' recipes and scripts in parallel.
func (c *change) readAhead(s *side, rows []*matrix.Row) {
	var recipes, scripts []string
	for _, row := range rows {
		if files := s.recipeFiles(row); len(files) > 0 {
			recipes = append(recipes, files...)
		} else {
			scripts = append(scripts, s.files.Of(row)...)
		}
	}
	iter.Iterator[string]{MaxGoroutines: parallelReads}.ForEach(slices.Compact(slices.Sorted(slices.Values(recipes))), func(file *string) {
		c.reader.yaml(s.commit, *file)
	})
	c.findSiblings(s, scripts)
}

// findSiblings notes what each script sources or runs.
func (c *change) findSiblings(s *side, scripts []string) {
	unread := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(scripts))), func(file string) bool {
		_, known := c.memo.siblings[s.commit.BlobID(file)]
		return known
	})
	found := iter.Mapper[string, []string]{MaxGoroutines: parallelReads}.Map(unread, func(file *string) []string {
		return launch.ParseScript(c.reader.text(s.commit, *file)).SiblingsInvoked()
	})
	for i, file := range unread {
		c.memo.siblings[s.commit.BlobID(file)] = found[i]
	}
}

// scriptsRun returns a row's launch script, and then the siblings that it sources or runs.
func (c *change) scriptsRun(s *side, row *matrix.Row) []string {
	if len(row.Recipes()) > 0 {
		return nil
	}
	scripts, seen := slices.Clone(s.files.Of(row)), map[string]bool{}
	for _, file := range scripts {
		seen[file] = true
	}
	for i := 0; i < len(scripts); i++ {
		names, known := c.memo.siblings[s.commit.BlobID(scripts[i])]
		if !known {
			c.findSiblings(s, scripts[i:])
			names = c.memo.siblings[s.commit.BlobID(scripts[i])]
		}
		if !c.spend(scripts[i], len(names)*comparisonWeight) {
			break
		}
		for _, name := range names {
			if file := path.Join(path.Dir(scripts[i]), name); !seen[file] && s.commit.Has(file) {
				seen[file], scripts = true, append(scripts, file)
			}
		}
	}
	return scripts
}

func (s *side) blobsOf(files []string) []string {
	var ids []string
	for _, file := range files {
		ids = append(ids, s.commit.BlobID(file))
	}
	slices.Sort(ids)
	return ids
}

// editedFilesOf returns those of a row's files, at head or base, that the change edits.
func (c *change) editedFilesOf(row *matrix.Row) []string {
	files := slices.Concat(c.head.recipeFiles(row), c.scriptsRun(c.head, row), c.base.recipeFiles(row), c.scriptsRun(c.base, row))
	return slices.DeleteFunc(files, func(file string) bool { return c.Base.BlobID(file) == c.Head.BlobID(file) })
}

func (c *change) changedFiles() map[string][]string {
	byConfig := map[string][]string{}
	for _, row := range rowsOf(c.diff.Touched) {
		for _, file := range c.editedFilesOf(row) {
			if name := path.Base(file); !slices.Contains(byConfig[row.Config], name) {
				byConfig[row.Config] = append(byConfig[row.Config], name)
			}
		}
	}
	return byConfig
}
