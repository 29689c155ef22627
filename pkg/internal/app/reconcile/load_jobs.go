package reconcile

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/evidence"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
)

const (
	// Jobs are listed again only after this long without a delivery.
	jobSilence = 15 * time.Minute
	// A missing log is asked for again until this long after the run's end.
	logLag = 3 * time.Minute
	// How long a failure counts against its machine.
	machineFailureWindow = 7 * 24 * time.Hour
)

// loadJobs returns the jobs that count for a run's latest attempt, and stores all that it reads.
// Webhooks report most changes, so it lists the jobs only for a verdict, or while fewer than expected are known.
// If the listing fails, it returns the stored jobs with the error.
func (t *task) loadJobs(ctx context.Context, system CI, run ci.Run, expected int, now time.Time) ([]ci.Job, error) {
	repoID := t.stored.Repo.ID
	if run.Jobs != nil {
		return run.Jobs, t.Store.SaveJobs(ctx, repoID, run, slices.Concat(run.RetriedJobs, run.Jobs), now)
	}
	stored, err := t.Store.RunJobs(ctx, repoID, run)
	jobs := ci.LatestJobs(stored.All, run.Attempt)
	silent := now.Sub(stored.ListedAt) >= jobSilence && now.Sub(stored.EndDeliveredAt) >= jobSilence
	current := !stored.ListedAt.IsZero() && len(jobs) >= expected && !silent
	if err != nil || current && !run.Done {
		return jobs, err
	}
	listed, err := system.Jobs(ctx, run.ID)
	if err == nil {
		err = t.Store.SaveJobs(ctx, repoID, run, listed, now)
	}
	if err == nil {
		stored, err = t.Store.RunJobs(ctx, repoID, run)
	}
	return ci.LatestJobs(stored.All, run.Attempt), err
}

// fillInJobs gives a run its jobs with their failure analyses, and returns the background jobs for those that are missing.
func (t *task) fillInJobs(ctx context.Context, in inputs, run *ci.Run, own sweep.Sweep) (background []queue.BackgroundJob, err error) {
	expected := max(own.Planned, 1)
	if own.Attempt().Jobs == 0 {
		expected = math.MaxInt // its benchmark jobs have yet to appear
	}
	system := in.ci.running(run.Pipeline)
	jobs, err := t.loadJobs(ctx, system, *run, expected, in.now)
	if err == nil && own.HasNewHang(group.Map(jobs, system.Classify), in.now) {
		jobs, err = t.loadJobs(ctx, system, *run, math.MaxInt, in.now) // the delivery of that job's end may have been lost
	}
	run.Jobs = group.Map(jobs, system.Classify)
	analyses, storeErr := t.Store.FailureAnalyses(ctx, t.stored.Repo.ID, run.ID)
	stoppedByUs := own.Stop != nil && run.Attempt <= own.Stop.Through
	err = cmp.Or(err, storeErr)
	run.JobsUnread = err != nil
	for _, i := range ci.NeedAnalysis(run.Jobs, stoppedByUs) {
		job := run.Jobs[i]
		if job.LogRead {
			continue // the CI system has given the reason
		}
		found, made := analyses[job.ID]
		if !made {
			found.Diagnosis, made = t.stored.State.Sweep.Diagnosed(job.ID)
		}
		found.Pending = !made
		run.Jobs[i] = job.WithAnalysis(found)
		logMayYetCome := !found.LogRead && run.Done && in.now.Sub(run.UpdatedAt) < logLag
		if !made || logMayYetCome {
			background = append(background, queue.BackgroundJob{
				RepoID: t.stored.Repo.ID, FailureAnalysis: &queue.AnalyzeFailure{Pipeline: run.Pipeline, RunID: run.ID, Job: job, Policy: in.policy.value.Tip.SHA},
			})
		}
	}
	return background, err
}

// noteOtherPulls gives each recent failure the other pull requests that its machine has failed.
// It also wakes the pull requests whose own failures now point at the machine.
func (t *task) noteOtherPulls(ctx context.Context) error {
	since := t.Now().Add(-machineFailureWindow)
	var unmatched []*evidence.Failure
	for _, one := range t.stored.State.Sweep.Sweeps {
		for _, attempt := range one.Attempts {
			for i, failure := range attempt.Failures {
				if failure.MayBeMachinesFault() && len(failure.OtherPulls) == 0 && one.CreatedAt.After(since) {
					unmatched = append(unmatched, &attempt.Failures[i])
				}
			}
		}
	}
	if len(unmatched) == 0 {
		return nil
	}
	others, err := t.Store.FailuresOfOthers(ctx, t.stored.Ref, since)
	for _, own := range unmatched {
		own.OtherPulls = own.PullsFailedByMachine(others)
		for number, failures := range others {
			if slices.ContainsFunc(failures, func(theirs evidence.Failure) bool {
				return len(theirs.OtherPulls) == 0 && theirs.SharesMachineFault(*own)
			}) {
				err = errors.Join(err, t.Store.Wake(ctx, t.stored.Repo, number))
			}
		}
	}
	return err
}
