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
	// Logs get this much of a pass. Those that were read are remembered for the next.
	logTime = 30 * time.Second
	// Allows for clocks that differ from GitHub's.
	clockSlack = 10 * time.Minute
)

// readRuns reads every run that the decision may be about, with its jobs.
func (p *pass) readRuns(ctx context.Context, now time.Time) ([]ci.Run, error) {
	state := p.stored.State.Sweep
	runs, err := p.listRuns(ctx, now)
	if err != nil {
		return nil, err
	}
	for _, id := range state.Watched() {
		if !slices.ContainsFunc(runs, func(run ci.Run) bool { return run.ID == id }) {
			run, err := p.ci().Run(ctx, id)
			if err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
	}
	for i, run := range runs {
		if !state.NeedsJobs(run, now) {
			continue
		}
		if runs[i].Jobs, err = p.ci().Jobs(ctx, run); err != nil {
			return nil, err
		}
		if err := p.diagnoseFailures(ctx, runs[i].Jobs); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// listRuns looks for runs whose ids are not known: by token, and in followed workflows.
func (p *pass) listRuns(ctx context.Context, now time.Time) ([]ci.Run, error) {
	var runs []ci.Run
	for _, one := range p.stored.State.Sweep.Sweeps {
		if !one.Searching(now) {
			continue
		}
		listed, err := p.ci().FindRuns(ctx, ci.Query{Pipeline: one.Workflow, CorrelationID: one.CorrelationID, Since: one.CreatedAt.Add(-clockSlack)})
		if err != nil {
			return nil, err
		}
		runs = append(runs, listed...)
	}
	if p.report == nil {
		return runs, nil
	}
	external, err := p.ci().FindRuns(ctx, ci.Query{Kind: ci.ExternalRuns, Pull: p.pr})
	return append(runs, external...), err
}

func (p *pass) diagnoseFailures(ctx context.Context, jobs []ci.Job) error {
	ctx, cancel := context.WithTimeout(ctx, logTime)
	defer cancel()
	reads := pool.New().WithMaxGoroutines(parallelLogs).WithErrors().WithFirstError()
	for _, i := range ci.RealFailures(jobs) {
		reads.Go(func() (err error) {
			jobs[i].Diagnosis, err = p.diagnose(ctx, jobs[i])
			return err
		})
	}
	err := reads.Wait()
	if _, limited := errors.AsType[*github.RateLimited](err); !limited && p.stored.Failures >= failuresBeforeTelling {
		return nil // a log that never comes leaves a failure unknown, not a sweep unfinished
	}
	return err
}

func (p *pass) diagnose(ctx context.Context, job ci.Job) (ci.Diagnosis, error) {
	key := fmt.Sprint(p.stored.Repo.ID, "/", job.ID)
	if diagnosis, known := p.stored.State.Sweep.Diagnosed(job.ID); known {
		return diagnosis, nil
	}
	if diagnosis, known := p.diagnoses.Get(key); known {
		return diagnosis, nil
	}
	diagnosis, err := p.readLog(ctx, job)
	if err == nil && diagnosis.Cause == config.UnknownCause {
		var notes string
		notes, err = p.ci().Notes(ctx, job)
		if noted, _ := ci.Diagnose(strings.NewReader(notes), p.settings.Sweep.Failures); noted.Line != "" {
			diagnosis = noted
		}
	}
	if err != nil {
		return ci.Diagnosis{}, err
	}
	if diagnosis.LogRead {
		p.diagnoses.Put(key, diagnosis, len(diagnosis.Line))
	}
	return diagnosis, nil
}

func (p *pass) readLog(ctx context.Context, job ci.Job) (ci.Diagnosis, error) {
	log, err := p.ci().Log(ctx, job)
	if log == nil {
		return ci.Diagnosis{Cause: config.UnknownCause}, err
	}
	defer log.Close()
	return ci.Diagnose(log, p.settings.Sweep.Failures)
}
