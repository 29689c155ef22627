package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// A cancel waits this long for each read that could confirm it, and then proceeds without that read.
const stopReadTimeout = 2 * time.Second

// stopUnwanted cancels clearly unwanted runs first, so that no slow or failing read delays a cancel. It returns the pull request if it read it.
func (t *task) stopUnwanted(ctx context.Context) (_ *pull.PullRequest, err error) {
	stored := &t.stored.State
	if t.DryRun || !slices.ContainsFunc(stored.Sweep.Sweeps, sweep.Sweep.Live) {
		return nil, nil
	}
	facts := sweep.StopFacts{Events: slices.Clone(t.stored.Events), Seen: stored.Seen.UpdatedAt}
	if slices.ContainsFunc(facts.Events, pull.Event.MayStop) {
		ctx = github.WithPriority(ctx, github.Stopping)
	}
	if pr, err := withStopTimeout(ctx, t.loadPull); err == nil {
		facts.Pull = &pr
	}
	for i, event := range facts.Events {
		if event.Gives(pull.Cancel) {
			facts.Events[i].Access = t.accessForCancel(ctx, event.Actor)
		}
	}
	if facts.SharedRunIDs, err = t.Store.SharedRuns(ctx, t.stored.Ref); err != nil {
		return nil, err
	}
	facts.Now = t.Now()
	decision := sweep.DecideStops(stored.Sweep, facts)
	stored.Sweep = decision.State
	if err := t.save(ctx, decision.Audit...); err != nil {
		return nil, err
	}
	// A rate limit will show again in the reads that follow.
	_, err = t.execute(ctx, t.systemsOf(t.stored.Repo, policy.Policy{}, pull.PullRequest{}), decision.Actions, nil)
	return facts.Pull, err
}

func (t *task) accessForCancel(ctx context.Context, login string) pull.Access {
	access, err := withStopTimeout(ctx, func(ctx context.Context) (pull.Access, error) { return t.accessOf(ctx, login) })
	if err != nil && t.stored.State.Sweep.KnownWriter(login) {
		return pull.WriteAccess
	}
	return access
}

func withStopTimeout[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, stopReadTimeout)
	defer cancel()
	return read(ctx)
}
