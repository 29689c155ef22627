package changelogrules

import (
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// ChangelogReformatted reports the first line at which the old entries' bytes change.
func ChangelogReformatted(p *rules.Pass) {
	line := p.Log.ReformattedAt
	if line == 0 {
		return
	}
	before, after := string(p.Base.Line(p.Base.Changelog, line)), string(p.Head.Line(p.Head.Changelog, line))
	command := "sweepgate fix"
	if strings.Count(after, "#") > strings.Count(before, "#") {
		command += " --restore" // without the flag, fix refuses to drop a comment
	}
	p.Report(p.Head.Changelog, line, "",
		"The old entries mean the same, but their bytes change from here on: %s. Run `%s` to restore the base's bytes and keep your entries.",
		describeReformat(before, after), command).IsAbout(before, after)
}

func describeReformat(before, after string) string {
	switch {
	case before == after:
		return "the blank lines or comments that ended the file are gone"
	case strings.HasPrefix(after, "\ufeff") != strings.HasPrefix(before, "\ufeff"):
		return "a byte order mark is added or removed"
	case strings.HasSuffix(before, "\r\n") != strings.HasSuffix(after, "\r\n"):
		return "the line ends change between LF and CRLF"
	}
	return describeLine(before) + " became " + describeLine(after)
}

// describeLine quotes a line, and spells out the white space at its end.
func describeLine(line string) string {
	line = strings.TrimRight(line, "\r\n")
	text := strings.TrimRight(line, " \t")
	blanks := plural(len(line)-len(text), "space")
	switch {
	case line == "":
		return "an empty line"
	case text == "":
		return "a line of " + blanks
	case text != line:
		return quote(text) + " with " + blanks + " after it"
	}
	return quote(text)
}
