package review

import (
	"cmp"
	"path"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// entryFiles is what a change does to the folder in which each pull request has its own entry.
type entryFiles struct {
	// added are paths at head, and rewritten are paths at base.
	added, rewritten []string
	// inList are the new entries that were appended to the frozen list.
	inList []changelog.Entry
}

// readEntryFiles adds to the new entries. Files are matched by name, as the whole folder may move.
func (c *change) readEntryFiles() {
	before, after := c.base.layout.EntryFolder, c.head.layout.EntryFolder
	if before == "" {
		return
	}
	c.entryFiles.inList = slices.Clone(c.log.New)
	for _, file := range c.changed {
		old, now := path.Join(before, path.Base(file)), path.Join(cmp.Or(after, before), path.Base(file))
		switch {
		case changelog.IsEntryFile(before, file) && c.Base.Has(file) && c.Base.BlobID(file) != c.Head.BlobID(now):
			c.entryFiles.rewritten = append(c.entryFiles.rewritten, file)
		case changelog.IsEntryFile(after, file) && c.Head.Has(file) && !c.Base.Has(old):
			c.entryFiles.added = append(c.entryFiles.added, file)
		}
	}
	for _, file := range c.entryFiles.added {
		parsed := c.reader.yaml(c.Head, file)
		if parsed.fault != nil {
			c.faults[file], c.unread, c.logRead = parsed.fault, append(c.unread, file), false
			continue
		}
		source := cmp.Or(parsed.Root, &yamlx.Node{})
		c.log.New = append(c.log.New, changelog.Entry{Line: max(source.Line, 1), Source: source, File: file})
	}
}

// fileOf returns the head's file that a new entry stands in.
func (c *change) fileOf(entry changelog.Entry) string {
	return cmp.Or(entry.File, c.head.layout.Changelog)
}

// ownEntryFile is where this pull request's entry belongs, or "" if that is the list.
func (c *change) ownEntryFile() string {
	if c.base.layout.EntryFolder == "" {
		return ""
	}
	return path.Join(cmp.Or(c.head.layout.EntryFolder, c.base.layout.EntryFolder), changelog.FileName(c.PR))
}

func (p *ruleRun) reportRewrittenEntryFiles() {
	for _, file := range p.entryFiles.rewritten {
		what := "deleted or renamed"
		if p.Head.Has(file) {
			what = "edited"
		}
		p.report(file, 1, path.Base(file), "The merged entry file %s is %s. Put what is new into this pull request's own entry, then run `sweepgate fix --restore`.", quote(file), what).
			isAbout(path.Base(file), p.Head.BlobID(file))
	}
}

func (p *ruleRun) reportMisplacedEntries() {
	for _, entry := range p.entryFiles.inList {
		p.report(p.head.layout.Changelog, entry.Line, entrySubject(entry), "The list is frozen, so the new %s belongs in %s. `sweepgate fix` moves it.", entry.Name(), quote(p.ownEntryFile()))
	}
}

func (p *ruleRun) checkEntryFileName(file string) {
	wanted := "after the pull request, as in `123.yaml`"
	if p.PR > 0 {
		wanted = quote(changelog.FileName(p.PR))
	}
	name := path.Base(file)
	isNumber := name == number().FindString(name)+".yaml"
	switch {
	case changelog.HasPlaceholderName(file):
		p.report(file, 1, "file name", "The entry file's name is a placeholder. Name it %s; `sweepgate fix --pr N` does that.", wanted).Severity = config.Notice
	case !isNumber || p.PR > 0 && name != changelog.FileName(p.PR):
		p.report(file, 1, name, "The entry file is named %s, and its name is all that links it to this pull request. Name it %s.", quote(name), wanted)
	}
}
