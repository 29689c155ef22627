package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/sweepgate/sweepgate/pkg/internal/format/changelog"
	"github.com/sweepgate/sweepgate/pkg/internal/format/config"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
)

// versions reads the changelog at any commit.
type versions struct {
	git   *repo.Git
	paths config.Paths
}

func (v versions) at(ctx context.Context, rev string) ([]byte, error) {
	commit, err := v.git.Commit(ctx, rev)
	if err != nil {
		return nil, err
	}
	return changelogOf(ctx, commit, v.paths)
}

func (v versions) sidesAt(ctx context.Context, ancestor, target, change string) (changelog.Sides, error) {
	var s changelog.Sides
	var errs [3]error
	s.Ancestor, errs[0] = v.at(ctx, ancestor)
	s.Target, errs[1] = v.at(ctx, target)
	s.Change, errs[2] = v.at(ctx, change)
	return s, errors.Join(errs[:]...)
}

// sides returns two commits' changelogs, with that of their merge base.
func (v versions) sides(ctx context.Context, target, change string) (changelog.Sides, error) {
	ancestor, err := v.git.MergeBase(ctx, target, change)
	if err != nil {
		return changelog.Sides{}, err
	}
	return v.sidesAt(ctx, ancestor, target, change)
}

func (v versions) rebased(ctx context.Context, sides changelog.Sides, step repo.RebaseStep) (changelog.Sides, error) {
	branch, err := v.sides(ctx, step.Onto, step.Commit)
	if err != nil {
		return sides, err
	}
	last, err := v.at(ctx, step.Last)
	if err != nil {
		return sides, err
	}
	return sides.Rebased(branch.Ancestor, branch.Target, last), nil
}

// unfinished returns the sides of the merge, rebase or other conflict that git has stopped in, if any.
func (v versions) unfinished(ctx context.Context, w *workingChangelog, base string) (*changelog.Sides, error) {
	stages, err := v.git.ConflictStages(ctx, w.path)
	if err != nil {
		return nil, err
	}
	other, err := v.git.Resolve(ctx, "MERGE_HEAD")
	merging := err == nil
	step, rebasing := v.git.RebaseStep(ctx)
	var sides changelog.Sides
	switch {
	case stages != nil:
		sides, err = changelog.Sides{Ancestor: stages[0], Target: stages[1], Change: stages[2]}, nil
	case merging:
		sides, err = v.sides(ctx, w.Head.SHA, other)
	case rebasing && step.Uncommitted:
		sides, err = v.sidesAt(ctx, step.Commit+"^", w.Head.SHA, step.Commit)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if merging {
		bringsTargetIn := other == base || w.Head.SHA != base && v.git.IsUpstream(ctx, other)
		if bringsTargetIn {
			sides.Target, sides.Change = sides.Change, sides.Target
		}
	} else if rebasing {
		sides, err = v.rebased(ctx, sides, step)
	}
	return &sides, err
}

// merges returns the branch's merges of its target, the latest first.
func (v versions) merges(ctx context.Context, w *workingChangelog, base string) ([]changelog.Resolution, error) {
	var merges []changelog.Resolution
	stopped, err := v.unfinished(ctx, w, base)
	if err != nil {
		return nil, err
	}
	if stopped != nil {
		merges = append(merges, changelog.Resolution{Sides: *stopped, Result: w.head, Unfinished: true})
	}
	commits, err := v.git.MergesSince(ctx, base, w.Head.SHA)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		sides, sidesErr := v.sides(ctx, commit.Target, commit.Own)
		result, resultErr := v.at(ctx, commit.SHA)
		if sidesErr != nil || resultErr != nil {
			break // a shallow clone's history ends here
		}
		merges = append(merges, changelog.Resolution{Sides: sides, Result: result})
	}
	return merges, ctx.Err()
}

// localBase returns the change's merge base with the local default branch, where
// that is ahead of the remote's. Otherwise it returns the base as it is.
func (v versions) localBase(ctx context.Context, w *workingChangelog, local string, heads []string) string {
	// These calls fail only if the local branch is unrelated.
	sha, _ := v.git.MergeBase(ctx, local, heads...)
	if common, _ := v.git.MergeBase(ctx, w.Base.SHA, sha); common != w.Base.SHA {
		return w.Base.SHA
	}
	if content, err := v.at(ctx, sha); err == nil && bytes.Equal(content, w.head) && addsPlaceholder(w.base, content) {
		return w.Base.SHA // the change was committed there before it got a branch
	}
	return sha
}

func addsPlaceholder(base, head []byte) bool {
	change, err := changelog.Compare(base, head)
	return err == nil && slices.ContainsFunc(change.New, func(e changelog.Entry) bool { return changelog.IsPlaceholder(e.Link()) })
}

// branch gathers what the repository knows about the working tree's changelog.
func (f *changeFlags) branch(ctx context.Context, out io.Writer, w *workingChangelog) (b changelog.Branch, err error) {
	v, base := versions{f.git, w.Settings.Paths}, w.Base.SHA
	if local := f.git.LocalDefaultBranch(ctx); f.base == "" && local != "" {
		base = v.localBase(ctx, w, local, f.parents(ctx, w.Head.SHA))
	}
	b.Head = w.head
	if f.pr > 0 {
		b.Link = w.link()
	}
	if b.Base, err = v.at(ctx, base); err != nil {
		return b, err
	}
	if !bytes.Equal(b.Base, w.base) {
		say(out, "The local default branch is ahead of the remote one, so it is used as the base. Use --base to choose another.")
	}
	if b.Tip, err = changelogOf(ctx, w.Tip, v.paths); err != nil {
		return b, err
	}
	b.Merges, err = v.merges(ctx, w, base)
	return b, err
}
