package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/github"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/util/group"
	"github.com/sweepgate/sweepgate/pkg/internal/util/ratelimit"
	"github.com/sweepgate/sweepgate/pkg/internal/view/desired"
)

// loadShown gathers the facts that people are shown. It makes the reads that
// no action has to wait for: those behind the reuse command and the sign-off.
func (t *task) loadShown(ctx context.Context, in inputs, next step) desired.Facts {
	ctx, cancel := t.stored.Interruptible(ctx)
	defer cancel()
	facts := desired.Facts{
		Now: t.Now(), PageURL: t.DetailsURL(t.stored.Ref), Pull: in.pull.value, Checks: in.checks.value,
		Report: in.change.value.report, ReviewErr: in.change.err, SweepErr: next.err,
	}
	if in.pull.err != nil {
		facts.Pull = pull.PullRequest{Number: t.stored.Number, Head: t.stored.Head, Open: t.stored.Open}
	}
	if in.policy.err == nil {
		facts.Policy = &in.policy.value
	}
	if next.decided() {
		facts.Sweep = new(sweep.Describe(t.stored.State.Sweep, next.facts))
		facts.Reuse, facts.SweepErr = t.loadReuse(ctx, in, facts.Sweep.Coverage)
		if facts.SweepErr == nil {
			facts.SharedChanges, facts.SweepErr = t.loadSharedChanges(ctx, in, *facts.Sweep)
		}
		facts.ReadErr = in.err()
		// With facts missing, a sweep that is known can still be reported, but the lack of a sweep cannot.
		if facts.ReadErr != nil && facts.Pull.Open && facts.Sweep.Sweep == nil {
			facts.SweepErr = facts.ReadErr
		}
	}
	heads := []string{facts.Pull.Head}
	for _, open := range t.stored.State.OpenChecks {
		heads = append(heads, open.Head)
	}
	var err error
	if facts.Others, err = t.Store.OthersWithHeads(ctx, t.stored.Ref, heads); err != nil {
		facts.Policy, facts.ReviewErr, facts.SweepErr = nil, err, err
	}
	facts.SignOffErr = cmp.Or(facts.SweepErr, in.err())
	if facts.SignOffErr == nil && facts.Report != nil && facts.Policy.Checklist != "" {
		facts.SignOff, facts.SignOffErr = t.loadSignOff(ctx, in, facts)
	}
	facts.FaultLasts = faultLasts(t.stored.Failures, errors.Join(facts.ReviewErr, facts.SweepErr, facts.SignOffErr))
	return facts
}

// faultLasts reports whether an error should be posted. A rate limit ends by itself.
func faultLasts(earlierFailures int, err error) bool {
	return earlierFailures+1 >= failuresBeforeReporting && !ratelimit.Is(err)
}

// loadSharedChanges returns the shared files, and `sweep.env`, that the target branch has changed since the sweeps that count started.
// The review has read the tip and the merge base already, so only a merge base from before a sync can cost a call.
func (t *task) loadSharedChanges(ctx context.Context, in inputs, status sweep.Status) (changes []string, _ error) {
	c, counted := in.change.value, status.Evidence
	if status.InProgress() && status.Sweep != nil {
		counted = append(slices.Clone(counted), *status.Sweep)
	}
	for _, one := range counted {
		if one.Env != "" && one.Env != in.policy.value.Settings.Sweep.EnvDigest() {
			changes = append(changes, "sweep.env")
		}
		if c.report == nil || one.MergeBase == "" || one.MergeBase == c.baseTip {
			continue
		}
		before, beforeErr := t.gh.Commit(ctx, one.MergeBase)
		tip, err := t.gh.Commit(ctx, c.baseTip)
		if github.Refused(beforeErr) {
			continue // the branch was rewritten
		} else if err = cmp.Or(err, beforeErr); err != nil {
			return nil, err
		}
		changes = append(changes, c.report.SharedChanges(before, tip)...)
	}
	return group.Unique(changes, group.Self), nil
}
