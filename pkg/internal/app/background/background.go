// Package background runs the slow work that no reconcile should wait for, such as reading logs and artifacts.
package background

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/dashboard"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/app/mergequeue"
	"github.com/sweepgate/sweepgate/pkg/internal/app/reconcile"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/diagnose"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
)

const logTimeout = 4 * time.Minute

// Runner runs background jobs with the reconciler's clients.
type Runner struct {
	*reconcile.Reconciler
	// Dashboard supplies baselines that the store lacks. It may be nil.
	Dashboard *dashboard.Client
}

// Run is a store.BackgroundHandler.
func (r Runner) Run(ctx context.Context, repo pull.Repo, work queue.BackgroundJob) (wait time.Duration, err error) {
	switch {
	case work.FailureAnalysis != nil:
		err = r.analyzeFailure(ctx, repo, *work.FailureAnalysis)
	case work.Results != nil:
		err = r.readResults(ctx, repo, *work.Results, work.LastTry)
	case work.CheckPolicy != nil:
		err = r.WakeOnNewPolicy(ctx, repo, work.CheckPolicy.Forced)
	case work.MergeGroup != nil:
		wait, err = mergequeue.Checker{Reconciler: r.Reconciler}.Answer(ctx, repo, *work.MergeGroup, work.QueuedAt)
	}
	if limit, limited := errors.AsType[*ratelimit.Error](err); limited {
		return max(time.Until(limit.Until), time.Second), nil
	}
	return wait, err
}

func (r Runner) analyzeFailure(ctx context.Context, repo pull.Repo, work queue.AnalyzeFailure) error {
	rules, err := r.App.Repo(repo).PolicyAt(ctx, work.Policy)
	if err != nil {
		return err
	}
	system, job, extra := r.System(repo, rules, work.Pipeline), work.Job, rules.Settings.Sweep.Failures
	fromLog := ci.Diagnosis{Cause: config.UnknownCause, LogRead: true} // a cancelled job's log tells nothing
	if job.Failed() {
		fromLog, err = diagnoseLog(ctx, system, job, extra)
		if ratelimit.Is(err) || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		if err != nil { // the cause stays unknown; waiting for the log would leave the sweep unfinished
			r.Log.WarnContext(ctx, "a log could not be read", "repo", repo.String(), "job", job.ID, "error", err)
		}
	}
	var notes ci.Notes
	if fromLog.Cause == config.UnknownCause {
		notes, err = system.Notes(ctx, job)
		// Retry after a rate limit. For a cancelled job, retry after any error, because the notes are the only evidence.
		if ratelimit.Is(err) || err != nil && !job.Failed() {
			return err
		}
	}
	return r.Store.SaveFailureAnalysis(ctx, repo, work.RunID, job.ID, diagnose.WithNotes(fromLog, notes, extra))
}

func diagnoseLog(ctx context.Context, system reconcile.CI, job ci.Job, extra []config.Signature) (ci.Diagnosis, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	log, err := system.Log(ctx, job)
	if log == nil {
		return ci.Diagnosis{Cause: config.UnknownCause}, err
	}
	defer log.Close()
	return diagnose.Log(log, extra)
}

// WakeOnNewPolicy wakes the open pull requests whose verdicts depend on a file that changed on the default branch.
// After a forced push it wakes them all, because any of them may contain a dropped commit.
func (r Runner) WakeOnNewPolicy(ctx context.Context, repo pull.Repo, forced bool) error {
	survey, err := r.Store.Survey(ctx, repo)
	if err != nil || len(survey.Pulls) == 0 {
		return err
	}
	gh := r.App.Repo(repo)
	branch, err := gh.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	rules, err := gh.Policy(ctx, branch)
	if err != nil {
		return err
	}
	for number, last := range survey.Pulls {
		if forced || last.PolicyDiffers(rules.Tip) {
			err = errors.Join(err, r.Store.Wake(ctx, repo, number))
		}
	}
	return err
}
