package reconcile

import (
	"context"

	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
)

// judging is all that the rows of a pull request's runs are judged by.
type judging struct {
	judge results.Judge
	// readings are by run id. It is nil if they could not be loaded.
	readings map[int64]evidence.Reading
	// floorFiles are the default branch's files that the floors come from.
	floorFiles []string
}

// loadResults reads the floors and the baselines only once a run has something to judge.
func (t *task) loadResults(ctx context.Context, in inputs) (found judging, err error) {
	rules, c := in.policy.value, in.change.value
	found.judge = results.Judge{Settings: rules.Settings.Results, BenchOnly: rules.Settings.Sweep.BenchOnly()}
	if !rules.Settings.Results.Reads() || c.report == nil {
		return found, nil
	}
	readings := map[int64]evidence.Reading{}
	for _, one := range t.stored.State.Sweep.RunsToJudge(c.report.Head, *c.sweepReview) {
		read, err := t.Store.RunResults(ctx, t.stored.Repo.ID, one.RunID)
		if err != nil {
			return found, err
		}
		if read.Pipeline == one.Workflow {
			readings[one.RunID] = read.Reading
		}
	}
	if len(readings) > 0 {
		if found.judge.Floors, err = results.LoadFloors(ctx, rules.Tip, rules.Settings); err != nil {
			return found, err
		}
		if found.judge.Baselines, err = t.Store.Baselines(ctx, t.stored.Repo.ID, c.sweepReview.Plan.Configs()); err != nil {
			return found, err
		}
		found.judge.Head, found.floorFiles = c.report.HeadMatrix, found.judge.Floors.Paths()
	}
	found.readings = readings
	return found, nil
}
