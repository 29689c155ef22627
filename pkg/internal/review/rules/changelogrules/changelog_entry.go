package changelogrules

import (
	"bytes"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review/finding"
	"github.com/sweepgate/sweepgate/pkg/internal/review/rules"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	base, head := p.Base.Text(p.Base.Changelog), p.Head.Text(file)
	if len(p.Log.New) > 0 && p.Log.Appended() && separatesEntries(base) {
		checkEmptyLines(p, head)
	}
	lacksNewline := func(data []byte) bool { return len(data) > 0 && data[len(data)-1] != '\n' }
	if lacksNewline(head) && (len(p.Log.New) > 0 || !lacksNewline(base)) {
		last := len(p.Head.Lines(file))
		// GitHub keeps a missing final newline when it applies a suggestion, so the suggestion needs two.
		p.Report(file, last, "newline", "The file ends without a newline, after %s. Add one, so that the next entry can be appended.",
			describeLine(string(p.Head.Line(file, last)))).Suggest(func(line string) (string, bool) { return line + "\n\n", true })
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
func separatesEntries(text []byte) bool {
	const recent = 20
	for gaps := range recent - 1 {
		at := bytes.LastIndex(text, []byte("\n- "))
		if at < 0 || !bytes.HasPrefix(text, []byte("- ")) && bytes.Index(text, []byte("\n- ")) == at {
			return gaps > 0
		}
		if text = text[:at]; !endsWithEmptyLine(text) {
			return false
		}
	}
	return true
}

func checkEmptyLines(p *rules.Pass, head []byte) {
	offset, line := 0, 1
	for _, entry := range group.Filter(p.Log.New, func(entry changelog.Entry) bool { return entry.File == "" }) {
		for ; line < entry.Line; line++ {
			offset += bytes.IndexByte(head[offset:], '\n') + 1
		}
		if offset > 0 && bytes.HasPrefix(head[offset:], []byte("- ")) && !endsWithEmptyLine(head[:offset-1]) {
			p.Report(p.Head.Changelog, entry.Line, "empty line "+entry.FirstKey(),
				"No empty line stands before the new %s, as one does between the others. Add one.", entry.Name()).
				Suggest(func(line string) (string, bool) { return "\n" + line + "\n", true }).Severity = config.Warning
		}
	}
}

// endsWithEmptyLine reports whether the last line that is not a comment is blank. The text must not include its final newline.
func endsWithEmptyLine(text []byte) bool {
	for {
		at := bytes.LastIndexByte(text, '\n')
		last := bytes.TrimSpace(text[at+1:])
		if len(last) == 0 || last[0] != '#' || at < 0 {
			return len(last) == 0
		}
		text = text[:at]
	}
}
