package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ledger"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

// loadUsage reads what the limits are compared with, for those that are set.
func (t *task) loadUsage(ctx context.Context, in inputs) (usage sweep.Usage, err error) {
	settings, sweeps := in.policy.value.Settings.Sweep, t.stored.State.Sweep.Sweeps
	if settings.MaxGPUHours > 0 && len(sweeps) > 0 {
		var runs []ledger.Run
		for _, one := range sweeps {
			jobs, err := t.Store.RunJobs(ctx, t.stored.Repo.ID, ci.Run{ID: one.RunID})
			if err != nil {
				return usage, err
			}
			runs = append(runs, ledger.Run{Ref: t.stored.Ref, Sweep: one, Jobs: group.Map(jobs.All, func(job ci.Job) *ci.Job { return &job })})
		}
		usage.GPUHours = float64(ledger.Summarize(runs, sweeps[0].CreatedAt.AddDate(0, 0, -7), in.now).Usage.Spent)
	}
	if settings.MaxPerAuthor > 0 {
		usage.AuthorsSweeps, err = t.Store.CountRunning(ctx, t.stored.Ref, in.pull.value.Author)
	}
	return usage, err
}

// wakeWaiting gives the author's next pull request its turn, if this one has stopped running or waiting.
func (t *task) wakeWaiting(ctx context.Context, before []sweep.Sweep) error {
	for _, test := range []func(sweep.Sweep) bool{sweep.Sweep.HoldsGPUs, sweep.Sweep.WaitsForAuthor} {
		if at := slices.IndexFunc(before, test); at >= 0 && !slices.ContainsFunc(t.stored.State.Sweep.Sweeps, test) {
			return t.Store.WakeWaiting(context.WithoutCancel(ctx), t.stored.Ref, before[at].Author)
		}
	}
	return nil
}
