package signoff

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/approval"
	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/workload"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
)

// Changes lists the changes that void a sign-off of one version for another version that writers pushed.
// It compares each version with its own base, so a merge from main changes nothing. policyFiles are the settings and the checklist.
func Changes(ctx context.Context, signed, now approval.Version, owners Owners, policyFiles ...string) ([]string, error) {
	var changes, guarded, others []string
	if configs := differing(diffByConfig(signed.Report), diffByConfig(now.Report)); len(configs) > 0 {
		changes = append(changes, "the matrix diff of "+some(configs))
	}
	if keys := differing(optionsByKey(signed.Report), optionsByKey(now.Report)); len(keys) > 0 {
		changes = append(changes, "the entries or their options for "+some(keys))
	}
	if removed := differing(removedWorkloads(signed.Report), removedWorkloads(now.Report)); len(removed) > 0 {
		changes = append(changes, "the removal of "+some(removed))
	}
	policyFiles = slices.Concat(policyFiles, OwnersPlaces())
	for _, path := range approval.Paths(signed, now) {
		if signed.Head.Entry(path) == now.Head.Entry(path) && signed.Base.Entry(path) == now.Base.Entry(path) {
			continue
		}
		_, hasOwners := owners.of(path)
		isLinkOrSubmodule := now.Head.Entry(path).ID != "" && !now.Head.Has(path)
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
		if !maps.Equal(before, after) {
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

// edit counts the lines that the version adds to a file and takes from it.
func edit(ctx context.Context, v approval.Version, path string) (map[string]int, error) {
	counts := map[string]int{}
	if v.Base.Entry(path) == v.Head.Entry(path) {
		return counts, nil
	}
	counts[fmt.Sprintf("mode %s %s", v.Base.Entry(path).Mode, v.Head.Entry(path).Mode)]++
	var texts [2]string
	for i, commit := range []*repo.Commit{v.Base, v.Head} {
		texts[i] = commit.Entry(path).ID // stands for what has no readable content
		if commit.Has(path) {
			data, err := commit.Read(ctx, path)
			if err == nil {
				texts[i] = string(data)
			} else if !errors.Is(err, repo.ErrTooLarge) {
				return nil, err
			}
		}
	}
	count := func(sign, text string, step int) {
		for line := range strings.Lines(text) {
			counts[sign+line] += step
			if counts[sign+line] == 0 {
				delete(counts, sign+line)
			}
		}
	}
	if isRead(v, path) {
		count("±", texts[0], -1)
		count("±", texts[1], 1)
		return counts, nil
	}
	for _, hunk := range udiff.Lines(texts[0], texts[1]) {
		// In a document, the same line means something else under another heading.
		above := "\n" + texts[0][:hunk.Start]
		heading, _, _ := strings.Cut(above[strings.LastIndex(above, "\n#")+1:], "\n")
		if !strings.HasPrefix(heading, "#") {
			heading = ""
		}
		count(heading+"\n-", texts[0][hunk.Start:hunk.End], 1)
		count(heading+"\n+", hunk.New, 1)
	}
	return counts, nil
}

func diffByConfig(r *review.Report) map[string][]string {
	lines := map[string][]string{}
	add := func(kind string, points ...matrix.Point) {
		for _, point := range points {
			lines[point.Row.Config] = append(lines[point.Row.Config], kind+point.ID().String())
		}
	}
	add("new", r.Diff.New()...)
	add("gone", r.Diff.Removed...)
	add("touched", r.Diff.Touched...)
	for _, change := range r.Diff.Changed {
		add("gone", change.Base)
	}
	return lines
}

// removedWorkloads returns the workloads that the change deletes. They do not run, so the sweep's key leaves them out.
func removedWorkloads(r *review.Report) map[string][]string {
	lines := map[string][]string{}
	if r.Workloads == nil {
		return lines
	}
	for _, change := range r.Workloads.Changes {
		if change.Kind == workload.Removed {
			lines[change.Path] = []string{"gone"}
		}
	}
	return lines
}

func optionsByKey(r *review.Report) map[string][]string {
	lines := map[string][]string{}
	for _, entry := range r.Changelog.Entries {
		var options []string
		for _, field := range entry.Source.Fields() {
			if !slices.Contains([]string{"config-keys", "description", "pr-link"}, field.Key) && field.Value.String() != "false" {
				options = append(options, field.Key+field.Value.Canonical())
			}
		}
		slices.Sort(options)
		for _, key := range entry.Keys() {
			lines[key.Text] = append(lines[key.Text], strings.Join(options, " "))
		}
	}
	return lines
}

// differing returns the keys whose sets of lines differ.
func differing(a, b map[string][]string) []string {
	set := func(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }
	keys := set(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))
	return slices.DeleteFunc(keys, func(key string) bool { return slices.Equal(set(a[key]), set(b[key])) })
}

func some(names []string) string { return wording.Some(quoteEach(names), 5) }

// VoidAll returns the state in which no text so far counts as a sign-off, as after a retargeting.
func (s State) VoidAll() State {
	s.Texts, s.Guessed = maps.Clone(s.Texts), false
	for key, text := range s.Texts {
		text.Retargeted = true
		s.Texts[key] = text
	}
	return s
}
