package review

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// Rule is one kind of mistake that a review looks for.
type Rule struct {
	ID string
	// Level is what its findings weigh unless the settings say otherwise.
	Level config.Level
	// Doc says when the rule fires.
	Doc string
	run func(*ruleRun)
}

// Rules returns every rule, in the order of the manual.
func Rules() []Rule {
	return []Rule{
		yamlSyntax, conflictMarker, duplicateKey, inputLimit, settingsInvalid, configSchema,
		changelogRewritten, changelogPosition, changelogReformatted,
		changelogEntry, changelogKey, changelogLink, changelogMissing, appendOnly,
		duplicatePoint, duplicateConcurrency,
		unknownField, pointsRemoved, changelogImage, imageInvalid, imageUnpinned, imageOrigin,
		runnerUnknown, sequenceNotRun, matrixLimit, recipeMissing, recipeMismatch, recipeVariant,
		configContradiction, configHabit, repositorySchema, shellBroken, rowIgnored, scriptMissing,
		speculativeDecoding, enginePatch, evalFloor, modelRetired, recipeAlignment,
		workloadInvalid, workloadMistake,
	}
}

// RuleIDs returns the ids of Rules.
func RuleIDs() []string {
	var ids []string
	for _, rule := range Rules() {
		ids = append(ids, rule.ID)
	}
	return ids
}

// Finding is one mistake, at one line of the head.
type Finding struct {
	Rule     string       `json:"rule"`
	Severity config.Level `json:"severity"`
	Path     string       `json:"path"`
	Line     int          `json:"line"`
	// Message is one line of plain text. What it takes from a file stands in backticks.
	Message string `json:"message"`
	// ID stays the same while the mistake does, wherever its line moves.
	ID string `json:"id"`
	// Source is the text of the line.
	Source string `json:"source"`
	// Suggestion replaces the line, where the fix is certain. It ends with a newline, or is empty.
	Suggestion *string `json:"suggestion,omitempty"`
	// Points are those that a duplicate is about.
	Points []matrix.Point `json:"-"`

	subject string
	about   string
	fix     fixer
}

// ruleRun is one rule's run over a change.
type ruleRun struct {
	*change
	rule     Rule
	findings []*Finding
}

// report adds a finding at the rule's level, which the caller may still change.
// subject tells it from the rule's other findings without naming a line.
func (p *ruleRun) report(path string, line int, subject, format string, args ...any) *Finding {
	finding := &Finding{Rule: p.rule.ID, Severity: p.rule.Level, Path: path, Line: max(line, 1), Message: fmt.Sprintf(format, args...), subject: subject}
	if len(p.findings) < maxFindings {
		p.findings = append(p.findings, finding)
	}
	return finding
}

func (c *change) applyRules() []Finding {
	findings := []Finding{}
	for _, rule := range Rules() {
		level, isSet := c.Settings.Rules[rule.ID]
		if rule.ID == LimitRule {
			isSet = false
		} else if level == config.Off {
			continue
		}
		p := &ruleRun{change: c, rule: rule}
		rule.run(p)
		seen, alike := map[string]int{}, map[string]int{}
		for _, finding := range p.findings {
			// A rule's lighter cases are capped by its setting, but never raised.
			if isSet && (!finding.Severity.Below(rule.Level) || level.Below(finding.Severity)) {
				finding.Severity = level
			}
			seen[finding.subject]++
			sum := sha256.Sum256([]byte(rule.ID + "\x00" + finding.subject + "\x00" + strconv.Itoa(seen[finding.subject])))
			finding.ID = hex.EncodeToString(sum[:8])
			if finding.about != "" {
				alike[finding.about]++
				finding.about += " " + strconv.Itoa(alike[finding.about])
			}
			findings = append(findings, *finding)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		if a.Severity != b.Severity {
			if b.Severity.Below(a.Severity) {
				return -1
			}
			return 1
		}
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return findings
}

var quote, plural = yamlx.Quote, wording.Plural

// listNumbers writes at most eight numbers.
func listNumbers(values []int) string {
	const most = 8
	var texts []string
	for _, value := range values[:min(len(values), most)] {
		texts = append(texts, strconv.Itoa(value))
	}
	if len(values) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}
