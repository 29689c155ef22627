// Package rules runs the review's rules, which are in its subpackages.
//
// Each rule has two files, such as yaml_syntax.go and yaml_syntax.txtar. The archive starts with the rule's text for the manual.
// Its sections are named "ROLE PATH", and each is an edit to the example repository, written as the lines of a diff.
// The roles are given (the base), fails and passes (two heads), and recipes (the official recipes).
package rules

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/change"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/official"
	"github.com/sweepgate/sweepgate/pkg/internal/util/digest"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// LimitID is the id of the only rule whose level the settings cannot change.
const LimitID = "input-limit"

// maxFindings is the most findings that one rule reports.
const maxFindings = 1000

// Rule is one kind of mistake that a review looks for.
type Rule struct {
	ID string
	// Level is the severity of its findings, unless the settings change it.
	Level config.Level
	Run   func(*Pass)
}

//go:embed */*.txtar
var archives embed.FS

// Manual returns the text that says when the rule fires, and the rule's examples.
func (r Rule) Manual() (doc string, examples []txtar.File) {
	// Neither call fails on an embedded file.
	names, _ := fs.Glob(archives, "*/"+strings.ReplaceAll(r.ID, "-", "_")+".txtar")
	data, _ := archives.ReadFile(cmp.Or(names...))
	archive := txtar.Parse(data)
	return strings.TrimSpace(string(archive.Comment)), archive.Files
}

// Pass is one rule's run over a change.
type Pass struct {
	*change.Change
	Official official.Result
	RuleIDs  []string

	rule     Rule
	findings []*finding.Finding
	subjects map[string]int
}

// Report adds a finding at the rule's level, and returns it for the caller to refine.
// The finding's ID is a hash of subject, so subject must hold no line number.
func (p *Pass) Report(path string, line int, subject, format string, args ...any) *finding.Finding {
	f := &finding.Finding{Rule: p.rule.ID, Severity: p.rule.Level, Path: path, Message: fmt.Sprintf(format, args...)}
	if len(p.findings) < maxFindings {
		p.subjects[subject]++
		f.ID = digest.Of(fmt.Sprintf("%s\x00%s\x00%d", p.rule.ID, subject, p.subjects[subject]))[:16]
		f.Line = max(min(line, len(p.Head.Lines(path))), 1)
		f.SetSource(p.Head.Line(path, f.Line))
		p.findings = append(p.findings, f)
	}
	return f
}

// Reported returns how many findings the rule has reported so far.
func (p *Pass) Reported() int { return len(p.findings) }

var ignoreComment = lazy.Regexp(`(?:^|\s)#\s*sweepgate:ignore\s+([\w,-]+)[ \t]+\S`)

// IsIgnored reports whether a `sweepgate:ignore` comment for the rule is on a line, or among the comments right above it.
func (p *Pass) IsIgnored(path string, line int) bool {
	lines := p.Head.Lines(path)
	lines = lines[:min(max(line, 1), len(lines))]
	for i, text := range slices.Backward(lines) {
		if i < len(lines)-1 && !bytes.HasPrefix(bytes.TrimSpace(text), []byte("#")) {
			break
		}
		if match := ignoreComment().FindSubmatch(text); match != nil && slices.Contains(strings.Split(string(match[1]), ","), p.rule.ID) {
			return true
		}
	}
	return false
}

// Apply runs the rules that are not off. ignored holds the findings that a comment silences. Neither list is nil.
func Apply(all []Rule, c *change.Change, compared official.Result) (findings, ignored []finding.Finding) {
	findings, ignored = []finding.Finding{}, []finding.Finding{}
	ids := group.Map(all, func(rule Rule) string { return rule.ID })
	for _, rule := range all {
		level, isSet := c.Settings.Rules[rule.ID]
		if isSet = isSet && rule.ID != LimitID; isSet && level == config.Off {
			continue
		}
		p := &Pass{Change: c, Official: compared, RuleIDs: ids, rule: rule, subjects: map[string]int{}}
		rule.Run(p)
		repeats := map[string]int{}
		for _, f := range p.findings {
			// A setting can lower any finding, but it does not raise a finding that the rule reported below its level.
			if isSet && (!f.Severity.Below(rule.Level) || level.Below(f.Severity)) {
				f.Severity = level
			}
			// Number equal mistakes, so that a waiver of the first does not cover a second.
			for i, about := range f.About {
				repeats[about]++
				f.About[i] += " " + strconv.Itoa(repeats[about])
			}
			if f.Severity != config.Error && p.IsIgnored(f.Path, f.Line) {
				ignored = append(ignored, *f)
			} else {
				findings = append(findings, *f)
			}
		}
	}
	slices.SortStableFunc(findings, finding.Compare)
	slices.SortStableFunc(ignored, finding.Compare)
	return findings, ignored
}
