package reconcile

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// findHolds looks for faults in what a merge of the head would land. It skips a head
// that must be synced or fixed first, because that head is never merged.
func (t *task) findHolds(ctx context.Context, c change, d *syncDraft) error {
	target, waivers := &d.target, t.stored.State.Sweep.Waivers
	if target.AlwaysNeedsSync() || waivers.BlocksAny(c.report.Findings) {
		return nil
	}
	report, err := reviewMerged(ctx, c, d)
	if errors.Is(err, conflict.ErrNeedsGit) {
		target.ResultUnknown = true
		return nil
	}
	if err != nil {
		return err
	}
	target.Holds = merge.HoldsFor(waivers.Unwaived(report.Findings))
	if c.input.Settings.Merge.Method != config.Rebase || len(report.Changelog.Entries) == 0 {
		return nil
	}
	commit, err := t.findMergeThatLinks(ctx, c.comparison.Merges, d)
	if commit != "" {
		target.Holds = append(target.Holds, merge.Wait{Reason: merge.RebaseLosesLink, Detail: commit})
	}
	return err
}

// reviewMerged reviews the merge as a change to the target's tip, so it finds only faults that the target does not have yet.
func reviewMerged(ctx context.Context, c change, d *syncDraft) (_ *review.Report, err error) {
	if !d.target.Moved {
		return c.report, nil
	}
	in := c.input
	in.Base = d.tip
	if in.Head, err = conflict.Merged(ctx, d.base, d.tip, d.head); err != nil {
		return nil, err
	}
	return review.Run(ctx, in)
}

// findMergeThatLinks returns a merge commit that has more links to the pull request than any of its parents, or "".
func (t *task) findMergeThatLinks(ctx context.Context, merges []github.MergeCommit, d *syncDraft) (string, error) {
	for _, commit := range merges {
		var counts []int
		for _, sha := range append([]string{commit.SHA}, commit.Parents...) {
			count, err := t.countLinks(ctx, sha, d)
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
func (t *task) countLinks(ctx context.Context, sha string, d *syncDraft) (int, error) {
	commit, err := t.gh.Commit(ctx, sha)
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
