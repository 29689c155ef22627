package approval

import (
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// holdsEntries reports whether a file is the changelog, or an entry file that the version adds.
func (v Version) holdsEntries(path string) bool {
	log := v.Report.Changelog
	return path == log.Path || slices.ContainsFunc(log.Entries, func(entry changelog.Entry) bool { return entry.File == path })
}

// onlyRepaired reports whether both versions add the same entries, and the newer one adds and
// removes no line that the approved one did not. The entries may have moved and gained their link.
func onlyRepaired(ctx context.Context, approved, now Version, files []string, link string) (bool, error) {
	if !slices.Equal(approved.entriesWithoutLinks(), now.entriesWithoutLinks()) {
		return false, nil
	}
	allowed, readable, err := approved.changedLines(ctx, files)
	if !readable {
		return false, err
	}
	allowed["+pr-link: "+link] += len(now.Report.Changelog.Entries)
	changed, readable, err := now.changedLines(ctx, files)
	for line, count := range changed {
		if count > allowed[line] {
			return false, nil
		}
	}
	return readable, err
}

func (v Version) entriesWithoutLinks() []string {
	var entries []string
	for _, entry := range v.Report.Changelog.Entries {
		fields := slices.DeleteFunc(slices.Clone(entry.Source.Fields()), func(field yamlx.Pair) bool { return field.Key == "pr-link" })
		entries = append(entries, (&yamlx.Node{Kind: yamlx.Map, Pairs: fields}).Canonical())
	}
	return entries
}

// changedLines counts the lines that the version adds ("+…") to some files and removes ("-…") from them.
// It ignores empty lines, indentation, list dashes and the quotes around a link, which a repair may change.
func (v Version) changedLines(ctx context.Context, files []string) (counts map[string]int, readable bool, err error) {
	counts = map[string]int{}
	count := func(sign, text string) {
		for line := range strings.Lines(text) {
			line = strings.TrimPrefix(strings.TrimSpace(line), "- ")
			if strings.HasPrefix(line, "pr-link:") {
				line = strings.NewReplacer(`"`, "", `'`, "").Replace(line)
			}
			if line != "" {
				counts[sign+line]++
			}
		}
	}
	for _, file := range files {
		if v.Base.Entry(file) == v.Head.Entry(file) {
			continue
		}
		after, readable, err := readAll(ctx, file, v.Head)
		before := []string{""}
		if readable && v.Base.Has(file) {
			before, readable, err = readAll(ctx, file, v.Base)
		}
		if !readable {
			return nil, false, err
		}
		for _, edit := range udiff.Lines(before[0], after[0]) {
			count("-", before[0][edit.Start:edit.End])
			count("+", edit.New)
		}
	}
	return counts, true, nil
}
