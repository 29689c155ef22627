package reconcile

import (
	"context"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	coreplan "github.com/sweepgate/sweepgate/pkg/internal/core/plan"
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
	if !rules.Settings.Results.Required() || report == nil {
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
		points := coreplan.Of(report).Points(coreplan.Options{Trim: one.Scope() == sweep.Trimmed, EvalsOnly: one.Scope() == sweep.EvalsOnly})
		judge := results.Judge{Head: report.HeadMatrix, Settings: rules.Settings.Results, BenchOnly: rules.Settings.Sweep.BenchOnly(), RunID: one.RunID}
		if judge.Floors, err = results.LoadFloors(ctx, rules.Tip, rules.Settings); err != nil {
			return judged{}, err
		}
		if judge.Baselines, err = t.Store.Baselines(ctx, t.stored.Repo.ID, configsOf(points)); err != nil {
			return judged{}, err
		}
		matching := results.MatchByRow(points, read.Set, one.Attempt().EvalsPassed)
		found.byRun[one.RunID] = sweep.JudgedResults{Attempt: read.Attempt, Report: judge.Report(points, matching)}
		found.rechecks[one.RunID], found.floorFiles = read.Rechecks, judge.Floors.Paths()
	}
	return found, nil
}

func configsOf(points []coreplan.Point) []string {
	var configs []string
	for _, point := range points {
		configs = append(configs, point.Config())
	}
	return slices.Compact(slices.Sorted(slices.Values(configs)))
}

// resultsToRead asks for the artifacts that have not been read, and after a recheck for those that neither passed nor were waived.
func resultsToRead(repoID int64, decided sweep.State, in inputs) []queue.BackgroundJob {
	rules := in.policy.value
	if !rules.Settings.Results.Required() || in.change.value.report == nil || in.results.err != nil {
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
