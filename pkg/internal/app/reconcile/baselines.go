package reconcile

import (
	"context"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// keepBaselines makes a merged sweep the baseline of its curves. It does no harm to do so twice.
func (t *task) keepBaselines(ctx context.Context, pr pull.PullRequest) error {
	status := t.stored.State.Status
	merged := t.stored.State.Sweep.OfRun(status.ResultsRun)
	mergedToDefault := !pr.MergedAt.IsZero() && pr.BaseRef == pr.DefaultBranch
	headHasResults := status.ResultsRun != 0 && status.Head == pr.Head
	partialSweep := merged.Mode.Trim || merged.CutDown()
	if !mergedToDefault || !headHasResults || partialSweep {
		return nil
	}
	report, err := t.Store.ResultsReport(ctx, t.stored)
	if report == nil {
		return err
	}
	baselines := map[matrix.Curve]results.Baseline{}
	for _, curve := range report.Curves {
		if len(curve.Points) > 0 {
			name := fmt.Sprintf("PR #%d, merged %s", pr.Number, pr.MergedAt.UTC().Format(time.DateOnly))
			baselines[curve.Curve] = results.Baseline{Name: name, URL: merged.RunURL, Points: curve.NextBaseline()}
		}
	}
	return t.Store.KeepBaselines(ctx, t.stored.Repo.ID, pr.MergedAt, baselines)
}

// keepTimings stores how long the head's good measurements took. status may be nil.
func (t *task) keepTimings(ctx context.Context, status *sweep.Status) error {
	if status == nil {
		return nil
	}
	return t.Store.SaveTimings(ctx, t.stored.Repo.ID, status.Durations.Lacks(status.Coverage))
}
