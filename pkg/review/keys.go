package review

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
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
		if !c.isPlanSource(file) && !isMarkdown(file) && !accounted[file] || c.faults[file] != nil {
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

var lineMention = regexp.MustCompile(`\bline \d+`)

// WaiverKey stands for what the finding is about. It changes when the mistake does,
// but not with the message's wording, its line, or a total that it quotes.
func (f Finding) WaiverKey() string {
	if f.about == "" {
		return f.ID
	}
	return digest([]string{f.Rule + " " + f.about})
}

// partMark leads each part of a finding that stands for several mistakes.
const partMark = "\x00\x01"

// PartKeys returns, for a finding that sums up several mistakes, the WaiverKey
// that each would have alone. For any other it returns nothing.
func (f Finding) PartKeys() []string {
	parts, sumsUp := strings.CutPrefix(f.about, partMark)
	if !sumsUp {
		return nil
	}
	var keys []string
	// applyRules numbers the findings that are about the same, and a part is the first of its kind.
	for part := range strings.SplitSeq(strings.TrimSuffix(parts, " 1"), partMark) {
		keys = append(keys, Finding{Rule: f.Rule, about: part + " 1"}.WaiverKey())
	}
	return keys
}

// isAboutEach is isAbout for a finding that sums up one or more mistakes.
func (f *Finding) isAboutEach(parts []string) {
	if f.about = strings.Join(slices.Sorted(slices.Values(parts)), partMark); len(parts) > 1 {
		f.about = partMark + f.about
	}
}

// isAbout gives the facts that WaiverKey stands for, where the subject alone
// would let another mistake pass under the same waiver, or holds a message's words.
func (f *Finding) isAbout(facts ...string) *Finding {
	f.about = strings.Join(facts, "\x00")
	return f
}

// positionsOf names points without their settings, which a merge from main may change.
func positionsOf(points []matrix.Point) string {
	var positions []string
	for _, point := range points {
		positions = append(positions, fmt.Sprint(point.Row.Config, point.Row.Label(), point.Row.Layout(), point.Conc))
	}
	return digest(positions)
}

var quotedText = regexp.MustCompile("`[^`]*`|\\d+")

// quotesIn returns what a message's first sentence takes from a file, without the
// words around it. The later sentences are the cure.
func quotesIn(message string) string {
	mistake, _, _ := strings.Cut(lineMention.ReplaceAllString(message, ""), ". ")
	return digest(quotedText.FindAllString(mistake, -1))
}

// editsByConfig names what a change does to each config: the points that it adds, and each
// setting's new value. A point that main adds to the config meanwhile changes neither.
func (c *change) editsByConfig() map[string][]string {
	edits := map[string][]string{}
	for _, point := range c.diff.Added {
		edits[point.Row.Config] = append(edits[point.Row.Config], positionsOf([]matrix.Point{point}))
	}
	for _, change := range c.diff.Changed {
		row := change.Head.Row
		for _, difference := range change.Differences {
			edits[row.Config] = append(edits[row.Config], fmt.Sprint(row.Label(), row.Layout(), difference.Setting, difference.Head.Canonical()))
		}
	}
	return edits
}

// editsIn is one config's part of editsByConfig, in short.
func (c *change) editsIn(config string) string {
	if c.memo.edits == nil {
		c.memo.edits = c.editsByConfig()
	}
	return config + " " + digest(slices.Clone(c.memo.edits[config]))
}

// Key is like ID, but changes with any word of the message other than a line's number.
func (f Finding) Key() string {
	message := strings.TrimSuffix(f.Message, askIfMeant) // stored waivers were keyed without it
	return digest([]string{f.ID + lineMention.ReplaceAllString(message, "")})
}
