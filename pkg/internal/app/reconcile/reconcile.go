// Package reconcile works on one pull request at a time: it reads the facts, has
// them decided on, and changes on GitHub only what differs.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// task is one reconcile of one pull request. It holds what the steps work with;
// what they find out, they return.
type task struct {
	*Reconciler
	stored *store.Pull
	gh     *github.Repo
	log    *slog.Logger
	access map[string]pull.Access // by login, so that each is asked about once
}

// errMoved ends a reconcile whose facts are stale, so that another can begin.
var errMoved = errors.New("the pull request changed while it was being read")

// reconcile returns how soon the next one is due, should no event come.
func (t *task) reconcile(ctx context.Context) (again time.Duration, err error) {
	in := t.load(ctx)
	if errors.Is(in.pull.err, errMoved) {
		return 0, errMoved
	}
	plan := decide(t.stored.State, in, t.DryRun)
	if err := t.commit(ctx, in, plan); err != nil {
		return 0, err
	}
	executeErr := t.execute(ctx, in, plan.Actions)
	facts := t.loadEvidence(ctx, in, plan)
	want := desired.Build(t.stored.State, facts)
	publishErr := t.publish(ctx, in, facts, want)

	err = errors.Join(cmp.Or(in.err(), facts.SweepErr, facts.SignOffErr), executeErr, publishErr)
	again = desired.Sooner(desired.Sooner(want.RefreshIn, in.events.value.lookAgainIn), sweep.NextPoll(t.stored.State.Sweep, plan.facts))
	return again, errors.Join(err, t.finish(ctx, in, err == nil))
}

// finish stores what was published. Only after a whole reconcile can catching up
// take the pull request as seen.
func (t *task) finish(ctx context.Context, in inputs, whole bool) error {
	if whole {
		t.stored.Snapshot = t.Snapshot(in.pull.value)
	}
	return t.Store.Save(ctx, t.stored)
}
