package reconcile

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/approval"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

// change is a head, reviewed against its target branch.
type change struct {
	baseTip    string
	comparison *github.Comparison
	input      review.Input
	// tipMayLag is set when GitHub showed an older tip than it did a moment ago. baseTip is then the newer one.
	tipMayLag bool
	// targetWasReset is set when the target branch no longer has the pull request's last merge base.
	targetWasReset bool
	// report is nil where mistakes in the settings keep the review from being made.
	report      *review.Report
	sweepReview *sweep.Review
}

func (c change) skipsSweep() bool {
	return strings.Contains(strings.ToLower(c.comparison.HeadMessage), pull.SkipSweep)
}

func (t *task) loadChange(ctx context.Context, pr pull.PullRequest, rules policy.Policy) (c change, err error) {
	c.baseTip = rules.Tip.SHA
	if pr.BaseRef != pr.DefaultBranch {
		if c.baseTip, err = t.gh.BranchTip(ctx, pr.BaseRef); err != nil {
			return change{}, err
		}
	}
	c.input = review.Input{Trusted: rules.Tip, Settings: rules.Settings, PR: pr.Number, Fork: pr.Fork, Cache: t.Parsed, RepoURL: pr.RepoURL, Today: t.Now()}
	if recipes := rules.Settings.Recipes; recipes != "" {
		c.input.Recipes = t.gh.Public(recipes).Latest
	}
	if cookbook := rules.Settings.Cookbook; cookbook != "" {
		c.input.Cookbook = t.gh.Public(cookbook).LatestFolder
	}
	c.input.Base, c.input.Head, c.comparison, err = t.gh.BaseAndHead(ctx, c.baseTip, pr.Head)
	// Against a stale tip, the commits that a sync brought in would look like the pull request's own.
	for _, known := range []merge.Tip{t.stored.State.Merge.SyncedTip, t.stored.State.Merge.MergeBase} {
		if err == nil && known.Outdates(pr.BaseRef, c.comparison.Commits, t.Now()) {
			c.baseTip, c.tipMayLag = known.Commit, true
			c.input.Base, c.input.Head, c.comparison, err = t.gh.BaseAndHead(ctx, c.baseTip, pr.Head)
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
		c.sweepReview = sweep.ReviewOf(c.report, c.input.Head, c.comparison.Commits)
		c.sweepReview.Skip = c.skipsSweep()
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

// reviewWithTip adds the target's tip to a copy of c.input, because earlier heads are reviewed from c.input too.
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

const goneCommit = "its commit, which GitHub no longer has"

// versionAt reviews one of the pull request's heads by today's settings, so that only pushes make a difference.
func (t *task) versionAt(ctx context.Context, c change, head string) (v approval.Version, err error) {
	if head == c.input.Head.SHA {
		return approval.Version{Base: c.input.Base, Head: c.input.Head, Report: c.report}, nil
	}
	input := c.input
	input.Recipes, input.Cookbook = nil, nil // the official recipes are not part of what was approved
	if input.Base, input.Head, _, err = t.gh.BaseAndHead(ctx, c.baseTip, head); err != nil {
		return v, err
	}
	report, err := review.Run(ctx, input)
	return approval.Version{Base: input.Base, Head: input.Head, Report: report}, err
}

// editsBetween names the files that differ between two heads, or is "". It ignores syncs and the changelog's repair.
func (t *task) editsBetween(ctx context.Context, in inputs, older, newer string) (string, error) {
	if older == newer {
		return "", nil
	}
	before, err := t.versionAt(ctx, in.change.value, older)
	var after approval.Version
	if err == nil {
		after, err = t.versionAt(ctx, in.change.value, newer)
	}
	if isGone(err) {
		return goneCommit, nil
	}
	if err != nil {
		return "", err
	}
	files, err := approval.Edits(ctx, before, after, in.pull.value.URL())
	return wording.Some(yamlx.QuoteEach(files), 5), err
}

// changesSinceSignOff says what keeps a sign-off of an earlier head from covering the present one.
func (t *task) changesSinceSignOff(ctx context.Context, in inputs, signed string, owners signoff.Owners) ([]string, error) {
	c, rules := in.change.value, in.policy.value
	before, err := t.versionAt(ctx, c, signed)
	if isGone(err) {
		return []string{goneCommit}, nil
	}
	if err != nil {
		return nil, err
	}
	now := approval.Version{Base: c.input.Base, Head: c.input.Head, Report: c.report}
	changes, err := signoff.Changes(ctx, before, now, in.pull.value.URL(), owners, config.Path, rules.Checklist)
	// Only writers can push to the repository's own branches.
	if err != nil || len(changes) > 0 || !in.pull.value.Fork {
		return changes, err
	}
	edited, err := t.editsByStrangers(ctx, in, t.stored.State.Sweep.Heads.From(signed))
	if edited == "" {
		return nil, err
	}
	return []string{edited + ", in a push by someone without write access"}, err
}

// editsByStrangers returns the edits from before the first push by someone without write access to after the last.
// A push whose delivery never came counts as such a push.
func (t *task) editsByStrangers(ctx context.Context, in inputs, heads pull.Heads) (string, error) {
	var before, after string
	for i := 1; i < len(heads); i++ {
		access, err := t.accessOf(ctx, heads[i].Pusher)
		if err != nil {
			return "", err
		}
		if access < pull.WriteAccess {
			before, after = cmp.Or(before, heads[i-1].SHA), heads[i].SHA
		}
	}
	return t.editsBetween(ctx, in, before, after)
}
