package merge

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// maxHolds keeps the summary and the stored request short.
const maxHolds = 5

// holdsFor returns the waits for the unwaived findings of the tree that a merge would land.
// A wrong link holds the merge at any level, because it would tie the results to another pull request.
func holdsFor(findings []review.Finding) []Wait {
	var holds []Wait
	for _, finding := range findings {
		if finding.Rule == review.LinkRule {
			holds = append(holds, Wait{Reason: WrongLink, Names: []string{finding.Path}, Detail: finding.Message})
		} else if finding.Severity == config.Error {
			holds = append(holds, Wait{Reason: WouldBreak, Names: []string{finding.Rule, finding.Path}, Detail: finding.Message})
		}
	}
	return holds[:min(len(holds), maxHolds)]
}

// findHolds looks for faults in what a merge of the head would land. It skips a head
// that must be synced or fixed first, because that head is never merged.
func (d *syncDraft) findHolds(ctx context.Context, f SyncFacts) error {
	target, waivers := &d.target, f.Waivers
	if target.AlwaysNeedsSync() || waivers.BlocksSweep(f.Report.Findings) {
		return nil
	}
	report, err := d.reviewMerged(ctx, f)
	if errors.Is(err, conflict.ErrNeedsGit) {
		target.ResultUnknown = true
		return nil
	}
	if err != nil {
		return err
	}
	// The author can write an ignore comment, so only a waiver lets a wrong link pass.
	target.Holds = holdsFor(waivers.Unwaived(slices.Concat(report.Findings, report.Ignored)))
	if f.Input.Settings.Merge.Method != config.Rebase || len(report.Changelog.Entries) == 0 {
		return nil
	}
	commit, err := d.findMergeThatLinks(ctx, f)
	if commit != "" {
		target.Holds = append(target.Holds, Wait{Reason: RebaseLosesLink, Detail: commit})
	}
	return err
}

// reviewMerged reviews the merge as a change to the target's tip, so it finds only faults that the target does not have yet.
func (d *syncDraft) reviewMerged(ctx context.Context, f SyncFacts) (_ *review.Report, err error) {
	if !d.target.Moved {
		return f.Report, nil
	}
	in := f.Input
	in.Base = d.tip
	if in.Head, err = conflict.Merged(ctx, d.base, d.tip, d.head); err != nil {
		return nil, err
	}
	return review.Run(ctx, in)
}

// findMergeThatLinks returns a merge commit that has more links to the pull request than any of its parents, or "".
func (d *syncDraft) findMergeThatLinks(ctx context.Context, f SyncFacts) (string, error) {
	for _, commit := range f.Merges {
		var counts []int
		for _, sha := range append([]string{commit.SHA}, commit.Parents...) {
			count, err := d.countLinks(ctx, f, sha)
			if err != nil {
				return "", err
			}
			counts = append(counts, count)
		}
		if counts[0] > slices.Max(counts[1:]) {
			return commit.SHA, nil
		}
	}
	return "", nil
}

// countLinks counts a commit's entries that name the pull request. Where the list is frozen, only the entry file counts.
func (d *syncDraft) countLinks(ctx context.Context, f SyncFacts, sha string) (int, error) {
	commit, err := f.ReadCommit(ctx, sha)
	if err != nil {
		return 0, err
	}
	list := d.changelogOf(commit)
	switch {
	case d.entryFolder != "" && commit.Has(d.entryFile()):
		return 1, nil
	case d.entryFolder != "" || !commit.Has(list.path):
		return 0, nil
	}
	text, err := commit.Read(ctx, list.path)
	link := regexp.MustCompile(fmt.Sprintf(`pr-link:\s*\S*/pull/%d\b`, d.pr.Number))
	return len(link.FindAll(text, -1)), err
}
