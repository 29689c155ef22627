package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// commit stores a plan's intents and consumes its events, in one transaction.
// Nothing of the plan may be done before that.
func (t *task) commit(ctx context.Context, in inputs, plan plan) error {
	if in.pull.err == nil {
		t.stored.Head, t.stored.Open = in.pull.value.Head, in.pull.value.Open
	}
	if !plan.decided() {
		return nil
	}
	if err := t.confirm(ctx, in.pull.value, plan.Actions); err != nil {
		return err
	}
	t.stored.State = plan.State
	if plan.consumesEvents {
		t.stored.Events = nil
	}
	return t.save(ctx, plan.Audit)
}

func (t *task) save(ctx context.Context, audit []pull.AuditEntry) error {
	if err := t.Store.Save(ctx, t.stored, audit...); err != nil {
		return err
	}
	for _, entry := range audit {
		t.log.InfoContext(ctx, entry.Action, "actor", entry.Actor, "reason", entry.Reason, "commit", entry.Commit, "sweep", entry.Sweep)
		t.Metrics.Recorded(entry.Action)
	}
	return nil
}

// confirm reads the pull request once more before GPU time is spent on it.
func (t *task) confirm(ctx context.Context, pr pull.PullRequest, actions []ci.Action) error {
	if !slices.ContainsFunc(actions, func(action ci.Action) bool { return action.Kind == ci.Dispatch }) {
		return nil
	}
	now, err := t.gh.Pull(github.WithPriority(ctx, github.Dispatching), pr.Number)
	if err == nil && now.Snapshot() != pr.Snapshot() {
		return &postponed{"the pull request changed while it was being read", 100 * time.Millisecond}
	}
	return err
}
