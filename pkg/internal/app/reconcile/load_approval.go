package reconcile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/core/approval"
	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/core/signoff"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/review"
	"github.com/sweepgate/sweepgate/pkg/internal/util/wording"
	"github.com/sweepgate/sweepgate/pkg/yamlx"
)

const goneCommit = "its commit, which GitHub no longer has"

// versionAt reviews one of the pull request's heads by today's settings, so that only pushes make a difference.
func (t *task) versionAt(ctx context.Context, c change, head string) (v approval.Version, err error) {
	if head == c.input.Head.SHA {
		return approval.Version{Base: c.input.Base, Head: c.input.Head, Report: c.report}, nil
	}
	input := c.input
	input.Recipes, input.Cookbook = nil, nil // the comparisons with them are no part of what was approved
	if input.Base, input.Head, _, err = loadBaseAndHead(ctx, t.gh, c.baseTip, head); err != nil {
		return v, err
	}
	report, err := review.Run(ctx, input)
	return approval.Version{Base: input.Base, Head: input.Head, Report: report}, err
}

// editsBetween names what differs between two heads, syncs and the changelog's repair aside. It is "" for nothing.
func (t *task) editsBetween(ctx context.Context, in inputs, older, newer string) (string, error) {
	if older == newer {
		return "", nil
	}
	before, err := t.versionAt(ctx, in.change.value, older)
	var after approval.Version
	if err == nil {
		after, err = t.versionAt(ctx, in.change.value, newer)
	}
	if isGone(err) {
		return goneCommit, nil
	}
	if err != nil {
		return "", err
	}
	files, err := approval.Edits(ctx, before, after, fmt.Sprintf("%s/pull/%d", in.pull.value.RepoURL, in.pull.value.Number))
	return wording.Some(yamlx.QuoteEach(files), 5), err
}

// changesSinceSignOff says what keeps a sign-off of an earlier head from covering the present one.
func (t *task) changesSinceSignOff(ctx context.Context, in inputs, signed string, owners signoff.Owners) ([]string, error) {
	c, rules := in.change.value, in.policy.value
	before, err := t.versionAt(ctx, c, signed)
	if isGone(err) {
		return []string{goneCommit}, nil
	}
	if err != nil {
		return nil, err
	}
	now := approval.Version{Base: c.input.Base, Head: c.input.Head, Report: c.report}
	changes, err := signoff.Changes(ctx, before, now, owners, config.Path, rules.Checklist)
	// Only writers can push to the repository's own branches.
	if err != nil || len(changes) > 0 || !in.pull.value.Fork {
		return changes, err
	}
	edited, err := t.editsByStrangers(ctx, in, t.stored.State.Sweep.Heads.From(signed))
	if edited == "" {
		return nil, err
	}
	return []string{edited + ", in a push by someone without write access"}, err
}

// editsByStrangers is editsBetween for the shortest stretch of heads that holds every push by someone
// without write access. A push whose delivery never came counts as one.
func (t *task) editsByStrangers(ctx context.Context, in inputs, heads pull.Heads) (string, error) {
	var before, after string
	for i := 1; i < len(heads); i++ {
		access, err := t.accessOf(ctx, heads[i].Pusher)
		if err != nil {
			return "", err
		}
		if access < pull.WriteAccess {
			before, after = cmp.Or(before, heads[i-1].SHA), heads[i].SHA
		}
	}
	return t.editsBetween(ctx, in, before, after)
}
