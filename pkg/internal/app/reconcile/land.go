package reconcile

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/merge"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// landing is the next step towards a sync or a merge. It is decided before the checks
// are published, so that they can tell of it, and taken after, as a ruleset asks for them.
type landing struct {
	step      merge.Step
	facts     merge.Facts
	sync      merge.SyncSpec
	refreshIn time.Duration
}

// planLanding decides and stores. With any fact missing, it decides nothing.
func (t *task) planLanding(ctx context.Context, in inputs, evidence desired.Facts) (next landing, err error) {
	stored := &t.stored.State.Merge
	switch {
	case !evidence.AllRead() || t.DryRun || !in.policy.value.Valid():
		return next, nil
	case stored.Merged.Following():
		return t.followMergeCommit(ctx, in)
	case !stored.Active() || in.change.value.report == nil:
		return next, nil
	}
	if next.facts, next.sync, err = t.loadMergeFacts(ctx, in, evidence); err != nil {
		return landing{}, err
	}
	decision := merge.Decide(*stored, next.facts)
	*stored, next.step, next.refreshIn = decision.State, decision.Step, decision.RefreshIn
	if err := t.Store.Save(ctx, t.stored); err != nil {
		return landing{}, err
	}
	if !stored.Order.InLine {
		return next, nil
	}
	line, err := t.Store.MergeQueue(ctx, t.stored.Repo, stored.Order.Branch)
	if err != nil {
		return landing{}, err
	}
	place := slices.Index(line, t.stored.Number)
	if place < 0 {
		place = len(line)
	}
	stored.Order.Ahead = line[:place]
	if place > 0 && decision.NeedsTurn {
		next.step = merge.Nothing
	}
	return next, nil
}

func (t *task) followMergeCommit(ctx context.Context, in inputs) (next landing, err error) {
	stored, workflows := &t.stored.State.Merge, in.policy.value.Settings.Merge.Follow
	var runs []ci.Run
	for _, workflow := range workflows {
		found, err := in.ci.workflows.FindRuns(ctx, ci.Query{Kind: ci.PushRuns, Pipeline: workflow, Commit: stored.Merged.Commit, Since: stored.Merged.At.Add(-time.Minute)})
		if err != nil {
			return next, err
		}
		runs = append(runs, found...)
	}
	*stored, next.refreshIn = stored.Follow(workflows, runs, t.Now())
	return next, t.Store.Save(ctx, t.stored)
}

// land takes the step, and has its outcome shown by another reconcile.
func (t *task) land(ctx context.Context, in inputs, next landing) error {
	if err := t.dropScratch(ctx); err != nil || next.step == merge.Nothing {
		return err
	}
	// A cancel or a push may be among what has not been looked at. Its own reconcile follows.
	unseen, err := t.Store.HasNewEvents(ctx, t.stored)
	awaitsCommand := in.events.value.lookAgainIn != 0
	if err != nil || unseen || awaitsCommand {
		return err
	}
	if err := t.checkTip(ctx, in); err != nil {
		return err
	}
	if next.step == merge.DoMerge {
		err = t.mergePull(ctx, next)
	} else {
		err = t.syncBranch(ctx, next)
	}
	if errors.Is(err, github.ErrBranchMoved) {
		return &postponed{err.Error(), time.Second}
	}
	if err != nil {
		return err
	}
	return t.Store.Wake(ctx, t.stored.Repo, t.stored.Number)
}

// checkTip puts off a step that was decided on a tip without our last merge into the branch. That read
// was stale, or was made before the turn came.
func (t *task) checkTip(ctx context.Context, in inputs) error {
	branch, tip, now := in.pull.value.BaseRef, in.change.value.baseTip, t.Now()
	last, err := t.Store.LastMerge(ctx, t.stored.Repo, branch)
	if err != nil || last.Commit == tip || !last.MayLag(now) {
		return err
	}
	lacking, err := t.gh.Compare(ctx, tip, last.Commit)
	if err == nil && last.Outdates(branch, lacking.Commits, now) {
		return &postponed{"GitHub shows the target branch as it was before the last merge", time.Second}
	}
	return err
}

func (t *task) mergePull(ctx context.Context, next landing) error {
	stored := &t.stored.State.Merge
	stored.Order.SentAt = t.Now()
	if err := t.Store.Save(ctx, t.stored); err != nil {
		return err
	}
	commit, err := t.gh.Merge(ctx, t.stored.Number, stored.Order.Head, next.facts.Settings.Method)
	switch final := github.FinalRefusal(err); {
	case err == nil:
		done, audit := stored.MergeDone(commit, t.Now())
		*stored = done
		return t.save(ctx, audit)
	case final != "":
		*stored = stored.MergeImpossible(final)
		return t.Store.Save(ctx, t.stored)
	case github.Refused(err) || github.HasStatus(err, http.StatusMethodNotAllowed):
		*stored = stored.MergeRefused(github.Message(err), t.Now())
		return t.Store.Save(ctx, t.stored)
	case github.NotAdmitted(err):
		stored.Order.SentAt = time.Time{}
	default: // also a head that is said to have moved: if it has, the count starts over
		*stored = stored.TryFailed(github.Answer(err), stored.Order.SentAt)
	}
	return err
}

func (t *task) syncBranch(ctx context.Context, next landing) (err error) {
	stored := &t.stored.State.Merge
	if next.step == merge.MakeSync {
		err = t.makeSync(ctx, next.sync, next.facts.Pull.BaseRef)
	}
	if err == nil {
		err = t.gh.FastForward(ctx, next.facts.Pull.HeadBranch, stored.Sync.From, stored.Sync.Commit)
	}
	switch final := github.FinalRefusal(err); {
	case err == nil:
		*stored = stored.SyncPushed(t.Now(), next.facts.PushRestartsSweep)
	case final != "":
		*stored = stored.SyncImpossible(final)
	case errors.Is(err, github.ErrConflict):
		*stored = stored.SyncFailed(merge.Wait{Reason: merge.ConflictAmong, Names: next.facts.Target.Overlap})
	case github.Refused(err):
		*stored = stored.SyncFailed(merge.Wait{Reason: merge.SyncRefused, Detail: github.Message(err)})
	case github.NotAdmitted(err):
		return err
	default:
		*stored = stored.TryFailed(github.Answer(err), t.Now())
		return err
	}
	if err := t.Store.Save(ctx, t.stored); err != nil {
		return err
	}
	return t.dropScratch(ctx)
}

// makeSync stores its commit before anything is pushed, so that a retry pushes the same one.
func (t *task) makeSync(ctx context.Context, spec merge.SyncSpec, target string) error {
	stored := &t.stored.State.Merge
	stored.HasScratch = spec.Tip != ""
	if err := t.Store.Save(ctx, t.stored); err != nil {
		return err
	}
	spec.Scratch = t.scratchBranch()
	commit, err := t.gh.MakeSync(ctx, spec)
	if err != nil {
		return err
	}
	*stored = stored.SyncMade(spec.Head, commit)
	if spec.Tip != "" {
		stored.SyncedTip = merge.Tip{Branch: target, Commit: spec.Tip, At: t.Now()}
	}
	return t.Store.Save(ctx, t.stored)
}

func (t *task) scratchBranch() string { return fmt.Sprint(github.ScratchPrefix, t.stored.Number) }

func (t *task) dropScratch(ctx context.Context) error {
	stored := &t.stored.State.Merge
	if !stored.HasScratch || t.DryRun {
		return nil
	}
	if err := t.gh.DeleteBranch(ctx, t.scratchBranch()); err != nil && !github.Refused(err) {
		return err
	}
	stored.HasScratch = false
	return nil
}

// wakeNext wakes the next pull request once this one has left the line that it was in.
func (t *task) wakeNext(ctx context.Context, before merge.Order) error {
	if !before.InLine || t.stored.State.Merge.Order.InLine {
		return nil
	}
	_, err := t.Store.MergeQueue(context.WithoutCancel(ctx), t.stored.Repo, before.Branch)
	return err
}
