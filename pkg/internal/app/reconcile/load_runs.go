package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/sweepgate/sweepgate/pkg/config"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
)

const (
	parallelLogs = 4
	// Logs get this much of a reconcile. Those that were read are remembered for the next.
	logTime = 30 * time.Second
	// Allows for clocks that differ from GitHub's.
	clockSlack = 10 * time.Minute
)

// loadRuns reads every run that the decision may be about, with its jobs.
func (t *task) loadRuns(ctx context.Context, in inputs) ([]ci.Run, error) {
	state := t.stored.State.Sweep
	runs, err := t.listRuns(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, id := range state.Watched() {
		if !slices.ContainsFunc(runs, func(run ci.Run) bool { return run.ID == id }) {
			run, err := in.ci.Run(ctx, id)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	for i, run := range runs {
		if !state.NeedsJobs(run, in.now) {
			continue
		}
		if runs[i].Jobs, err = in.ci.Jobs(ctx, run); err != nil {
			return nil, err
		}
		if err := t.diagnoseFailures(ctx, in, runs[i].Jobs); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// listRuns looks for runs whose ids are not known: by correlation id, and external ones.
func (t *task) listRuns(ctx context.Context, in inputs) ([]ci.Run, error) {
	var runs []ci.Run
	for _, one := range t.stored.State.Sweep.Sweeps {
		if !one.Searching(in.now) {
			continue
		}
		listed, err := in.ci.FindRuns(ctx, ci.Query{Pipeline: one.Workflow, CorrelationID: one.CorrelationID, Since: one.CreatedAt.Add(-clockSlack)})
		if err != nil {
			return nil, err
		}
		runs = append(runs, listed...)
	}
	if in.change.value.report == nil {
		return runs, nil
	}
	external, err := in.ci.FindRuns(ctx, ci.Query{Kind: ci.ExternalRuns, Pull: in.pull.value})
	return append(runs, external...), err
}

func (t *task) diagnoseFailures(ctx context.Context, in inputs, jobs []ci.Job) error {
	ctx, cancel := context.WithTimeout(ctx, logTime)
	defer cancel()
	reads := pool.New().WithMaxGoroutines(parallelLogs).WithErrors().WithFirstError()
	for _, i := range ci.RealFailures(jobs) {
		reads.Go(func() (err error) {
			jobs[i].Diagnosis, err = t.diagnose(ctx, in, jobs[i])
			return err
		})
	}
	err := reads.Wait()
	if _, limited := errors.AsType[*github.RateLimited](err); !limited && t.stored.Failures >= failuresBeforeTelling {
		return nil // a log that never comes leaves a failure unknown, not a sweep unfinished
	}
	return err
}

func (t *task) diagnose(ctx context.Context, in inputs, job ci.Job) (ci.Diagnosis, error) {
	key := fmt.Sprint(t.stored.Repo.ID, "/", job.ID)
	if diagnosis, known := t.stored.State.Sweep.Diagnosed(job.ID); known {
		return diagnosis, nil
	}
	if diagnosis, known := t.diagnoses.Get(key); known {
		return diagnosis, nil
	}
	diagnosis, err := t.readLog(ctx, in, job)
	if err == nil && diagnosis.Cause == config.UnknownCause {
		var notes string
		notes, err = in.ci.Notes(ctx, job)
		if noted, _ := ci.Diagnose(strings.NewReader(notes), in.policy.value.Settings.Sweep.Failures); noted.Line != "" {
			diagnosis = noted
		}
	}
	if err != nil {
		return ci.Diagnosis{}, err
	}
	if diagnosis.LogRead {
		t.diagnoses.Put(key, diagnosis, len(diagnosis.Line))
	}
	return diagnosis, nil
}

func (t *task) readLog(ctx context.Context, in inputs, job ci.Job) (ci.Diagnosis, error) {
	log, err := in.ci.Log(ctx, job)
	if log == nil {
		return ci.Diagnosis{Cause: config.UnknownCause}, err
	}
	defer log.Close()
	return ci.Diagnose(log, in.policy.value.Settings.Sweep.Failures)
}
