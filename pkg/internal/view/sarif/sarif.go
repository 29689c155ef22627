// Package sarif turns a review into a SARIF 2.1.0 log, for GitHub's code scanning.
package sarif

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const (
	home = "https://github.com/sweepgate/sweepgate"
	// maxDescription is GitHub's limit on a rule's descriptions, in characters.
	maxDescription = 1024
)

var levels = map[config.Level]string{config.Error: "error", config.Warning: "warning", config.Notice: "note", config.Off: "none"}

// New returns the log of a review. conflict describes a merge conflict, or is "".
func New(report *review.Report, version, conflict string) Log {
	one := run{Invocations: []invocation{{ExecutionSuccessful: true}}, Results: []result{}}
	one.Tool.Driver = driver{Name: "sweepgate", Version: version, InformationURI: home, Rules: group.Map(review.Rules, describe)}
	ids := review.RuleIDs()
	for _, finding := range report.Findings {
		one.Results = append(one.Results, resultOf(finding, ids))
	}
	for _, finding := range report.Ignored {
		silenced := resultOf(finding, ids)
		silenced.Suppressions = []properties{{"kind": "inSource"}}
		one.Results = append(one.Results, silenced)
	}
	if conflict != "" {
		one.Invocations[0].Notifications = []notification{{Level: "warning", Message: messageOf(strings.TrimSpace(conflict))}}
	}
	return Log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{one}}
}

func describe(rule rules.Rule) descriptor {
	doc, _ := rule.Manual()
	firstSentence, _, _ := strings.Cut(strings.Join(strings.Fields(doc), " "), ". ")
	help := doc + "\n\n`sweepgate explain " + rule.ID + "` shows an example."
	return descriptor{
		ID:               rule.ID,
		ShortDescription: message{Text: shorten(strings.TrimSuffix(firstSentence, ".") + ".")},
		FullDescription:  message{Text: shorten(doc)},
		Help:             message{Text: help, Markdown: help},
		HelpURI:          home + "/blob/main/docs/reference/rules.md#" + rule.ID,
		Default:          properties{"level": levels[rule.Level]},
	}
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxDescription {
		return string(runes[:maxDescription-1]) + "…"
	}
	return text
}

func resultOf(finding review.Finding, ruleIDs []string) result {
	var at location
	// A limit on the whole change names no file, but GitHub wants one.
	at.Physical.Artifact = properties{"uri": uriOf(cmp.Or(finding.Path, config.Path)), "uriBaseId": "%SRCROOT%"}
	at.Physical.Region.StartLine = finding.Line
	return result{
		RuleID:    finding.Rule,
		RuleIndex: slices.Index(ruleIDs, finding.Rule),
		Level:     levels[finding.Severity],
		Message:   messageOf(finding.Message),
		Locations: []location{at},
		// This is the only fingerprint that GitHub reads. The id stays the same when the line moves.
		Fingerprints: properties{"primaryLocationLineHash": finding.ID + ":1"},
		Suppressions: []properties{},
	}
}

// uriOf escapes colons too, or the start of a path like a:b would be read as a scheme.
func uriOf(path string) string {
	return strings.NewReplacer("%2F", "/", ":", "%3A").Replace(url.PathEscape(path))
}

var (
	escapeBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	escapeBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// messageOf keeps a file's text from being read as a {0} placeholder or a [text](link).
func messageOf(text string) message {
	if strings.Contains(text, "](") {
		text = escapeBrackets.Replace(text)
	}
	return message{Text: escapeBraces.Replace(text)}
}
