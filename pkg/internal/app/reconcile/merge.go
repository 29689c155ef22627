package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// mergeStep is the next step towards a sync or a merge, with the facts that it was decided on.
type mergeStep struct {
	merge.Decision
	facts merge.Facts
}

// decideMerge decides and commits the next step. It decides nothing if any fact is missing.
func (t *task) decideMerge(ctx context.Context, in inputs, shown desired.Facts) (step mergeStep, err error) {
	stored := &t.stored.State.Merge
	switch {
	case !shown.AllRead() || t.DryRun || !in.policy.value.Valid():
		return step, nil
	case stored.Merged.Following():
		var runs []ci.Run
		runs, err = loadMergeCommitRuns(ctx, in, stored.Merged)
		step.State, step.RefreshIn = stored.Follow(in.policy.value.Settings.Merge.Follow, runs, t.hasResultsToPublish(in.pull.value), t.Now())
	case stored.Active() && in.change.value.report != nil:
		step.facts, err = t.loadMergeFacts(ctx, in, shown)
		step.Decision = merge.Decide(*stored, step.facts)
	default:
		return step, nil
	}
	if err != nil {
		return mergeStep{}, err
	}
	*stored = step.State
	if err := t.save(ctx); err != nil || !stored.Request.Queued {
		return step, err
	}
	// The queue is read after the save, which is what puts this pull request in it.
	queue, err := t.Store.MergeQueue(ctx, t.stored.Repo, stored.Request.Branch)
	if err != nil {
		return mergeStep{}, err
	}
	step.Decision = step.InQueue(queue, t.stored.Number)
	*stored = step.State
	return step, nil
}

// executeMerge carries out the step's actions. The reconcile that it queues then publishes the outcome.
func (t *task) executeMerge(ctx context.Context, in inputs, step mergeStep) error {
	if err := t.deleteScratch(ctx); err != nil || len(step.Actions) == 0 {
		return err
	}
	// An event that this reconcile has not seen may be a cancel or a push. Its own reconcile will decide again.
	unseen, err := t.Store.HasNewEvents(ctx, t.stored)
	awaitsCommand := in.events.value.lookAgainIn != 0
	if err != nil || unseen || awaitsCommand {
		return err
	}
	if err := t.checkTip(ctx, in); err != nil {
		return err
	}
	stored := &t.stored.State.Merge
	for _, action := range step.Actions {
		*stored = stored.Begin(action, step.facts, t.Now())
		if err := t.save(ctx); err != nil {
			return err
		}
		result, err := t.gh.DoMergeAction(ctx, action, *stored, step.facts)
		if errors.Is(err, github.ErrBranchMoved) {
			err = &postponed{err.Error(), time.Second}
		}
		var audit []pull.AuditEntry
		*stored, audit = stored.Apply(action, result, step.facts, t.Now())
		if err := errors.Join(err, t.save(ctx, audit...)); err != nil {
			return err
		}
		if result.Outcome != merge.Done {
			break
		}
	}
	if err := t.deleteScratch(ctx); err != nil {
		return err
	}
	return t.Store.Wake(ctx, t.stored.Repo, t.stored.Number)
}

// checkTip postpones a step if the target's tip that it was decided on lacks sweepgate's last merge. That read was stale, or too early.
func (t *task) checkTip(ctx context.Context, in inputs) error {
	branch, tip, now := in.pull.value.BaseRef, in.change.value.baseTip, t.Now()
	last, err := t.Store.LastMerge(ctx, t.stored.Repo, branch)
	if err != nil || last.Commit == tip || !last.MayLag(now) {
		return err
	}
	lacking, err := t.gh.Compare(ctx, tip, last.Commit)
	if err == nil && last.Outdates(branch, lacking.Commits, now) {
		return &postponed{"GitHub does not show the last merge on the target branch yet", time.Second}
	}
	return err
}

func (t *task) deleteScratch(ctx context.Context) error {
	if !t.stored.State.Merge.HasScratch || t.DryRun {
		return nil
	}
	err := t.gh.DeleteScratch(ctx, t.stored.Number)
	t.stored.State.Merge.HasScratch = err != nil
	return err
}

// wakeNext passes the branch's turn on if this pull request has just left the merge queue.
func (t *task) wakeNext(ctx context.Context, before merge.Request) error {
	if !before.Queued || t.stored.State.Merge.Request.Queued {
		return nil
	}
	_, err := t.Store.MergeQueue(context.WithoutCancel(ctx), t.stored.Repo, before.Branch)
	return err
}
