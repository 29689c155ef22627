package mergequeue

import (
	"context"
	"net/http"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/app/reconcile"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// load stops reading as soon as the group's answer is clear. With an error, it returns the facts read so far.
func (c Checker) load(ctx context.Context, repo pull.Repo, group queue.AnswerMergeGroup, stored *store.Pull) (f desired.GroupFacts, err error) {
	ctx, cancel := context.WithTimeout(ctx, reconcile.LoadTimeout)
	defer cancel()
	gh := c.App.Repo(repo)
	f = desired.GroupFacts{Head: group.Head, BaseRef: group.BaseRef, Number: group.Number, Stored: stored.State}
	if f.DefaultBranch, err = gh.DefaultBranch(ctx); err != nil {
		return f, err
	}
	rules, err := gh.Policy(ctx, f.DefaultBranch)
	if err != nil {
		return f, err
	}
	f.Policy = &rules
	if group.Number == 0 {
		return f, nil
	}
	pr, err := gh.Pull(ctx, group.Number)
	if err != nil {
		return f, unlessNotFound(err)
	}
	f.Pull, f.PageURL = &pr, c.DetailsURL(pull.Ref{Repo: repo, Number: pr.Number})
	tip, err := gh.BranchTip(ctx, group.Branch)
	if err != nil {
		return f, unlessNotFound(err)
	}
	f.Queued = tip == group.Head
	f.Current = c.isCurrent(stored, pr) && !stored.State.PolicyDiffers(rules.Tip)
	if !f.Queued || !f.Current {
		return f, nil
	}
	parent, err := groupParent(ctx, gh, group, pr)
	if err != nil {
		return f, err
	}
	// The input has no number, so links are checked only for their form. Each pull request's own review has checked its number.
	input := review.Input{Settings: rules.Settings, Cache: c.Parsed, RepoURL: pr.RepoURL, Today: c.Now()}
	if f.Own, err = reviewAgainst(ctx, gh, input, parent, pr.Head); err != nil {
		return f, err
	}
	f.Merged, err = reviewAgainst(ctx, gh, input, parent, group.Head)
	return f, err
}

func unlessNotFound(err error) error {
	if github.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// isCurrent reports whether the last reconcile was complete, and nothing has happened since.
func (c Checker) isCurrent(stored *store.Pull, pr pull.PullRequest) bool {
	settled := stored.WaitingSince.IsZero() && stored.Failures == 0
	return settled && !c.MayHaveMissed(pr, store.LastSeen{Snapshot: stored.Snapshot, Freshness: stored.State.Freshness})
}

// groupParent returns the commit that holds the queue's entries ahead of the pull request.
// That is the commit in the branch's name if it lies between the group's base and head, and otherwise the base.
func groupParent(ctx context.Context, gh *github.Repo, group queue.AnswerMergeGroup, pr pull.PullRequest) (string, error) {
	comparison, err := gh.Compare(ctx, group.Base, group.Head)
	if err == nil && group.Parent != pr.Head && slices.Contains(comparison.Commits, group.Parent) {
		return group.Parent, nil
	}
	return group.Base, err
}

func reviewAgainst(ctx context.Context, gh *github.Repo, input review.Input, tip, head string) (_ desired.GroupChange, err error) {
	if input.Base, input.Head, _, err = gh.BaseAndHead(ctx, tip, head); err != nil {
		return desired.GroupChange{}, err
	}
	report, err := review.Run(ctx, input)
	return desired.GroupChange{Base: input.Base, Head: input.Head, Report: report}, err
}
