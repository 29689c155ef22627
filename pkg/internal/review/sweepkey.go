package review

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
)

// digest hashes a set of lines.
func digest(lines []string) string {
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(lines), "\x00")))
	return hex.EncodeToString(sum[:16])
}

// sweepKey is equal for two heads when a sweep of one is as good as a sweep of
// the other: the same plan, the same variants and scripts behind it, and the same
// content in the other changed files, Markdown and the changelog's wording aside.
func (c *change) sweepKey() string {
	var points []matrix.Point
	for _, entry := range c.log.New {
		points = append(points, c.pointsOf(entry)...)
	}
	// An edited recipe counts by what it makes of its points, be they selected or not.
	edited := map[string]bool{}
	for _, file := range c.changed {
		edited[file] = true
	}
	resolved := map[string]bool{}
	for _, row := range rowsOf(append(c.diff.New(), c.memo.edited...)) {
		for _, file := range c.head.recipeFiles(row) {
			resolved[file] = c.Head.Has(file)
		}
	}
	for _, point := range append(c.diff.New(), c.diff.Touched...) {
		if slices.ContainsFunc(c.head.recipeFiles(point.Row), func(file string) bool { return edited[file] }) {
			points = append(points, point)
		}
	}
	c.readAhead(c.head, rowsOf(points))
	lines := c.workloadReview.keyLines(resolved)
	lines = append(lines, c.planAndFileLines(resolved)...)
	for _, point := range points {
		if len(point.Row.Recipes()) > 0 {
			lines = append(lines, fmt.Sprint("recipes ", point.ID(), c.resolvedDigest(c.head, point)))
		} else {
			lines = append(lines, fmt.Sprint("files ", point.Row.Config, c.head.blobsOf(c.scriptsRun(c.head, point.Row))))
		}
	}
	return digest(lines)
}

// formerSweepKey hashes each recipe's whole file, and every script that shares a row's stem.
func (c *change) formerSweepKey() string {
	lines := c.planAndFileLines(nil)
	for _, entry := range c.log.New {
		for _, row := range rowsOf(c.pointsOf(entry)) {
			var files []string
			for _, use := range c.head.recipesOf(row) {
				if !use.Eval {
					files = append(files, use.file)
				}
			}
			if len(files) == 0 && !row.MultiNode() {
				files = c.head.files.Scripts(row)
			}
			lines = append(lines, fmt.Sprint("files ", row.Config, c.head.blobsOf(files)))
		}
	}
	return digest(lines)
}

// planAndFileLines names what the entries select, and the changed files that are not accounted for.
func (c *change) planAndFileLines(accounted map[string]bool) []string {
	var lines []string
	for _, point := range c.plan.Points {
		lines = append(lines, "point "+point.ID().String())
	}
	for _, entry := range c.log.New {
		var options []string
		for _, option := range entry.EvalOptions() {
			options = append(options, option+"="+entry.Source.Get(option).String())
		}
		for _, point := range c.pointsOf(entry) {
			lines = append(lines, fmt.Sprint("selected ", point.ID(), options))
		}
	}
	for _, file := range c.changed {
		isAccounted := c.isPlanSource(file) || isMarkdown(file) || accounted[file]
		if !isAccounted || c.faults[file] != nil {
			lines = append(lines, fmt.Sprint("file ", file, c.Head.Entry(file)))
		}
	}
	return lines
}

// isPlanSource reports whether the plan already tells all that the file means to a sweep.
func (c *change) isPlanSource(file string) bool {
	return slices.Contains(c.entryFiles.added, file) || slices.ContainsFunc([]*side{c.base, c.head}, func(s *side) bool {
		return file == s.layout.Changelog || slices.Contains(s.layout.Masters, file)
	})
}

func isMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(file)))
}
