package changelogrules

import (
	"bytes"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
)

// ChangelogEntry reports the new entries that are malformed, and a missing final newline.
func ChangelogEntry(p *rules.Pass) {
	for _, entry := range p.Log.New {
		problems := entry.Problems()
		for _, problem := range problems {
			p.Report(p.FileOf(entry), problem.Line, entry.FirstKey()+problem.Message, "%s", problem.Message).
				IsAbout(entry.FirstKey(), finding.Quotes(problem.Message))
		}
		if len(problems) == 0 && !entry.Has("retired") {
			checkScenarios(p, entry)
		}
	}
	file := p.Head.Changelog
	if !p.Log.Parses || !p.Differs(p.Base.Changelog, file) {
		return
	}
	base, head := p.Base.Lines(p.Base.Changelog), p.Head.Lines(file)
	if len(p.Log.New) > 0 && p.Log.Appended() && separatesEntries(base) {
		checkEmptyLines(p, head)
	}
	lacksNewline := func(lines [][]byte) bool {
		return len(lines) > 0 && !bytes.HasSuffix(lines[len(lines)-1], []byte("\n"))
	}
	if last := len(head); lacksNewline(head) && (len(p.Log.New) > 0 || !lacksNewline(base)) {
		// GitHub keeps a missing final newline when it applies a suggestion, so the suggestion needs two.
		p.Report(file, last, "newline", "The file ends without a newline, after %s. Add one, so that the next entry can be appended.",
			describeLine(string(head[last-1]))).Suggest(func(line string) (string, bool) { return line + "\n\n", true })
	}
}

func checkScenarios(p *rules.Pass, entry changelog.Entry) {
	isSelected := func(cfg *matrix.Config) bool {
		return len(cfg.Scenarios) == 0 || slices.ContainsFunc(cfg.Scenarios, entry.SelectsScenario)
	}
	for _, key := range entry.Keys() {
		if configs := p.Head.Matrix.Match(key.Text); len(configs) > 0 && !slices.ContainsFunc(configs, isSelected) {
			p.Report(p.FileOf(entry), key.Line, "scenario "+key.Text,
				"The entry selects no scenario of %s, so nothing of it would run. Name %s under `scenario-type`, or drop the key.",
				quote(key.Text), quote(configs[0].Scenarios[0])).Severity = config.Warning
		}
	}
}

// separatesEntries reports whether a changelog has two or more entries, and an empty line between each two of the last 20.
func separatesEntries(lines [][]byte) bool {
	var starts []int
	for i, line := range lines {
		if startsEntry(line) {
			starts = append(starts, i)
		}
	}
	recent := starts[max(len(starts)-20, 0):]
	return len(recent) > 1 && !slices.ContainsFunc(recent[1:], func(start int) bool { return !endsWithEmptyLine(lines[:start]) })
}

func startsEntry(line []byte) bool { return bytes.HasPrefix(line, []byte("- ")) }

func checkEmptyLines(p *rules.Pass, lines [][]byte) {
	for _, entry := range p.Log.New {
		if entry.File == "" && startsEntry(p.Head.Line(p.Head.Changelog, entry.Line)) && !endsWithEmptyLine(lines[:entry.Line-1]) {
			p.Report(p.Head.Changelog, entry.Line, "empty line "+entry.FirstKey(),
				"No empty line stands before the new %s, as one does between the others. Add one.", entry.Name()).
				Suggest(func(line string) (string, bool) { return "\n" + line + "\n", true }).Severity = config.Warning
		}
	}
}

// endsWithEmptyLine reports whether the last line that is not a comment is blank.
func endsWithEmptyLine(lines [][]byte) bool {
	for _, line := range slices.Backward(lines) {
		if text := bytes.TrimSpace(line); !bytes.HasPrefix(text, []byte("#")) {
			return len(text) == 0
		}
	}
	return false
}
