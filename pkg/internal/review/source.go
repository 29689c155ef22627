package review

import (
	"bytes"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const maxSourceBytes = 2000

// readSources gives each finding its line and its suggestion, and sets apart
// those that a comment in the file silences.
func (c *change) readSources(all []Finding) (findings, ignored []Finding) {
	findings, ignored = []Finding{}, []Finding{}
	files := map[string][][]byte{}
	for _, finding := range all {
		lines, read := files[finding.Path]
		if !read {
			data, _ := c.reader.textIfReadable(c.Head, finding.Path)
			lines = slices.Collect(bytes.Lines(data))
			files[finding.Path] = lines
		}
		finding.Line = max(min(finding.Line, len(lines)), 1)
		if len(lines) > 0 {
			finding.takeSource(bytes.TrimRight(lines[finding.Line-1], "\r\n"))
		}
		if len(lines) > 0 && finding.Severity != config.Error && isIgnored(finding.Rule, lines[:finding.Line]) {
			ignored = append(ignored, finding)
		} else {
			findings = append(findings, finding)
		}
	}
	return findings, ignored
}

func (f *Finding) takeSource(line []byte) {
	f.Source = strings.ToValidUTF8(string(line[:min(len(line), maxSourceBytes)]), "")
	if f.fix != nil && f.Source == string(line) {
		if fixed, certain := f.fix(f.Source); certain {
			f.Suggestion = &fixed
		}
	}
}

var ignoreComment = lazy.Regexp(`(?:^|\s)#\s*sweepgate:ignore\s+([\w,-]+)[ \t]+\S`)

// isIgnored looks at the last line, and at the comments right above it.
func isIgnored(rule string, lines [][]byte) bool {
	for i, line := range slices.Backward(lines) {
		if i < len(lines)-1 && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			break
		}
		if match := ignoreComment().FindSubmatch(line); match != nil && slices.Contains(strings.Split(string(match[1]), ","), rule) {
			return true
		}
	}
	return false
}
