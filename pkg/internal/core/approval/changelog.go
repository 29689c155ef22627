package approval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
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
	allowed, errBefore := approved.changedLines(ctx, files)
	changed, errNow := now.changedLines(ctx, files)
	if err := cmp.Or(errBefore, errNow); err != nil {
		return false, err
	}
	allowed = append(allowed, slices.Repeat([]string{"+pr-link: " + link}, len(now.Report.Changelog.Entries))...)
	return len(group.Introduced(allowed, changed, group.Self)) == 0, nil
}

func (v Version) entriesWithoutLinks() []string {
	return group.Map(v.Report.Changelog.Entries, func(entry changelog.Entry) string { return entry.Source.Without("pr-link").Canonical() })
}

// changedLines returns the lines that the version adds ("+…") to some files and removes ("-…") from them.
// It ignores empty lines, indentation, list dashes and the quotes around a link, which a repair may change.
func (v Version) changedLines(ctx context.Context, files []string) (lines []string, err error) {
	add := func(sign, text string) {
		for line := range strings.Lines(text) {
			line = strings.TrimPrefix(strings.TrimSpace(line), "- ")
			if strings.HasPrefix(line, "pr-link:") {
				line = strings.NewReplacer(`"`, "", `'`, "").Replace(line)
			}
			if line != "" {
				lines = append(lines, sign+line)
			}
		}
	}
	for _, file := range group.Filter(files, func(file string) bool { return v.Base.Entry(file) != v.Head.Entry(file) }) {
		texts, _, err := Texts(ctx, file, v.Base, v.Head)
		if err != nil {
			return nil, err
		}
		for _, edit := range udiff.Lines(texts[0], texts[1]) {
			add("-", texts[0][edit.Start:edit.End])
			add("+", edit.New)
		}
	}
	return lines, nil
}
