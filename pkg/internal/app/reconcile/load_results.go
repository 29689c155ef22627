package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/matrix"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/results"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// judged is what has been read of the results of the sweeps that may cover the head.
type judged struct {
	byRun map[int64]sweep.JudgedResults
	// rechecks holds, by run id, how many there had been when its artifacts were read.
	rechecks map[int64]int
	// floorFiles are the default branch's files that the floors come from.
	floorFiles []string
}

func (t *task) loadResults(ctx context.Context, in inputs) (found judged, err error) {
	rules, report, stored := in.policy.value, in.change.value.report, t.stored.State.Sweep
	if !rules.Settings.Results.Enabled || report == nil {
		return judged{}, nil
	}
	found = judged{byRun: map[int64]sweep.JudgedResults{}, rechecks: map[int64]int{}}
	for _, one := range stored.Sweeps {
		mayCover := one.Covers == report.Head || one.Head == report.Head || one.Key == report.SweepKey
		if !one.HasResults() || !mayCover {
			continue
		}
		read, err := t.Store.RunResults(ctx, t.stored.Repo.ID, one.RunID)
		if err != nil {
			return judged{}, err
		}
		if read.Pipeline != one.Workflow || read.Attempt != one.Attempt().Number {
			continue
		}
		input := results.Input{Plan: one.Scope().Of(report.Plan), Head: report.HeadMatrix, Set: read.Set, Settings: rules.Settings.Results, EvalsRan: one.Attempt().EvalsPassed > 0, RunID: one.RunID}
		input.EvalJobs, input.BenchOnly = one.Attempt().EvalsPassed, rules.Settings.Sweep.BenchOnly()
		if input.Floors, err = results.LoadFloors(ctx, rules.Tip, rules.Settings); err != nil {
			return judged{}, err
		}
		if input.Baselines, err = t.Store.Baselines(ctx, t.stored.Repo.ID, configsOf(input.Plan)); err != nil {
			return judged{}, err
		}
		found.byRun[one.RunID] = sweep.JudgedResults{Attempt: read.Attempt, Report: results.Judge(input)}
		found.rechecks[one.RunID], found.floorFiles = read.Rechecks, input.Floors.Paths()
	}
	return found, nil
}

func configsOf(plan matrix.Plan) []string {
	var configs []string
	for _, point := range plan.Points {
		configs = append(configs, point.Row.Config)
	}
	return slices.Compact(slices.Sorted(slices.Values(configs)))
}

// resultsToRead asks for the artifacts that have not been read, and after a recheck for those that neither passed nor were waived.
func resultsToRead(repoID int64, decided sweep.State, in inputs) []queue.BackgroundJob {
	rules := in.policy.value
	if !rules.Settings.Results.Enabled || in.change.value.report == nil || in.results.err != nil {
		return nil
	}
	var background []queue.BackgroundJob
	for _, one := range decided.Sweeps {
		read, attempt := in.results.value.byRun[one.RunID], one.Attempt().Number
		rechecked := one.Results == sweep.ResultsFailed && in.results.value.rechecks[one.RunID] < decided.Rechecks
		needsReading := read.Attempt != attempt || rechecked
		if one.HasResults() && one.Covers == in.pull.value.Head && needsReading {
			background = append(background, queue.BackgroundJob{RepoID: repoID, Results: &queue.ReadResults{Pipeline: one.Workflow, RunID: one.RunID, Attempt: attempt, Rechecks: decided.Rechecks, Policy: rules.Tip.SHA}})
		}
	}
	return background
}
