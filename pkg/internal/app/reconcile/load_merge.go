package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

func (t *task) loadMergeFacts(ctx context.Context, in inputs, shown desired.Facts) (f merge.Facts, err error) {
	ctx, cancel := t.stored.Interruptible(ctx)
	defer cancel()
	stored, pr, settings := t.stored.State, in.pull.value, in.policy.value.Settings
	f = merge.Facts{
		Now: t.Now(), Pull: pr, Settings: settings.Merge, Access: map[string]pull.Access{}, Unmet: desired.Unmet(stored, shown),
		SharedBranch: in.policy.value.ServesBranch(pr, pr.HeadBranch), ReuseCommand: shown.Reuse.Command, TipMayLag: in.change.value.tipMayLag,
	}
	f.FollowedRunIsLive, f.PushRestartsSweep = shown.Sweep.CostOfPush(pr, shown.Reuse)
	for _, login := range []string{stored.Merge.Sync.Actor, stored.Merge.Request.Actor} {
		if f.Access[login], err = t.accessOf(ctx, login); err != nil {
			return f, err
		}
	}
	if stored.Merge.Request.Exists() {
		if f.Edited, err = t.editsBetween(ctx, in, stored.Merge.Request.Head, pr.Head); err != nil {
			return f, err
		}
		f.Checks, err = t.gh.OtherChecks(ctx, pr.Head)
		if github.Refused(err) {
			f.ChecksRefusal = github.Message(err)
		} else if err != nil {
			return f, err
		}
		f.Checks = withoutSweeps(f.Checks, stored.Sweep, in.capabilities.value.Followed)
		if merge.HeadIsNew(stored.Sweep.Heads.Latest().Since, f.Now) {
			if f.Expected, err = in.ci.workflows.StartedByPush(ctx, in.change.value.input.Head); err != nil {
				return f, err
			}
		}
	}
	c := in.change.value
	tip, err := t.gh.Commit(ctx, c.baseTip)
	if err != nil {
		return f, err
	}
	f.Target, f.Sync, err = merge.PlanSync(ctx, merge.SyncFacts{
		Pull: pr, Input: c.input, Report: c.report, Tip: tip, SkipsSweep: c.skipsSweep(),
		WantsMerge: stored.Merge.Request.Exists(), Waivers: stored.Sweep.Waivers, Merges: c.comparison.Merges, ReadCommit: t.gh.Commit,
	})
	return f, err
}

// withoutSweeps drops the checks that the sweep's verdict already covers:
// the jobs of a run that has benchmarks or was stopped, and the conclusion of any followed run.
func withoutSweeps(checks []merge.Check, sweeps sweep.State, followed []string) []merge.Check {
	var kept []merge.Check
	for _, check := range checks {
		run := sweeps.OfRun(check.RunID)
		isSweep := check.RunID != 0 && run.RunID != 0 && (run.Attempt().Jobs > 0 || run.Stop != nil)
		followedHasEnded := check.IsRun && check.Done && slices.Contains(followed, check.Name)
		switch {
		case !isSweep && !followedHasEnded:
			kept = append(kept, check)
		case check.IsRun: // it stays, to show that the workflow has started
			check.Done, check.Passed = true, true
			kept = append(kept, check)
		}
	}
	return kept
}

// loadMergeCommitRuns returns the runs of `merge.follow` that the merge started.
func loadMergeCommitRuns(ctx context.Context, in inputs, merged merge.Merged) (runs []ci.Run, err error) {
	for _, workflow := range in.policy.value.Settings.Merge.Follow {
		query := ci.Query{Kind: ci.PushRuns, Pipeline: workflow, Commit: merged.Commit, Since: merged.At.Add(-time.Minute)}
		found, err := in.ci.workflows.FindRuns(ctx, query)
		if err != nil {
			return nil, err
		}
		runs = append(runs, found...)
	}
	return runs, nil
}

// hasResultsToPublish reports whether a pull request was merged into the default branch with a sweep that measured something.
func (t *task) hasResultsToPublish(pr pull.PullRequest) bool {
	return pr.BaseRef == pr.DefaultBranch && slices.ContainsFunc(t.stored.State.Sweep.Sweeps, func(one sweep.Sweep) bool {
		return one.Covers == pr.Head && (one.Outcome == sweep.Passed || one.Attempt().Passed > 0)
	})
}
