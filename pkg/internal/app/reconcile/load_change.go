package reconcile

import (
	"context"
	"net/http"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
)

// change is a head, reviewed against the branch that it is aimed at.
type change struct {
	baseTip    string
	comparison *github.Comparison
	input      review.Input
	// tipMayLag is set when GitHub showed an older tip than it did a moment ago. baseTip is then the newer one.
	tipMayLag bool
	// targetWasReset is set when the target branch no longer has the pull request's last merge base.
	targetWasReset bool
	// report is nil where mistakes in the settings keep the review from being made.
	report *review.Report
}

// skipSweep in the head's message keeps a label from starting a sweep.
const skipSweep = "[skip-sweep]"

func (c change) skipsSweep() bool {
	return strings.Contains(strings.ToLower(c.comparison.HeadMessage), skipSweep)
}

func (t *task) loadChange(ctx context.Context, pr pull.PullRequest, rules policy.Policy) (c change, err error) {
	c.baseTip = rules.Tip.SHA
	if pr.BaseRef != pr.DefaultBranch {
		if c.baseTip, err = t.gh.BranchTip(ctx, pr.BaseRef); err != nil {
			return change{}, err
		}
	}
	c.input = review.Input{Trusted: rules.Tip, Settings: rules.Settings, PR: pr.Number, Cache: t.parsed, RepoURL: pr.RepoURL, Today: t.Now()}
	if recipes := rules.Settings.Recipes; recipes != "" {
		c.input.Recipes = t.gh.Public(recipes).Latest
	}
	if cookbook := rules.Settings.Cookbook; cookbook != "" {
		c.input.Cookbook = t.gh.Public(cookbook).LatestFolder
	}
	c.input.Base, c.input.Head, c.comparison, err = loadBaseAndHead(ctx, t.gh, c.baseTip, pr.Head)
	// Against a stale tip, what a sync brought in would seem to be the pull request's own.
	for _, known := range []merge.Tip{t.stored.State.Merge.SyncedTip, t.stored.State.Merge.MergeBase} {
		if err == nil && known.Outdates(pr.BaseRef, c.comparison.Commits, t.Now()) {
			c.baseTip, c.tipMayLag = known.Commit, true
			c.input.Base, c.input.Head, c.comparison, err = loadBaseAndHead(ctx, t.gh, c.baseTip, pr.Head)
		}
	}
	if err == nil {
		c.targetWasReset, err = t.targetWasReset(ctx, pr, c)
	}
	if err != nil {
		return change{}, err
	}
	if rules.Valid() || c.input.EditsSettings() {
		if c.report, err = t.reviewWithTip(ctx, c, pr, rules); err != nil {
			return change{}, err
		}
	}
	return c, nil
}

// targetWasReset costs a call only when the merge base has changed.
func (t *task) targetWasReset(ctx context.Context, pr pull.PullRequest, c change) (bool, error) {
	last := t.stored.State.Merge.MergeBase
	if last.Branch != pr.BaseRef || last.Commit == c.input.Base.SHA {
		return false, nil
	}
	dropped, err := t.gh.Compare(ctx, c.baseTip, last.Commit)
	if isGone(err) {
		return true, nil
	}
	return err == nil && len(dropped.Commits) > 0, err
}

// isGone reports whether GitHub no longer has a commit that a call named.
func isGone(err error) bool {
	return github.HasStatus(err, http.StatusNotFound, http.StatusUnprocessableEntity)
}

// reviewWithTip keeps the tip out of c.input, from which earlier heads are reviewed too.
func (t *task) reviewWithTip(ctx context.Context, c change, pr pull.PullRequest, rules policy.Policy) (_ *review.Report, err error) {
	in := c.input
	in.Unmergeable = pr.Conflicts
	switch c.baseTip {
	case in.Base.SHA: // nothing can conflict
	case rules.Tip.SHA:
		in.Tip = rules.Tip
	default:
		if in.Tip, err = t.gh.Commit(ctx, c.baseTip); err != nil {
			return nil, err
		}
	}
	return review.Run(ctx, in)
}

// loadBaseAndHead takes the base from a comparison, as the pull request's own base.sha may lag.
func loadBaseAndHead(ctx context.Context, gh *github.Repo, baseTip, sha string) (base, head *repo.Commit, comparison *github.Comparison, err error) {
	reads := pool.New().WithErrors().WithFirstError()
	reads.Go(func() (err error) {
		head, err = gh.Commit(ctx, sha)
		return err
	})
	reads.Go(func() (err error) {
		if comparison, err = gh.Compare(ctx, baseTip, sha); err == nil {
			base, err = gh.Commit(ctx, comparison.MergeBase)
		}
		return err
	})
	err = reads.Wait()
	return base, head, comparison, err
}
