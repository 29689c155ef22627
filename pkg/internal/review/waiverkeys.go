package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/matrix"
)

var lineMention = lazy.Regexp(`\bline \d+`)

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
	f.about = strings.Join(slices.Sorted(slices.Values(parts)), partMark)
	if len(parts) > 1 {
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

var quotedText = lazy.Regexp("`[^`]*`|\\d+")

// quotesIn returns what a message's first sentence takes from a file, without the
// words around it. The later sentences are the cure.
func quotesIn(message string) string {
	mistake, _, _ := strings.Cut(lineMention().ReplaceAllString(message, ""), ". ")
	return digest(quotedText().FindAllString(mistake, -1))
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
	return digest([]string{f.ID + lineMention().ReplaceAllString(message, "")})
}
