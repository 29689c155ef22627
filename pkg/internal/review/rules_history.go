package review

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

// Past this many rewritten entries, one finding speaks for the rest.
const maxRewritesListed = 5

var changelogRewritten = Rule{
	ID: "changelog-rewritten", Level: config.Error,
	Doc: "An old entry is deleted, edited or moved, also by lines added under the last one. Correcting only its `pr-link` is allowed. To revert a change, append an entry. Likewise, a merged entry file is edited, renamed or deleted.",
	run: func(p *ruleRun) {
		p.reportRewrittenEntryFiles()
		file := p.head.layout.Changelog
		if file == "" && len(p.log.Rewrites) > 0 {
			p.report(p.base.layout.Changelog, 1, "file", "%s is deleted, with all its entries. Restore it with `sweepgate fix`.", quote(p.base.layout.Changelog))
			return
		}
		undashed := p.lineWithoutDash()
		for i, rewrite := range p.log.Rewrites {
			if rest := len(p.log.Rewrites) - i; i == maxRewritesListed && rest > 1 {
				p.report(file, rewrite.Line, "rest", "From here on, %d more old entries are deleted, edited or moved. Run `sweepgate fix` to restore them.", rest).
					isAbout("rest", p.log.Rewrites[len(p.log.Rewrites)-1].Base.Source.Canonical(), strconv.Itoa(rest))
				return
			}
			message := describeRewrite(rewrite)
			if undashed > 0 && len(p.log.Rewrites) == 1 {
				message = fmt.Sprintf("The old %s is overwritten by the entry on line %d, which lacks its `- `.", rewrite.Base.Name(), undashed)
			}
			p.report(file, rewrite.Line, rewrite.Base.Source.Canonical(), "%s", message).isAbout(rewrite.Base.Source.Canonical(), fmt.Sprint(rewrite.Kind), quotesIn(describeRewrite(rewrite)))
		}
	},
}

func describeRewrite(rewrite changelog.Rewrite) string {
	name := rewrite.Base.Name()
	switch rewrite.Kind {
	case changelog.Deleted:
		return fmt.Sprintf("The old %s, at line %d of the base, is deleted. Put it back with `sweepgate fix`; to undo its change, append a new entry.", name, rewrite.Base.Line)
	case changelog.Moved:
		return fmt.Sprintf("The old %s is moved here from line %d of the base. Put it back with `sweepgate fix`.", name, rewrite.Base.Line)
	default:
		field, value := rewrite.Edit()
		edit := quote(field) + " is changed"
		if value != nil {
			edit = quote(field) + " now has " + quote(value.String())
		}
		return fmt.Sprintf("The old %s is edited: %s. Put what is new into an entry of its own at the end, then run `sweepgate fix --restore`.", name, edit)
	}
}

var changelogPosition = Rule{
	ID: "changelog-position", Level: config.Error,
	Doc: "A new entry stands before an old one, or in the list where the base has entry files.",
	run: func(p *ruleRun) {
		if len(p.entryFiles.inList) > 0 {
			p.reportMisplacedEntries()
			return
		}
		for _, entry := range p.log.Misplaced {
			p.report(p.head.layout.Changelog, entry.Line, entrySubject(entry), "The new %s stands before older entries. Move it to the end of the file; `sweepgate fix` does that.", entry.Name())
		}
	},
}

// entrySubject names a new entry in a way that outlasts edits to its wording and link.
func entrySubject(entry changelog.Entry) string {
	if keys := entry.Keys(); len(keys) > 0 {
		return keys[0].Text
	}
	return ""
}

var changelogReformatted = Rule{
	ID: "changelog-reformatted", Level: config.Error,
	Doc: "The old entries mean the same, but their bytes changed: white space, blank lines at the end, line ends, quoting or comments. Corrected links aside, the base file must be a prefix of the head's.",
	run: func(p *ruleRun) {
		line := p.log.ReformattedAt
		if line == 0 {
			return
		}
		before := lineOf(p.reader.text(p.Base, p.base.layout.Changelog), line)
		after := lineOf(p.reader.text(p.Head, p.head.layout.Changelog), line)
		command := "sweepgate fix"
		if bytes.Count(after, []byte("#")) > bytes.Count(before, []byte("#")) {
			command += " --restore" // it drops no comment unasked
		}
		p.report(p.head.layout.Changelog, line, "", "The old entries mean the same, but their bytes change from here on: %s. Run `%s` to restore the base's bytes and keep your entries.", describeReformat(before, after), command).
			isAbout(string(before), string(after))
	},
}

func lineOf(data []byte, number int) []byte {
	if lines := slices.Collect(bytes.Lines(data)); number <= len(lines) {
		return lines[number-1]
	}
	return nil
}

func describeReformat(before, after []byte) string {
	switch {
	case bytes.Equal(before, after):
		return "the blank lines or comments that ended the file are gone"
	case bytes.HasPrefix(after, []byte("\ufeff")) != bytes.HasPrefix(before, []byte("\ufeff")):
		return "a byte order mark is added or removed"
	case bytes.HasSuffix(before, []byte("\r\n")) != bytes.HasSuffix(after, []byte("\r\n")):
		return "the line ends change between LF and CRLF"
	}
	return fmt.Sprintf("%s became %s", describeLine(before), describeLine(after))
}

// describeLine puts into words the white space that quoting would not show.
func describeLine(line []byte) string {
	line = bytes.TrimRight(line, "\r\n")
	text := bytes.TrimRight(line, " \t")
	blanks := plural(len(line)-len(text), "space")
	switch {
	case len(line) == 0:
		return "an empty line"
	case len(text) == 0:
		return "a line of " + blanks
	case len(text) < len(line):
		return quote(string(text)) + " with " + blanks + " after it"
	}
	return quote(string(text))
}
