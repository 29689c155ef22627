package review

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/spell"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var changelogEntry = Rule{
	ID: "changelog-entry", Level: config.Error,
	Doc: "A new entry lacks `config-keys`, `description` or `pr-link`, has an empty or mistyped field, or has options that exclude each other; or the file does not end with a newline. " +
		"A warning: no empty line stands before it, where one does between each two of the last 20 old entries; or it names a config and selects none of its scenarios.",
	run: func(p *ruleRun) {
		file := p.head.layout.Changelog
		for _, entry := range p.log.New {
			for _, problem := range entry.Problems() {
				p.report(p.fileOf(entry), problem.Line, entrySubject(entry)+problem.Message, "%s", problem.Message).isAbout(entrySubject(entry), quotesIn(problem.Message))
			}
			p.checkScenariosSelected(entry)
		}
		if !p.logRead || p.Head.BlobID(file) == p.Base.BlobID(p.base.layout.Changelog) {
			return
		}
		data := p.reader.text(p.Head, file)
		p.checkEmptyLines(data)
		if lacksNewline(data) && (len(p.log.New) > 0 || !lacksNewline(p.reader.text(p.Base, p.base.layout.Changelog))) {
			last := data[bytes.LastIndexByte(data, '\n')+1:]
			p.report(file, bytes.Count(data, []byte("\n"))+1, "newline", "The file ends without a newline, after %s. Add one, so that the next entry can be appended.", describeLine(last)).fix = endingTheLine
		}
	},
}

func (p *ruleRun) checkScenariosSelected(entry changelog.Entry) {
	if entry.Has("retired") || len(entry.Problems()) > 0 {
		return
	}
	for _, key := range entry.Keys() {
		configs := p.head.matrix.Match(key.Text)
		selectsNone := !slices.ContainsFunc(configs, func(cfg *matrix.Config) bool {
			return len(cfg.Scenarios) == 0 || slices.ContainsFunc(cfg.Scenarios, func(name string) bool { return SelectsScenario(entry, name) })
		})
		if len(configs) > 0 && selectsNone {
			p.report(p.fileOf(entry), key.Line, "scenario "+key.Text, "The entry selects no scenario of %s, so nothing of it would run. Name %s under `scenario-type`, or drop the key.",
				quote(key.Text), quote(configs[0].Scenarios[0])).Severity = config.Warning
		}
	}
}

func (p *ruleRun) checkEmptyLines(head []byte) {
	const recent = 20
	if len(p.log.New) == 0 || !p.log.Appended() {
		return
	}
	base := p.reader.text(p.Base, p.base.layout.Changelog)
	gaps := 0
	for rest := base; gaps < recent-1; gaps++ {
		at := bytes.LastIndex(rest, []byte("\n- "))
		if at < 0 || !endsWithEntry(rest[:at]) {
			break
		}
		rest = rest[:at]
		if !endsWithGap(rest) {
			return
		}
	}
	offset, line := 0, 1
	for _, entry := range p.log.New {
		for ; line < entry.Line && entry.File == ""; line++ {
			offset += bytes.IndexByte(head[offset:], '\n') + 1
		}
		if gaps > 0 && entry.File == "" && bytes.HasPrefix(head[offset:], []byte("- ")) && offset > 0 && !endsWithGap(head[:offset-1]) {
			finding := p.report(p.head.layout.Changelog, entry.Line, "empty line "+entrySubject(entry), "No empty line stands before the new %s, as one does between the others. Add one.", entry.Name())
			finding.Severity, finding.fix = config.Warning, func(line string) (string, bool) { return "\n" + line + "\n", true }
		}
	}
}

func endsWithEntry(text []byte) bool {
	return bytes.HasPrefix(text, []byte("- ")) || bytes.Contains(text, []byte("\n- "))
}

// endsWithGap reports whether a blank line is among the blank and comment lines that end a text, whose last line has no newline.
func endsWithGap(text []byte) bool {
	for {
		at := bytes.LastIndexByte(text, '\n')
		last := bytes.TrimSpace(text[at+1:])
		if len(last) == 0 || last[0] != '#' || at < 0 {
			return len(last) == 0
		}
		text = text[:at]
	}
}

func lacksNewline(data []byte) bool { return len(data) > 0 && data[len(data)-1] != '\n' }

var changelogKey = Rule{
	ID: "changelog-key", Level: config.Error,
	Doc: "A new entry's key or pattern matches no config. A `retired` entry's keys, and `retired-keys`, must exist at base and be gone at head.",
	run: func(p *ruleRun) {
		if !p.matrixWhole {
			return
		}
		for _, entry := range p.log.New {
			for _, key := range entry.Keys() {
				p.checkKey(p.fileOf(entry), key, entry.Has("retired"))
			}
			for _, key := range entry.RetiredKeys() {
				p.checkKey(p.fileOf(entry), key, true)
			}
		}
	},
}

func (p *ruleRun) checkKey(file string, key *yamlx.Node, retired bool) {
	atBase, atHead := p.base.matrix.Match(key.Text), p.head.matrix.Match(key.Text)
	report := func(format string, args ...any) *Finding {
		return p.report(file, key.Line, key.Text, format, append([]any{quote(key.Text)}, args...)...).
			isAbout(key.Text, fmt.Sprint(retired, len(atBase) > 0, len(atHead) > 0))
	}
	switch {
	case retired && len(atHead) > 0:
		report("%s is retired by this entry, but %s still defines %s. Remove the config, or drop `retired`.", quote(atHead[0].Path), quote(atHead[0].Key))
	case retired && len(atBase) == 0 && len(p.unread) == 0:
		report("%s matches no config at base, so there is nothing to retire. %s", p.keyCure(key.Text, p.base.matrix))
	case retired || len(atHead) > 0:
	case len(atBase) > 0:
		report("%s matches only configs that this change removes. Drop the key, or list it in an entry with `retired: true`.")
	default:
		finding := report("%s matches no config. %s", p.keyCure(key.Text, p.head.matrix))
		keys := p.candidates(p.head.matrix)
		// A key that is one digit off may be right, and its config forgotten.
		if nearest, _ := spell.Nearest(key.Text, keys, 2); nearest != "" && spell.IsOnly(key.Text, nearest, keys) && slices.Equal(number().FindAllString(key.Text, -1), number().FindAllString(nearest, -1)) {
			finding.fix = replacing(key.Text, nearest)
		}
	}
}

// candidates are the keys to suggest from. The search is slow, so only the first findings get one.
func (p *ruleRun) candidates(m *matrix.Matrix) []string {
	const mostHints = 20
	if len(p.findings) > mostHints {
		return nil
	}
	return m.Keys()
}

func (p *ruleRun) keyCure(key string, m *matrix.Matrix) string {
	if cause := yamlx.FullWidth(key); cause != "" {
		return strings.TrimSpace(cause)
	}
	if nearest, _ := spell.Nearest(key, p.candidates(m), max(len(key)/2, 2)); nearest != "" {
		return fmt.Sprintf("Did you mean %s?", quote(nearest))
	}
	return "Use a top-level key of a master; `sweepgate matrix` lists them."
}

// LinkRule is the id of the rule that ties an entry to its pull request.
const LinkRule = "changelog-link"

var changelogLink = Rule{
	ID: LinkRule, Level: config.Warning,
	Doc: "A new entry's `pr-link` is not `https://HOST/OWNER/NAME/pull/N` with this pull request's number. The placeholder `XXX`, alone or after `/pull/`, is a notice. Without `--pr`, only the form is checked. " +
		"The same goes for an entry file's name. It also fires when an old entry's link becomes this pull request's, beside a new entry.",
	run: func(p *ruleRun) {
		for _, entry := range p.log.New {
			if link := entry.Source.Get("pr-link"); entry.File != "" {
				p.checkEntryFileName(entry.File)
			} else if link.Is(yamlx.String) && strings.TrimSpace(link.Text) != "" {
				p.checkLink(entry, link)
			}
		}
		for _, old := range p.log.Relinked {
			if p.takesOldLink(old) {
				p.report(p.head.layout.Changelog, old.Head.Source.Get("pr-link").Line, "old "+old.Base.Source.Canonical(),
					"The old %s now links this pull request, which has an entry of its own. Put back %s.", old.Base.Name(), quote(old.Base.Link())).fix = replacing(old.Head.Link(), old.Base.Link())
			}
		}
	},
}

// takesOldLink goes by the new entries' links where the pull request's number is not known.
func (p *ruleRun) takesOldLink(old changelog.Pair) bool {
	number, isLink := changelog.LinkNumber(old.Head.Link())
	before, _ := changelog.LinkNumber(old.Base.Link())
	return isLink && number != before && slices.ContainsFunc(p.log.New, func(entry changelog.Entry) bool {
		own, _ := changelog.LinkNumber(entry.Link())
		return number == cmp.Or(p.PR, own)
	})
}

func (p *ruleRun) checkLink(entry changelog.Entry, link *yamlx.Node) {
	wanted := "`https://HOST/OWNER/NAME/pull/NUMBER`"
	if p.PR > 0 {
		wanted = fmt.Sprintf("this pull request's address, which ends in `/pull/%d`", p.PR)
	}
	report := func(problem string) *Finding {
		finding := p.report(p.head.layout.Changelog, link.Line, entrySubject(entry), "The link %s %s. Make it %s.", quote(link.Text), problem, wanted).
			isAbout(entrySubject(entry), link.Text)
		if address := cmp.Or(p.RepoURL, changelog.RepositoryURL(p.reader.text(p.Head, p.head.layout.Changelog))); address != "" && p.PR > 0 {
			finding.fix = replacing(link.Text, fmt.Sprintf("%s/pull/%d", address, p.PR))
		}
		return finding
	}
	switch number, wellFormed := changelog.LinkNumber(link.Text); {
	case changelog.IsPlaceholder(link.Text):
		report("is a placeholder").Severity = config.Notice
	case !wellFormed:
		report("is not the plain address of a pull request")
	case p.PR > 0 && number != p.PR:
		report(fmt.Sprintf("names PR %d, not this one", number))
	}
}

// firstEditedLine returns a line whose edit made a point new, so that a finding
// there falls inside the pull request's diff.
func (c *change) firstEditedLine(point matrix.Point) int {
	old := c.base.matrix.Config(point.Row.Config)
	if old == nil {
		return c.head.matrix.Config(point.Row.Config).Line
	}
	if at := slices.IndexFunc(c.diff.Changed, func(change matrix.Change) bool { return change.Head == point }); at >= 0 {
		for _, difference := range c.diff.Changed[at].Differences {
			if difference.Head != nil {
				return difference.Head.Line
			}
		}
	}
	return point.Line
}

func configOf(point matrix.Point) string { return point.Row.Config }

func curveOf(point matrix.Point) matrix.Curve { return point.Row.Curve }
