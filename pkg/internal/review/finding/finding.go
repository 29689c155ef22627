// Package finding describes one mistake that a review found.
package finding

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Finding is one mistake, at one line of the head.
type Finding struct {
	Rule     string       `json:"rule"`
	Severity config.Level `json:"severity"`
	Path     string       `json:"path"`
	Line     int          `json:"line"`
	// Message is one line of plain text. Text taken from a file is in backticks.
	Message string `json:"message"`
	// ID identifies the finding across pushes, even if its line moves. Inline comments are matched by it.
	ID string `json:"id"`
	// Source is the text of the line.
	Source string `json:"source"`
	// Suggestion replaces the line, if the fix is certain. It ends with a newline, or is empty.
	Suggestion *string `json:"suggestion,omitempty"`
	// About has one item for each mistake that the finding reports. A waiver lasts while these items stay the same.
	// They hold facts, and no wording, line numbers or totals. If About is empty, a waiver goes by the ID.
	About []string `json:"-"`
	// Points are the duplicates, for the rules that report duplicate points.
	Points []matrix.Point `json:"-"`
	// HoldsSweep is set on a notice that keeps the sweep's check from passing, as a warning of its rule does.
	HoldsSweep bool `json:"-"`
	// SyncRepairs is set if a sync can fix the mistake without changing the plan. Such an error holds only the merge.
	SyncRepairs bool `json:"-"`

	sourceIsExact bool
}

// IsAbout sets About to one mistake, given by its facts. Use it if the same ID could stand for another mistake later.
func (f *Finding) IsAbout(facts ...string) *Finding {
	f.About = []string{strings.Join(facts, "\x00")}
	return f
}

// SetSource sets Source, cut to a length that a comment can show.
func (f *Finding) SetSource(line []byte) {
	const maxBytes = 2000
	line = bytes.TrimRight(line, "\r\n")
	f.Source = strings.ToValidUTF8(string(line[:min(len(line), maxBytes)]), "")
	f.sourceIsExact = f.Source == string(line)
}

// Suggest sets Suggestion, if the fix is certain for the finding's line.
func (f *Finding) Suggest(fix Fix) *Finding {
	if fixed, certain := fix(f.Source); certain && f.sourceIsExact {
		f.Suggestion = &fixed
	}
	return f
}

// Fix returns the text that replaces a line, and whether that is certain to be right.
type Fix func(line string) (fixed string, certain bool)

// Replace returns a fix that replaces a word, if the line has that word exactly once.
func Replace(old, with string) Fix {
	return func(line string) (string, bool) {
		word := regexp.QuoteMeta(strings.ToValidUTF8(old, ""))
		at := regexp.MustCompile(`(?:^|[\s"'\[{,])(`+word+`)(?:$|[\s"'\]},:])`).FindAllStringSubmatchIndex(line, 2)
		if len(at) != 1 {
			return "", false
		}
		return line[:at[0][2]] + with + line[at[0][3]:] + "\n", true
	}
}

// Compare orders findings by severity, the worst first, and then by path and line.
func Compare(a, b Finding) int {
	switch {
	case b.Severity.Below(a.Severity):
		return -1
	case a.Severity.Below(b.Severity):
		return 1
	}
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
}

// Positions is a fact for IsAbout that identifies points. It leaves out their settings, which a merge from main may change.
func Positions(points ...matrix.Point) string {
	return digest.Of(group.Map(points, func(p matrix.Point) string { return fmt.Sprint(p.Row.Config, p.Row.Label(), p.Row.Layout(), p.Conc) })...)
}

var (
	lineNumber    = lazy.Regexp(`\bline \d+`)
	quoteOrNumber = lazy.Regexp("`[^`]*`|\\d+")
)

// WithoutLines removes each "line N" from a message.
func WithoutLines(message string) string { return lineNumber().ReplaceAllString(message, "") }

// Quotes is a fact for IsAbout: the quoted texts and the numbers in a message's first sentence.
func Quotes(message string) string {
	first, _, _ := strings.Cut(WithoutLines(message), ". ")
	return digest.Of(quoteOrNumber().FindAllString(first, -1)...)
}
