package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/ci"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
)

const logTimeout = 4 * time.Minute

// DoBackgroundJob is the store's BackgroundHandler.
func (r *Reconciler) DoBackgroundJob(ctx context.Context, repo pull.Repo, work store.BackgroundJob) (wait time.Duration, err error) {
	switch {
	case work.FailureAnalysis != nil:
		err = r.analyzeFailure(ctx, repo, *work.FailureAnalysis)
	case work.Results != nil:
		err = r.readResults(ctx, repo, *work.Results, work.LastTry)
	case work.CheckPolicy != nil:
		err = r.WakeOnNewPolicy(ctx, repo, work.CheckPolicy.Forced)
	case work.MergeGroup != nil:
		wait, err = r.answerMergeGroup(ctx, repo, *work.MergeGroup, work.QueuedAt)
	}
	if until, limited := rateLimit(err); limited {
		return max(time.Until(until), time.Second), nil
	}
	return wait, err
}

func (r *Reconciler) analyzeFailure(ctx context.Context, repo pull.Repo, work store.AnalyzeFailure) error {
	rules, err := policyAt(ctx, r.App.Repo(repo), work.Policy)
	if err != nil {
		return err
	}
	system, job, extra := r.systemsOf(repo, rules, pull.PullRequest{}).running(work.Pipeline), work.Job, rules.Settings.Sweep.Failures
	fromLog := ci.Diagnosis{Cause: config.UnknownCause, LogRead: true} // a cancelled job's log tells nothing
	if job.Failed() {
		fromLog, err = diagnoseLog(ctx, system, job, extra)
		if _, limited := rateLimit(err); limited || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		if err != nil { // a log that never comes leaves a failure unknown, not a sweep unfinished
			r.Log.WarnContext(ctx, "a log could not be read", "repo", repo.String(), "job", job.ID, "error", err)
		}
	}
	var notes ci.Notes
	if fromLog.Cause == config.UnknownCause {
		notes, err = system.Notes(ctx, job)
		_, limited := rateLimit(err)
		// A limit ends by itself. For a cancelled job the notes are all there is, so any failure is retried.
		if limited || err != nil && !job.Failed() {
			return err
		}
	}
	return r.Store.SaveFailureAnalysis(ctx, repo, work.RunID, job.ID, ci.Examine(fromLog, notes, extra))
}

func diagnoseLog(ctx context.Context, system CI, job ci.Job, extra []config.Signature) (ci.Diagnosis, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	log, err := system.Log(ctx, job)
	if log == nil {
		return ci.Diagnosis{Cause: config.UnknownCause}, err
	}
	defer log.Close()
	return ci.Diagnose(log, extra)
}

// WakeOnNewPolicy wakes the open pull requests whose verdicts rest on a file that the
// default branch has changed. After a forced push it wakes them all, as each may hold a dropped commit.
func (r *Reconciler) WakeOnNewPolicy(ctx context.Context, repo pull.Repo, forced bool) error {
	survey, err := r.Store.Survey(ctx, repo)
	if err != nil || len(survey.Pulls) == 0 {
		return err
	}
	gh := r.App.Repo(repo)
	branch, err := gh.DefaultBranch(ctx)
	if err != nil {
		return err
	}
	rules, err := loadPolicy(ctx, gh, branch)
	if err != nil {
		return err
	}
	for number, last := range survey.Pulls {
		if forced || last.PolicyDiffers(rules.Tip) {
			err = errors.Join(err, r.wake(ctx, repo, number))
		}
	}
	return err
}
