// Package mergequeue posts the checks that GitHub's merge queue waits for.
package mergequeue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/queue"
	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/app/reconcile"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

const (
	// How long a group waits for a failing reconcile to recover, and for a reconcile that is only late.
	groupFailureTimeout = 5 * time.Minute
	groupBacklogTimeout = 20 * time.Minute
	// No merge queue can be set to wait longer for a check.
	groupLifetime = 6 * time.Hour
	// A new branch or check is visible on GitHub after this long.
	groupLag = 30 * time.Second
	// How often an answered group is judged again, as a sign-off can be withdrawn while the group waits.
	groupPoll = time.Minute
)

// Checker checks merge groups with the reconciler's clients.
type Checker struct{ *reconcile.Reconciler }

// Answer posts a merge group's checks, and returns how soon to try again, until the group has left the queue.
// It also waits after a failure, because a background job's retries end within seconds.
func (c Checker) Answer(ctx context.Context, repo pull.Repo, group queue.AnswerMergeGroup, queuedAt time.Time) (wait time.Duration, err error) {
	waited := c.Now().Sub(queuedAt)
	answered, gone, err := c.try(ctx, repo, group, waited)
	if ratelimit.Is(err) || answered && (gone || c.DryRun) || waited > groupLifetime {
		return 0, err
	}
	if answered {
		return groupPoll, nil
	}
	if err != nil {
		c.Log.WarnContext(ctx, "a merge group could not be answered", "repo", repo.String(), "commit", group.Head, "error", err)
	}
	return min(max(time.Since(queuedAt)/4, 100*time.Millisecond), 15*time.Second), nil
}

func (c Checker) try(ctx context.Context, repo pull.Repo, group queue.AnswerMergeGroup, waited time.Duration) (answered, gone bool, err error) {
	stored, err := c.Store.Load(ctx, repo.ID, group.Number)
	if errors.Is(err, store.ErrUnknownPull) {
		stored, err = &store.Pull{}, nil
	}
	if err != nil {
		return false, false, err
	}
	overdue := func(failing bool) bool {
		return waited > groupBacklogTimeout || failing && waited > groupFailureTimeout
	}
	reconcileDue := !stored.WaitingSince.IsZero()
	if reconcileDue && !overdue(stored.Failures > 0) {
		return false, false, nil
	}
	facts, err := c.load(ctx, repo, group, stored)
	if ratelimit.Is(err) || ctx.Err() != nil {
		return false, false, err
	}
	facts.Err = err
	if err == nil && stored.Failures > 0 && facts.Queued {
		facts.Err = errors.New(stored.LastError)
	}
	facts.Young, facts.Overdue = waited < groupLag, overdue(facts.Err != nil)
	want := desired.BuildGroup(facts)
	if !want.Wait {
		answered, err = c.publish(ctx, repo, group.Head, want)
		return answered, !facts.Queued && facts.Err == nil, err
	}
	if facts.Queued && !facts.Current {
		err = errors.Join(err, c.Store.Wake(ctx, repo, group.Number))
	}
	return false, false, err
}

// publish creates each check once. If an earlier try may have created a check, it first waits for GitHub to list that check.
func (c Checker) publish(ctx context.Context, repo pull.Repo, head string, want desired.Group) (done bool, err error) {
	if len(want.Checks) == 0 {
		return true, nil
	}
	gh, listedAt := c.App.Repo(repo), c.Now()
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
			created, failure = c.createGroupCheck(ctx, repo, check, listedAt)
			done = done && created
		case want.Replaces && latest.Conclusion != check.Conclusion:
			failure = gh.UpdateCheck(ctx, latest.ID, check)
		}
		err = errors.Join(err, failure)
	}
	return done && err == nil, err
}

func (c Checker) createGroupCheck(ctx context.Context, repo pull.Repo, check pull.Check, listedAt time.Time) (created bool, err error) {
	if !c.DryRun {
		granted, err := c.Store.Claim(ctx, fmt.Sprintf("check %d %s %s", repo.ID, check.Head, check.Name), listedAt, groupLag)
		if err != nil || !granted {
			return false, err
		}
	}
	_, err = c.App.Repo(repo).CreateCheck(ctx, check)
	return err == nil, err
}
