package review

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

var yamlSyntax = Rule{
	ID: "yaml-syntax", Level: config.Error,
	Doc: "The changelog, a master, the runners file, a changed workload, or a recipe behind a changed point does not parse. Nothing else is reported about that file.",
	run: func(p *ruleRun) { p.reportFaults(false) },
}

// LimitRule is the id of the one rule that cannot be turned down or waived.
const LimitRule = "input-limit"

var inputLimit = Rule{
	ID: LimitRule, Level: config.Error,
	Doc: "A file or the whole change is past one of the limits, which lie far above real use. As nothing is then known of what was not read, it cannot be turned down or waived.",
	run: func(p *ruleRun) { p.reportFaults(true) },
}

func (p *ruleRun) reportFaults(limit bool) {
	for _, file := range slices.Sorted(maps.Keys(p.faults)) {
		if fault := p.faults[file]; fault.Limit == limit && !p.markerStandsIn(file) {
			p.report(file, fault.Line, file+fault.Message, "%s", fault.Message).isAbout(file, string(lineOf(p.reader.text(p.Head, file), max(fault.Line, 1))))
		}
	}
}

func (c *change) markerStandsIn(file string) bool {
	_, marked := c.markers[file]
	return marked && c.Settings.Rules["conflict-marker"] != config.Off
}

var conflictMarker = Rule{
	ID: "conflict-marker", Level: config.Error,
	Doc: "A changed text file gains a line that opens with seven `<` or `>`. The file gets no `yaml-syntax` finding beside it.",
	run: func(p *ruleRun) {
		for _, file := range slices.Sorted(maps.Keys(p.markers)) {
			found := p.markers[file]
			if found.unreadable {
				p.report(file, 1, file, "%s cannot be read, so it was not searched for conflict markers. In a partial clone, fetch it.", quote(file)).Severity = config.Notice
				continue
			}
			cure := "Keep the lines that you want, and remove the markers."
			if file == p.head.layout.Changelog {
				cure = "Run `sweepgate fix`, which keeps both sides' entries."
			}
			p.report(file, found.line, file, "%s is left over from a merge conflict. %s", quote(found.text), cure).isAbout(file, found.text)
		}
	},
}

// marker is the first conflict marker that a file gains.
type marker struct {
	line int
	text string
	// unreadable is set for a file whose content cannot be had.
	unreadable bool
}

func (c *change) findMarker(file string) marker {
	data, readable := c.reader.textIfReadable(c.Head, file)
	if !readable {
		return marker{unreadable: true}
	}
	found := markersIn(data)
	if len(found) == 0 {
		return marker{}
	}
	old := markersIn(c.reader.text(c.Base, c.basePath(file)))
	return cmp.Or(group.Introduced(old, found, func(m marker) string { return m.text })...)
}

// basePath returns where a head file was at base, following a plain move.
func (c *change) basePath(file string) string {
	if c.Base.Has(file) {
		return file
	}
	for _, old := range c.changed {
		if !c.Head.Has(old) && (c.Base.BlobID(old) == c.Head.BlobID(file) || path.Base(old) == path.Base(file)) {
			return old
		}
	}
	return ""
}

func markersIn(data []byte) []marker {
	const sniffed = 8000 // as far as git looks to tell a binary file
	if bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0 {
		return nil
	}
	var found []marker
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
			found = append(found, marker{line: number, text: string(bytes.TrimSpace(line))})
		}
	}
	return found
}

var duplicateKey = Rule{
	ID: "duplicate-key", Level: config.Error,
	Doc: "A mapping repeats a key, or two masters define one config. YAML keeps the last value and drops the other without a word. In a recipe, a repeat with the same value is only a notice.",
	run: func(p *ruleRun) {
		for i, file := range p.head.layout.Masters {
			if _, old := p.base.sameName(file); old.fault == nil {
				p.reportRepeats(file, yamlx.NewDuplicates(p.base.masterRepeats(), p.head.masters[i].Duplicates))
			}
		}
		if line := p.lineWithoutDash(); line > 0 {
			p.report(p.head.layout.Changelog, line, "dash", "This entry lacks its `- `, so its fields replace those of the entry above. Start the line with `- `; `sweepgate fix` does that.")
		} else {
			p.reportRepeats(p.head.layout.Changelog, p.log.Duplicates)
		}
		others := []string{p.head.layout.Runners}
		others = append(others, p.entryFiles.added...)
		for _, use := range p.recipes {
			others = append(others, use.file)
		}
		slices.Sort(others)
		for _, file := range slices.Compact(others) {
			if repeats := p.reader.yaml(p.Head, file).Duplicates; len(repeats) > 0 {
				p.reportRepeats(file, yamlx.NewDuplicates(p.reader.yaml(p.Base, p.basePath(file)).Duplicates, repeats))
			}
		}
		p.reportSharedKeys()
	},
}

// lineWithoutDash returns that of the first new entry that lacks its `- `, or 0.
func (p *ruleRun) lineWithoutDash() int {
	if len(p.log.Duplicates) == 0 {
		return 0 // without reading the file
	}
	return cmp.Or(changelog.LinesWithoutDash(p.reader.text(p.Head, p.head.layout.Changelog), p.log.Duplicates)...)
}

// masterRepeats pools the repeats of all masters, as a config may move between them.
func (s *side) masterRepeats() []yamlx.Duplicate {
	var repeats []yamlx.Duplicate
	for _, file := range s.masters {
		repeats = append(repeats, file.Duplicates...)
	}
	return repeats
}

func (p *ruleRun) reportRepeats(file string, repeats []yamlx.Duplicate) {
	for _, repeat := range repeats {
		finding := p.report(file, repeat.Line, path.Base(file)+repeat.Under+"."+repeat.Key,
			"%s is also given on line %d, and only the last one counts. Remove or rename one.", quote(repeat.Key), repeat.FirstLine).
			isAbout(path.Base(file), repeat.Under, repeat.Key, strconv.FormatBool(repeat.SameValue))
		if repeat.SameValue && repeat.Line != repeat.FirstLine {
			finding.fix = deletingField(repeat.Key)
		}
		if repeat.SameValue && slices.ContainsFunc(p.recipes, func(use recipeUse) bool { return use.file == file }) {
			finding.Severity = config.Notice
		}
	}
}

func (p *ruleRun) reportSharedKeys() {
	before, after := p.base.definitions(), p.head.definitions()
	for _, key := range slices.Sorted(maps.Keys(after)) {
		configs := after[key]
		if len(configs) < 2 || len(configs) <= len(before[key]) {
			continue
		}
		first, second := configs[0], configs[len(configs)-1]
		if len(before[key]) > 0 && path.Base(before[key][0].Path) == path.Base(second.Path) {
			first, second = second, first // point at the newcomer
		}
		p.report(second.Path, second.Line, key, "The config %s is also defined in %s, line %d. Remove or rename one.", quote(key), quote(first.Path), first.Line)
	}
}

func (s *side) definitions() map[string][]*matrix.Config {
	byKey := map[string][]*matrix.Config{}
	for _, file := range s.masters {
		if file.master == nil {
			continue
		}
		for _, cfg := range file.master.Configs {
			byKey[cfg.Key] = append(byKey[cfg.Key], cfg)
		}
	}
	return byKey
}

var settingsInvalid = Rule{
	ID: "settings-invalid", Level: config.Error,
	Doc: "The change edits `.github/sweepgate.yaml` and leaves a mistake in it, which would stop every review once merged.",
	run: func(p *ruleRun) {
		if !EditsSettings(p.Base, p.Head) || p.markerStandsIn(config.Path) {
			return
		}
		_, err := config.Load(p.reader.ctx, p.Head, p.ruleIDs)
		mistakes, ok := errors.AsType[config.Mistakes](err)
		if err != nil && !ok {
			p.reader.fail(err)
		}
		for _, mistake := range mistakes {
			p.report(config.Path, mistake.Line, mistake.Message, "%s", mistake.Message).isAbout(quotesIn(mistake.Message))
		}
	},
}
