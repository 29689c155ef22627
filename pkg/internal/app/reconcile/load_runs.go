package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

// Allows for clocks that differ from GitHub's.
const clockSlack = 10 * time.Minute

// runs holds the runs that could be read, with their jobs.
type runs struct {
	all []ci.Run
	// shared holds the ids of the runs that another pull request wants too.
	shared []int64
	// background holds the failure analyses that are still to be made.
	background []queue.BackgroundJob
}

// loadRuns reads every run that the decision may be about. After a failure it goes
// on, and returns what it has with the error.
func (t *task) loadRuns(ctx context.Context, in inputs) (found runs, err error) {
	stored := t.stored.State.Sweep
	shared, sharedErr := t.Store.SharedRuns(ctx, t.stored.Ref)
	listed, searchErr := t.searchRuns(ctx, in)
	found = runs{all: listed, shared: shared}
	errs := []error{sharedErr, searchErr}
	watched := stored.Watched()
	// A list may be stale, so watched runs are read by id.
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(watched, t.namedRuns(in)...)))) {
		run, err := in.ci.running(t.pipelineOf(id)).Run(ctx, id)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if !run.Gone {
			found.all = slices.DeleteFunc(found.all, func(other ci.Run) bool { return other.ID == id })
		}
		found.all = append(found.all, run)
	}
	mayAdopt, adoptErr := t.mayAdopt(ctx, in)
	errs = append(errs, adoptErr)
	var relevant []ci.Run
	for _, run := range found.all {
		own := stored.OfRun(run.ID)
		dispatched := slices.ContainsFunc(stored.Sweeps, func(one sweep.Sweep) bool { return one.CorrelationID == run.CorrelationID })
		known := own.RunID != 0 || dispatched || slices.Contains(watched, run.ID)
		adoptable := mayAdopt && run.External && (in.pull.value.Open || !run.Done)
		if !known && !adoptable {
			continue
		}
		if stored.NeedsJobs(run, in.now) {
			background, err := t.fillInJobs(ctx, in, &run, own)
			found.background, errs = append(found.background, background...), append(errs, err)
		}
		relevant = append(relevant, run)
	}
	found.all = relevant
	return found, cmp.Or(errs...)
}

// mayAdopt reports whether external runs may become sweeps of this pull request. That needs the events, which give the runs' labels.
// A closed pull request would cancel the runs, so it leaves them to an open pull request with the same head.
func (t *task) mayAdopt(ctx context.Context, in inputs) (bool, error) {
	if eventsKnown := in.events.err == nil; !eventsKnown || in.pull.value.Open {
		return eventsKnown, nil
	}
	others, err := t.Store.OthersWithHeads(ctx, t.stored.Ref, []string{in.pull.value.Head})
	return err == nil && len(others) == 0, err
}

// namedRuns returns the ids of the delivered runs that may belong to this pull request.
func (t *task) namedRuns(in inputs) []int64 {
	var ids []int64
	for _, event := range t.stored.Events {
		known := slices.ContainsFunc(t.stored.State.Sweep.Sweeps, func(one sweep.Sweep) bool { return one.RunID == event.RunID || one.CorrelationID == event.Sweep })
		if event.Kind == pull.RunNamed && (known || slices.Contains(in.capabilities.value.Followed, event.Pipeline)) {
			ids = append(ids, event.RunID)
		}
	}
	return ids
}

// pipelineOf returns the pipeline of the sweep that a run may belong to, or "".
func (t *task) pipelineOf(runID int64) string {
	for _, one := range slices.Backward(t.stored.State.Sweep.Sweeps) {
		named := slices.ContainsFunc(t.stored.Events, func(event pull.Event) bool { return event.RunID == runID && event.Sweep == one.CorrelationID })
		if named || one.RunID == runID || slices.Contains(one.NamedRunIDs, runID) {
			return one.Workflow
		}
	}
	return ""
}

// searchRuns looks for runs whose ids are not known: by correlation id, and external ones.
func (t *task) searchRuns(ctx context.Context, in inputs) (found []ci.Run, err error) {
	var queries []ci.Query
	for _, one := range t.stored.State.Sweep.Sweeps {
		if one.Searching(in.now) || one.ShouldSearchLostRun(in.now) {
			queries = append(queries, ci.Query{Kind: ci.DispatchedRuns, Pipeline: one.Workflow, CorrelationID: one.CorrelationID, Since: one.CreatedAt.Add(-clockSlack)})
		}
	}
	if in.change.value.report != nil || !in.pull.value.Open {
		queries = append(queries, ci.Query{Kind: ci.ExternalRuns})
	}
	for _, query := range queries {
		listed, listErr := in.ci.running(query.Pipeline).FindRuns(ctx, query)
		found, err = append(found, listed...), cmp.Or(err, listErr)
	}
	return found, err
}
