package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

// commit stores a step's state and consumes its events, in one transaction. No action of the step may be executed before that.
func (t *task) commit(ctx context.Context, in inputs, next step) error {
	if in.pull.err == nil {
		t.stored.Head, t.stored.Open = in.pull.value.Head, in.pull.value.Open
	}
	if !next.decided() {
		return nil
	}
	if err := t.checkUnchanged(ctx, in.pull.value, next.Actions); err != nil {
		return err
	}
	t.stored.State = next.State
	if next.consumesEvents {
		t.stored.Events = nil
	}
	restsOnCount := len(next.Actions) > 0 || slices.ContainsFunc(next.State.Sweep.Sweeps, sweep.Sweep.WaitsForAuthor)
	if next.facts.Settings.MaxPerAuthor > 0 && restsOnCount {
		t.stored.AuthorCount = &store.AuthorCount{Author: in.pull.value.Author, Running: in.usage.value.AuthorsSweeps}
	}
	err := t.save(ctx, next.Audit...)
	t.stored.AuthorCount = nil
	if errors.Is(err, store.ErrRecount) {
		return &postponed{err.Error(), time.Millisecond}
	}
	return err
}

// save is the only place where a reconcile writes t.stored.
func (t *task) save(ctx context.Context, audit ...pull.AuditEntry) error {
	if err := t.Store.Save(ctx, t.stored, audit...); err != nil {
		return err
	}
	for _, entry := range audit {
		t.log.InfoContext(ctx, entry.Action, "actor", entry.Actor, "reason", entry.Reason, "commit", entry.Commit, "sweep", entry.Sweep)
		t.Metrics.Recorded(entry.Action)
	}
	return nil
}

// checkUnchanged reads the pull request once more before GPU time is spent on it.
func (t *task) checkUnchanged(ctx context.Context, pr pull.PullRequest, actions []ci.Action) error {
	if !slices.ContainsFunc(actions, func(action ci.Action) bool { return action.Kind == ci.Dispatch }) {
		return nil
	}
	now, err := t.gh.Pull(github.WithPriority(ctx, github.Dispatching), pr.Number)
	if err == nil && now.Snapshot() != pr.Snapshot() {
		return &postponed{"the pull request changed while it was being read", 100 * time.Millisecond}
	}
	return err
}

// execute makes each call once, and stores its outcome before the next call.
// The next decision deals with failed calls. limited is set if a rate limit held a call back.
func (t *task) execute(ctx context.Context, available systems, actions []ci.Action, background []queue.BackgroundJob) (limited, err error) {
	for _, action := range actions {
		priority := github.Dispatching
		if action.Kind == ci.Cancel || action.Kind == ci.ForceCancel {
			priority = github.Stopping
		}
		result, err := available.running(action.Pipeline).Do(github.WithPriority(ctx, priority), action)
		if ratelimit.Is(err) {
			limited = err
		} else if err != nil {
			t.log.WarnContext(ctx, "a call to the CI system did not succeed", "sweep", action.CorrelationID, "error", err)
		}
		result.At = t.Now()
		t.stored.State.Sweep = t.stored.State.Sweep.Apply(action, result)
		if err := t.save(ctx); err != nil {
			return nil, err
		}
	}
	return limited, t.Store.AddBackgroundJobs(ctx, background...)
}
