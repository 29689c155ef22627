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
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
)

const (
	parallelLogs = 4
	// Logs get this much of a pass. Those that were read are remembered for the next.
	logTime = 30 * time.Second
	// Allows for clocks that differ from GitHub's.
	clockSlack = 10 * time.Minute
)

// readRuns reads every run that the decision may be about, with its jobs.
func (p *pass) readRuns(ctx context.Context, now time.Time) ([]sweep.Run, error) {
	state := p.stored.State.Sweep
	runs, err := p.listRuns(ctx, now)
	if err != nil {
		return nil, err
	}
	for _, id := range state.Watched() {
		if !slices.ContainsFunc(runs, func(run sweep.Run) bool { return run.ID == id }) {
			run, err := p.gh.Run(ctx, id)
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
		if runs[i].Jobs, err = p.gh.Jobs(ctx, run); err != nil {
			return nil, err
		}
		if err := p.diagnoseFailures(ctx, runs[i].Jobs); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// listRuns looks for runs whose ids are not known: by token, and in followed workflows.
func (p *pass) listRuns(ctx context.Context, now time.Time) ([]sweep.Run, error) {
	var runs []sweep.Run
	for _, one := range p.stored.State.Sweep.Sweeps {
		if !one.Searching(now) {
			continue
		}
		listed, err := p.gh.Runs(ctx, one.Workflow, github.RunFilter{Event: "workflow_dispatch", Since: one.CreatedAt.Add(-clockSlack)})
		if err != nil {
			return nil, err
		}
		runs = append(runs, slices.DeleteFunc(listed, func(run sweep.Run) bool { return sweep.CorrelationIDIn(run.Title) != one.CorrelationID })...)
	}
	if p.report == nil {
		return runs, nil
	}
	for _, workflow := range p.settings.Sweep.Follow {
		listed, err := p.gh.Runs(ctx, workflow, github.RunFilter{Head: p.pr.Head})
		if err != nil {
			return nil, err
		}
		for _, run := range listed {
			// Another pull request can have the same head, but not from the same branch to the same target.
			if run.External = run.Head == p.pr.Head && (run.Branch == "" || run.Branch == p.pr.HeadBranch); run.External {
				runs = append(runs, run)
			}
		}
	}
	return runs, nil
}

func (p *pass) diagnoseFailures(ctx context.Context, jobs []sweep.Job) error {
	ctx, cancel := context.WithTimeout(ctx, logTime)
	defer cancel()
	reads := pool.New().WithMaxGoroutines(parallelLogs).WithErrors().WithFirstError()
	for _, i := range sweep.RealFailures(jobs, p.settings.Sweep) {
		reads.Go(func() (err error) {
			jobs[i].Diagnosis, err = p.diagnose(ctx, jobs[i].ID)
			return err
		})
	}
	err := reads.Wait()
	if _, limited := errors.AsType[*github.RateLimited](err); !limited && p.stored.Failures >= failuresBeforeTelling {
		return nil // a log that never comes leaves a failure unknown, not a sweep unfinished
	}
	return err
}

func (p *pass) diagnose(ctx context.Context, jobID int64) (sweep.Diagnosis, error) {
	key := fmt.Sprint(p.stored.Repo.ID, "/", jobID)
	if diagnosis, known := p.stored.State.Sweep.Diagnosed(jobID); known {
		return diagnosis, nil
	}
	if diagnosis, known := p.diagnoses.Get(key); known {
		return diagnosis, nil
	}
	diagnosis, err := p.readLog(ctx, jobID)
	if err == nil && diagnosis.Cause == config.UnknownCause {
		var notes string
		notes, err = p.gh.JobNotes(ctx, jobID)
		if noted, _ := sweep.Diagnose(strings.NewReader(notes), p.settings.Sweep.Failures); noted.Line != "" {
			diagnosis = noted
		}
	}
	if err != nil {
		return sweep.Diagnosis{}, err
	}
	if diagnosis.LogRead {
		p.diagnoses.Put(key, diagnosis, len(diagnosis.Line))
	}
	return diagnosis, nil
}

func (p *pass) readLog(ctx context.Context, jobID int64) (sweep.Diagnosis, error) {
	log, err := p.gh.JobLog(ctx, jobID)
	if log == nil {
		return sweep.Diagnosis{Cause: config.UnknownCause}, err
	}
	defer log.Close()
	return sweep.Diagnose(log, p.settings.Sweep.Failures)
}
