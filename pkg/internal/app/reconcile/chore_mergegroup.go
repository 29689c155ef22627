package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

const (
	// A group waits this long for a failure to pass, and for a reconcile that is only late.
	groupFailureTimeout = 5 * time.Minute
	groupBacklogTimeout = 20 * time.Minute
	// No merge queue can be set to wait longer for a check.
	groupLifetime = 6 * time.Hour
	// GitHub shows a new branch by then, and a check that may have been created.
	groupLag = 30 * time.Second
)

// answerMergeGroup posts a merge group's checks, or says how long to wait. It waits
// after a failure too, as a background job's own tries are spent within seconds.
func (r *Reconciler) answerMergeGroup(ctx context.Context, repo pull.Repo, group store.AnswerMergeGroup, queuedAt time.Time) (wait time.Duration, err error) {
	waited := r.Now().Sub(queuedAt)
	done, err := r.tryMergeGroup(ctx, repo, group, waited)
	if _, limited := rateLimit(err); limited || done || waited > groupLifetime {
		return 0, err
	}
	if err != nil {
		r.Log.WarnContext(ctx, "a merge group could not be answered", "repo", repo.String(), "commit", group.Head, "error", err)
	}
	return min(max(time.Since(queuedAt)/4, 100*time.Millisecond), 15*time.Second), nil
}

func (r *Reconciler) tryMergeGroup(ctx context.Context, repo pull.Repo, group store.AnswerMergeGroup, waited time.Duration) (done bool, err error) {
	stored, err := r.Store.Load(ctx, repo.ID, group.Number)
	if errors.Is(err, store.ErrUnknownPull) {
		stored, err = &store.Pull{}, nil
	}
	if err != nil {
		return false, err
	}
	overdue := func(failing bool) bool {
		return waited > groupBacklogTimeout || failing && waited > groupFailureTimeout
	}
	reconcileDue := !stored.WaitingSince.IsZero()
	if reconcileDue && !overdue(stored.Failures > 0) {
		return false, nil
	}
	facts, err := r.loadMergeGroup(ctx, repo, group, stored)
	if _, limited := rateLimit(err); limited || ctx.Err() != nil {
		return false, err
	}
	facts.Err = err
	if err == nil && stored.Failures > 0 && facts.Queued {
		facts.Err = errors.New(stored.LastError)
	}
	facts.Young, facts.Overdue = waited < groupLag, overdue(facts.Err != nil)
	want := desired.BuildGroup(facts)
	if !want.Wait {
		return r.publishMergeGroup(ctx, repo, group.Head, want)
	}
	if facts.Queued && !facts.Current {
		err = errors.Join(err, r.wake(ctx, repo, group.Number))
	}
	return false, err
}

// publishMergeGroup creates each check once. One that an earlier try may have created is first given time to be listed.
func (r *Reconciler) publishMergeGroup(ctx context.Context, repo pull.Repo, head string, want desired.Group) (done bool, err error) {
	if len(want.Checks) == 0 {
		return true, nil
	}
	gh, listedAt := r.App.Repo(repo), r.Now()
	posted, err := gh.Checks(ctx, head)
	if err != nil {
		return false, err
	}
	done = true
	for _, check := range want.Checks {
		var failure error
		latest := posted.Latest(check.Name)
		switch {
		case latest.ExternalID != check.ExternalID:
			var created bool
			created, failure = r.createGroupCheck(ctx, repo, check, listedAt)
			done = done && created
		case want.Replaces && latest.Conclusion != check.Conclusion:
			failure = gh.UpdateCheck(ctx, latest.ID, check)
		}
		err = errors.Join(err, failure)
	}
	return done && err == nil, err
}

func (r *Reconciler) createGroupCheck(ctx context.Context, repo pull.Repo, check pull.Check, listedAt time.Time) (created bool, err error) {
	if !r.DryRun {
		granted, err := r.Store.Claim(ctx, fmt.Sprintf("check %d %s %s", repo.ID, check.Head, check.Name), listedAt, groupLag)
		if err != nil || !granted {
			return false, err
		}
	}
	_, err = r.App.Repo(repo).CreateCheck(ctx, check)
	return err == nil, err
}
