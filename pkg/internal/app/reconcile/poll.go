package reconcile

import (
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/policy"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

// A run is not polled for this long after a job's end was delivered. The run's end will be delivered too.
const deliveryTrustWindow = 3 * time.Minute

// pollFindsNothing reports whether this reconcile is only a poll, and its runs have not changed. It costs at most one call; a full reconcile costs a dozen.
func (t *task) pollFindsNothing(ctx context.Context) bool {
	stored, now := t.stored.State, t.Now()
	running := stored.Sweep.OnlyRunning(now)
	asked := !t.stored.WaitingSince.IsZero() || len(t.stored.Events) > 0
	refreshDue := !stored.RefreshAt.IsZero() && !now.Before(stored.RefreshAt)
	owesWork := t.stored.Failures > 0 || stored.Policy == nil || refreshDue
	if len(running) == 0 || asked || owesWork {
		return false
	}
	ctx, cancel := t.stored.Interruptible(ctx)
	defer cancel()
	return !slices.ContainsFunc(running, func(one sweep.Sweep) bool { return t.runHasChanged(ctx, one, now) })
}

// runHasChanged is true for a failed read too, which the complete reconcile then deals with.
func (t *task) runHasChanged(ctx context.Context, one sweep.Sweep, now time.Time) bool {
	run := ci.Run{ID: one.RunID, Attempt: one.Attempt().Number}
	stored, err := t.Store.RunJobs(ctx, t.stored.Repo.ID, run)
	if err != nil {
		return true
	}
	system := t.System(t.stored.Repo, policy.Policy{}, one.Workflow)
	jobs := ci.LatestJobs(stored.All, run.Attempt)
	if now.Sub(stored.EndDeliveredAt) < deliveryTrustWindow && ci.CountEnded(jobs) < len(jobs) {
		return one.LagsBehind(group.Map(jobs, system.Classify), now)
	}
	run, err = system.Run(ctx, one.RunID)
	switch {
	case ratelimit.Is(err):
		return false // a complete reconcile could not read it either
	case err == nil && !one.Live():
		return run.Attempt > one.Attempt().Number // someone has unblocked it
	case err != nil || run.Done || run.Gone || run.Attempt != one.Attempt().Number:
		return true
	}
	jobs, err = t.loadJobs(ctx, system, run, 0, now)
	if run.Jobs != nil && ci.CountEnded(jobs) != one.JobsEnded {
		return true
	}
	return err != nil || one.LagsBehind(group.Map(jobs, system.Classify), now)
}
