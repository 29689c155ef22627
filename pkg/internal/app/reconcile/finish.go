package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/adapter/store"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/core/state"
	"github.com/sweepgate/sweepgate/pkg/internal/core/sweep"
	"github.com/sweepgate/sweepgate/pkg/internal/git/conflict"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// Of the files that a pull request changes, this many are stored with it.
const maxWatchedFiles = 100

// finish stores what was published, and what would call for another reconcile. before is the status as it was before publish.
func (t *task) finish(ctx context.Context, in inputs, swept *sweep.Status, before state.Status, refreshIn time.Duration, complete bool) error {
	stored := &t.stored.State
	switch {
	case !complete:
		stored.RefreshAt = t.Now().Truncate(time.Second)
	case refreshIn != 0:
		stored.RefreshAt = t.Now().Add(refreshIn)
	default:
		stored.RefreshAt = time.Time{}
	}
	if complete {
		t.stored.Snapshot, stored.Policy = t.snapshot(in.pull.value), policyFiles(in, *stored, swept)
	}
	if err := t.save(ctx); err != nil {
		return err
	}
	sameVerdicts := before.Head == stored.Status.Head && slices.Equal(before.Checks, stored.Status.Checks)
	if t.stored.Open && sameVerdicts {
		return nil
	}
	// Wake the pull requests that share this head. The commit shows the worst of their verdicts, which may now be another's.
	ctx = context.WithoutCancel(ctx)
	others, err := t.Store.OthersWithHeads(ctx, t.stored.Ref, []string{before.Head, t.stored.Head})
	for _, other := range others {
		err = errors.Join(err, t.Store.Wake(ctx, t.stored.Repo, other.Number))
	}
	return err
}

// policyFiles returns the default branch's files that this pull request's verdicts depend on now. A change to any of them wakes it.
func policyFiles(in inputs, stored state.State, swept *sweep.Status) map[string]string {
	files := slices.Clone(in.results.value.floorFiles)
	rules := in.policy.value
	if definition := in.capabilities.value.Definition; definition != "" && slices.ContainsFunc(in.pull.value.Labels, rules.Settings.Sweep.Starts) {
		files = append(files, definition)
	}
	report := in.change.value.report
	relevant := report != nil && report.Relevant
	for _, schema := range []string{rules.Settings.Schemas.Config, rules.Settings.Schemas.Entry} {
		if relevant && schema != "" {
			files = append(files, schema)
		}
	}
	signed := stored.SignOff != nil && len(stored.SignOff.SignOffs) > 0
	ownersDecideNeed := rules.Checklist != "" && len(rules.Settings.SignOff.CoreTeam) > 0
	if signed || ownersDecideNeed {
		files = append(files, signoff.OwnersPlaces()...)
	}
	// Most pull requests append to the changelog, so one push conflicts with them all. A conflict changes no check's
	// conclusion, and each dispatch and merge reviews afresh. So an idle pull request learns of it at its next event.
	if stored.Merge.Active() || swept != nil && (swept.Sweep != nil || swept.Request.Label != "" || swept.Proven()) {
		files = append(files, mayConflict(in.pull.value, in.change.value)...)
	}
	return rules.Files(files...)
}

// mayConflict lists the files in which a push to the default branch could cause a new conflict. GitHub sends no event for a conflict.
func mayConflict(pr pull.PullRequest, c change) []string {
	if c.report == nil || pr.BaseRef != pr.DefaultBranch {
		return nil
	}
	conflictIsKnown := len(c.report.Conflicts) > 0 && !c.report.ConflictsUnsure
	if conflictIsKnown {
		return nil
	}
	files := conflict.LikeliestFirst(repo.Changed(c.input.Base, c.input.Head))
	return files[:min(len(files), maxWatchedFiles)]
}

// snapshot is what a complete reconcile stores of a pull request. It includes DryRun, because a dry run posts nothing.
func (r *Reconciler) snapshot(pr pull.PullRequest) string {
	return fmt.Sprint(pr.Snapshot(), " ", pr.UpdatedAt.Unix(), r.DryRun)
}

// MayHaveMissed reports whether something has happened to a pull request since its last complete reconcile.
func (r *Reconciler) MayHaveMissed(pr pull.PullRequest, last store.LastSeen) bool {
	if last.Snapshot == r.snapshot(pr) {
		return false
	}
	if !pr.UpdatedAt.After(last.WroteAt) {
		pr.UpdatedAt = last.Seen.UpdatedAt // our own comment moved it
	}
	return last.Snapshot != r.snapshot(pr)
}
