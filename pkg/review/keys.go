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
// the other: the same plan, the same files behind it, and the same content in
// the other changed files, Markdown and the changelog's wording aside.
func (c *change) sweepKey() string {
	var lines []string
	for _, point := range c.plan.Points {
		lines = append(lines, "point "+point.ID().String())
	}
	for _, entry := range c.log.New {
		var options []string
		for _, option := range entry.EvalOptions() {
			options = append(options, option+"="+entry.Source.Get(option).String())
		}
		points := c.pointsOf(entry)
		for _, point := range points {
			lines = append(lines, fmt.Sprint("selected ", point.ID(), options))
		}
		for _, row := range rowsOf(points) {
			lines = append(lines, fmt.Sprint("files ", row.Config, c.head.blobsBehind(row)))
		}
	}
	for _, file := range c.changed {
		if !c.isPlanSource(file) && !isMarkdown(file) || c.faults[file] != nil {
			lines = append(lines, fmt.Sprint("file ", file, c.Head.Entry(file)))
		}
	}
	return digest(lines)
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

// editsIn names what a change does to a config: the points that it adds, and each setting's
// new value. A point that main adds to the config meanwhile changes neither.
func (c *change) editsIn(config string) string {
	var edits []string
	for _, point := range c.diff.Added {
		if point.Row.Config == config {
			edits = append(edits, positionsOf([]matrix.Point{point}))
		}
	}
	for _, change := range c.diff.Changed {
		for _, difference := range change.Differences {
			if change.Head.Row.Config == config {
				edits = append(edits, fmt.Sprint(change.Head.Row.Label(), change.Head.Row.Layout(), difference.Setting, difference.Head.Canonical()))
			}
		}
	}
	return config + " " + digest(edits)
}

// Key is like ID, but changes with any word of the message other than a line's number.
func (f Finding) Key() string {
	return digest([]string{f.ID + lineMention.ReplaceAllString(f.Message, "")})
}
