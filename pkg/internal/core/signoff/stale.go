package signoff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/approval"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// Changes lists what differs between the signed version and the current one. Any such change ends the sign-off.
// It compares each version with its own base, so a merge from main changes nothing.
// link is as in approval.Edits. policyFiles are the settings and the checklist.
func Changes(ctx context.Context, signed, now approval.Version, link string, owners Owners, policyFiles ...string) ([]string, error) {
	edited, err := approval.Edits(ctx, signed, now, link)
	if err != nil {
		return nil, err
	}
	var changes, guarded, others []string
	if configs := differing(matrixFacts(signed.Report), matrixFacts(now.Report)); len(configs) > 0 {
		changes = append(changes, "the matrix diff of "+some(configs))
	}
	if keys := differing(entryOptions(signed.Report), entryOptions(now.Report)); len(keys) > 0 {
		changes = append(changes, "the entries or their options for "+some(keys))
	}
	if removed := differing(removedWorkloads(signed.Report), removedWorkloads(now.Report)); len(removed) > 0 {
		changes = append(changes, "the removal of "+some(removed))
	}
	policyFiles = slices.Concat(policyFiles, OwnersPlaces())
	for _, path := range edited {
		_, hasOwners := owners.of(path)
		isLinkOrSubmodule := now.Head.HasEntry(path) && !now.Head.Has(path)
		isGuarded := hasOwners || isLinkOrSubmodule || slices.Contains(policyFiles, path) || strings.Contains("/"+path, "/docs/waiver/")
		if !isGuarded {
			if !isRead(now, path) && !strings.HasSuffix(path, ".md") {
				others = append(others, path)
			}
			continue
		}
		before, errBefore := edit(ctx, signed, path)
		after, errAfter := edit(ctx, now, path)
		if err := errors.Join(errBefore, errAfter); err != nil {
			return nil, err
		}
		if !slices.Equal(before, after) {
			guarded = append(guarded, path)
		}
	}
	if len(guarded) > 0 {
		changes = append(changes, some(guarded))
	}
	if signed.Report.SweepKey == now.Report.SweepKey {
		return changes, nil
	}
	switch {
	case len(others) > 0:
		changes = append(changes, some(others))
	case len(changes) == 0:
		changes = append(changes, "what the sweep measures")
	}
	return changes, nil
}

// isRead reports whether the review parses the file. The order of its lines can then be ignored.
func isRead(v approval.Version, path string) bool {
	isEntry := slices.ContainsFunc(v.Report.Changelog.Entries, func(entry changelog.Entry) bool { return entry.File == path })
	return isEntry || path == v.Report.Changelog.Path || slices.ContainsFunc(v.Report.HeadMatrix.Configs, func(c *matrix.Config) bool { return c.Path == path })
}

// edit returns, sorted, the lines that the version adds to a file and removes from it, and the file's modes.
func edit(ctx context.Context, v approval.Version, path string) (lines []string, err error) {
	if v.Base.Entry(path) == v.Head.Entry(path) {
		return nil, nil
	}
	texts, _, err := approval.Texts(ctx, path, v.Base, v.Head)
	if err != nil {
		return nil, err
	}
	add := func(prefix string, changed []string) {
		lines = append(lines, group.Map(changed, func(line string) string { return prefix + line })...)
	}
	lines = append(lines, "mode "+v.Base.Entry(path).Mode+" "+v.Head.Entry(path).Mode)
	if isRead(v, path) {
		add("-", group.Introduced(linesOf(texts[1]), linesOf(texts[0]), group.Self))
		add("+", group.Introduced(linesOf(texts[0]), linesOf(texts[1]), group.Self))
		return slices.Sorted(slices.Values(lines)), nil
	}
	for _, hunk := range udiff.Lines(texts[0], texts[1]) {
		// In a document, the same line means something else under another heading.
		above := "\n" + texts[0][:hunk.Start]
		heading, _, _ := strings.Cut(above[strings.LastIndex(above, "\n#")+1:], "\n")
		if !strings.HasPrefix(heading, "#") {
			heading = ""
		}
		add(heading+"\n-", linesOf(texts[0][hunk.Start:hunk.End]))
		add(heading+"\n+", linesOf(hunk.New))
	}
	return slices.Sorted(slices.Values(lines)), nil
}

func linesOf(text string) []string { return slices.Collect(strings.Lines(text)) }

// fact is one thing that a change does to a config, a key or a workload.
type fact struct{ name, text string }

func matrixFacts(r *review.Report) []fact {
	of := func(kind string, points []matrix.Point) []fact {
		return group.Map(points, func(point matrix.Point) fact { return fact{point.Row.Config, kind + point.ID().String()} })
	}
	replaced := group.Map(r.Diff.Changed, func(change matrix.Change) matrix.Point { return change.Base })
	return slices.Concat(of("new", r.Diff.New()), of("gone", r.Diff.Removed), of("gone", replaced), of("touched", r.Diff.Touched))
}

// removedWorkloads returns the workloads that the change deletes. They do not run, so the sweep's key leaves them out.
func removedWorkloads(r *review.Report) (facts []fact) {
	for _, change := range cmp.Or(r.Workloads, &workload.Diff{}).Changes {
		if change.Kind == workload.Removed {
			facts = append(facts, fact{name: change.Path})
		}
	}
	return facts
}

// entryOptions returns each key of each new entry, with that entry's options.
func entryOptions(r *review.Report) (facts []fact) {
	for _, entry := range r.Changelog.Entries {
		var options []string
		for _, field := range entry.Source.Fields() {
			if !slices.Contains([]string{"config-keys", "description", "pr-link"}, field.Key) && field.Value.String() != "false" {
				options = append(options, field.Key+field.Value.Canonical())
			}
		}
		slices.Sort(options)
		for _, key := range entry.Keys() {
			facts = append(facts, fact{key.Text, strings.Join(options, " ")})
		}
	}
	return facts
}

// differing returns, sorted, the names of the facts that only one of two lists has.
func differing(a, b []fact) []string {
	inA, inB := group.Set(a, group.Self), group.Set(b, group.Self)
	onlyOne := group.Filter(slices.Concat(a, b), func(f fact) bool { return inA[f] != inB[f] })
	return slices.Sorted(maps.Keys(group.Set(onlyOne, func(f fact) string { return f.name })))
}

func some(names []string) string { return wording.Some(quoteEach(names), 5) }
