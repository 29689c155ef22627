// Package sarif turns a review into a SARIF 2.1.0 log, for GitHub's code scanning.
package sarif

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

const (
	home = "https://github.com/sweepgate/sweepgate"
	// maxDescription is GitHub's limit on a rule's descriptions, in characters.
	maxDescription = 1024
)

var levels = map[config.Level]string{config.Error: "error", config.Warning: "warning", config.Notice: "note", config.Off: "none"}

// New makes the log of a review. conflict tells of a merge conflict, or is "".
func New(report *review.Report, version, conflict string) Log {
	one := run{
		Tool:        tool{driver{Name: "sweepgate", Version: version, InformationURI: home}},
		Invocations: []invocation{{ExecutionSuccessful: true}},
		Results:     []result{},
	}
	for _, rule := range review.Rules() {
		one.Tool.Driver.Rules = append(one.Tool.Driver.Rules, describe(rule))
	}
	ids := review.RuleIDs()
	for _, finding := range report.Findings {
		one.Results = append(one.Results, resultOf(finding, ids))
	}
	for _, finding := range report.Ignored {
		silenced := resultOf(finding, ids)
		silenced.Suppressions = []suppression{{Kind: "inSource"}}
		one.Results = append(one.Results, silenced)
	}
	if conflict != "" {
		one.Invocations[0].Notifications = []notification{{Level: "warning", Message: messageOf(strings.TrimSpace(conflict))}}
	}
	return Log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{one}}
}

func describe(rule review.Rule) descriptor {
	firstSentence, _, _ := strings.Cut(rule.Doc, ". ")
	help := rule.Doc + "\n\n`sweepgate explain " + rule.ID + "` shows an example."
	return descriptor{
		ID:               rule.ID,
		ShortDescription: message{Text: shorten(strings.TrimSuffix(firstSentence, ".") + ".")},
		FullDescription:  message{Text: shorten(rule.Doc)},
		Help:             message{Text: help, Markdown: help},
		HelpURI:          home + "/blob/main/docs/rules.md#" + rule.ID,
		Default:          configuration{Level: levels[rule.Level]},
	}
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxDescription {
		return string(runes[:maxDescription-1]) + "…"
	}
	return text
}

func resultOf(finding review.Finding, ruleIDs []string) result {
	// A limit on the whole change names no file, but GitHub wants one.
	path := cmp.Or(finding.Path, config.Path)
	return result{
		RuleID:    finding.Rule,
		RuleIndex: slices.Index(ruleIDs, finding.Rule),
		Level:     levels[finding.Severity],
		Message:   messageOf(finding.Message),
		Locations: []location{{physicalLocation{
			Artifact: artifactLocation{URI: uriOf(path), BaseID: "%SRCROOT%"},
			Region:   region{StartLine: finding.Line},
		}}},
		// GitHub reads no other fingerprint. The id outlasts a move of the line.
		Fingerprints: fingerprints{PrimaryLocationLineHash: finding.ID + ":1"},
		Suppressions: []suppression{},
	}
}

// uriOf escapes colons too, as one could make the path's start a scheme.
func uriOf(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), ":", "%3A")
	}
	return strings.Join(segments, "/")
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
